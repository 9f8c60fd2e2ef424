"""Makes the entry in parity_experiment.json: python -m tests.support.pipeline_check IMAGE"""

import contextlib
import sys
import tempfile

from .cli import CLBENCH, run
from .harbor import harbor
from .model_server import ModelServer
from .rows import REPO, SAMPLE
from .scripted_benchmark import ScriptedBenchmark, digest

NOTES = (
    "A pipeline check, not a model's score and not CL-bench: the 10 model-written sample tasks, through "
    "`clbench infer` and `clbench grade` (the original side) and through real Harbor, against a scripted endpoint "
    "whose replies depend on the exact text that it receives. The official scripts were not run."
)


def run_pipeline_check(image, output):
    wrong = [index for index, row in enumerate(SAMPLE) if int(digest(row["messages"]), 16) % 2]
    with ModelServer(ScriptedBenchmark(SAMPLE, wrong)) as server:
        names = {"ORACLE_MODEL": "scripted-endpoint-not-a-model", "JUDGE_MODEL": "scripted-judge"}
        env = {**server.env, **names, "JUDGE_MODE": "strict"}
        run(CLBENCH, "--dataset", "sample", "--image", image)
        sides = []
        for name in ("first", "second"):
            run(CLBENCH, "infer", "--dataset", "sample", "--output", f"{name}.jsonl", env=env)
            run(CLBENCH, "grade", "--input", f"{name}.jsonl", env=env)
            job = harbor("run", "-p", "datasets/clbench-sample", "-a", "oracle", name=name, env=env)
            sides += ["--original", f"outputs/{name}_graded.jsonl", "--harbor", job]
    return run(CLBENCH, "parity", *sides, "--notes", NOTES, "--output", output).stdout


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        sys.stdout.write(run_pipeline_check(sys.argv[1], REPO / "parity_experiment.json"))
