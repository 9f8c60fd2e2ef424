"""`report` on 1,899 trials and on ten times that, each a copy of a trial that real Harbor wrote."""

import json
import shutil
from pathlib import Path
from statistics import median

from tests.support.synthetic import synthetic_rows

from .measure import CLBENCH, measure, on_ram_disk

STORED = Path(__file__).parents[1] / "tests/stored/format-1.tar.gz"


def write_job(job, copies):
    (real,) = Path("jobs/zeroed").glob("*task-0*")
    result, verdict = (json.loads((real / name).read_bytes()) for name in ("result.json", "verifier/verdict.json"))
    job.mkdir()
    shutil.copy("jobs/zeroed/config.json", job)
    for number, row in enumerate(synthetic_rows(copies)):
        trial, about = Path(shutil.copytree(real, job / f"trial-{number}")), row["metadata"]
        result.update(id=str(number), task_name=f"task-{number}")
        result["verifier_result"]["rewards"]["reward"] = float(number % 5 == 0)
        verdict["task"].update(about, category=about["context_category"])
        verdict["rubrics"] = [{"rubric": text, "status": "yes"} for text in row["rubrics"]]
        verdict.update(statuses=["yes"] * len(row["rubrics"]), rationale="A reason. " * 200)
        (trial / "result.json").write_text(json.dumps(result))
        (trial / "verifier/verdict.json").write_text(json.dumps(verdict))
        (trial / "artifacts/app/result.json").write_text(json.dumps({"output": "An answer. " * 400}))


with on_ram_disk():
    shutil.unpack_archive(STORED)
    times = []
    for copies in (1, 10):
        job = Path(f"job-{copies}")
        write_job(job, copies)
        times.append(median(measure(CLBENCH, "report", job, "--json").seconds for _ in range(3)))
        print(f"{1899 * copies:,} trials: {times[-1]:.2f} s")
    print(f"Ten times the trials: {times[1] / times[0]:.1f}x the time")
