"""Turns a Harbor job into files in the official graded format."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ..data.errors import CLBenchError
from ..data.files import Row, read_lines
from ..data.official import answer_row, graded_row, read_stamp, stamped
from ..data.saving import refuse_to_replace, save
from ..generation.reading import read_task
from ..runtime.text import json_bytes
from . import leaderboard
from .harbor_job import JobTrial, read_job
from .job_runs import job_results
from .model import Run, Trial


@dataclass
class Exported:
    path: Path
    run: Run
    rows: int
    notes: list[str]


def export_job(job_path: Path, output: Path, tasks: Path | None, overwrite: bool) -> tuple[list[Exported], list[str]]:
    """Returns the files written, and warnings about the job as a whole."""
    job = read_job(job_path)
    results = job_results(job, tasks)
    raw_trials = {raw.result["id"]: raw for raw in job.trials}
    # A 0 that stands for a judge failure would read as a wrong answer in this format.
    graded = [[t for t in run.trials if t.is_judged and raw_trials[t.lineage[0]].verdict] for run in results.runs]
    if not any(graded):
        raise CLBenchError(f"{job_path} has no trial with a clbench verdict. `clbench report` shows why.")
    paths = _paths(output, results.runs)
    for path in paths:
        refuse_to_replace(path, overwrite or _is_earlier_export(path, raw_trials))
    exported = []
    for path, run, trials in zip(paths, results.runs, graded, strict=True):
        save(path, (json_bytes(_row(run, trial, raw_trials[trial.lineage[0]], tasks)) for trial in trials))
        exported.append(Exported(path, run, len(trials), _missing(run, trials) + _differences(trials)))
    return exported, results.warnings


def _paths(output: Path, runs: Sequence[Run]) -> list[Path]:
    systems = sorted({run.system for run in runs})
    paths = []
    for run in runs:
        parts = [output.stem]
        if len(systems) > 1:
            slug = re.sub(r"[^A-Za-z0-9.]+", "-", f"{run.system.agent} {run.system.model}").strip("-")
            parts.append(f"{systems.index(run.system) + 1}-{slug[:60]}")
        if any(other.attempt > 1 for other in runs):
            parts.append(f"attempt-{run.attempt}")
        paths.append(output.with_name("_".join(parts) + output.suffix))
    return paths


def _is_earlier_export(path: Path, raw_trials: dict[str, JobTrial]) -> bool:
    """Such a file can be made again from the job, so replacing it loses nothing."""
    try:
        stamps = (line.read(read_stamp) for line in read_lines(path))
        return all(stamp.get("verdict", {}).get("exported") and stamp["trial_ids"][0] in raw_trials for stamp in stamps)
    except (OSError, CLBenchError):
        return False


def _row(run: Run, trial: Trial, raw: JobTrial, tasks: Path | None) -> Row:
    task = read_task(raw.task_folder(tasks), raw.task_spec(tasks), trial.info.content_hash)
    return stamped(
        graded_row(answer_row(task, trial.read_answer()), raw.verdict, int(trial.outcome == "solved"), exported=True),
        dataset=trial.dataset,
        source_sha256=trial.source_sha256,
        tasks_expected=len(run.trials),
        answer={**asdict(run.system), "usage": trial.answer_usage},
        trial_ids=trial.lineage,
    )


def _missing(run: Run, exported: Sequence[Trial]) -> list[str]:
    present = {trial.lineage for trial in exported}
    missing = defaultdict(list)
    for trial in run.trials:
        if trial.lineage not in present:
            missing[trial.reason, trial.retry].append(trial.name)
    notes = []
    for (reason, retry), names in missing.items():
        listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
        notes.append(
            f"Missing: {len(names):,} ({reason or 'no clbench verdict'}): {listed}." + (retry and f" Retry: {retry}")
        )
    return notes


def _differences(trials: Sequence[Trial]) -> list[str]:
    notes = []
    for trial in trials:
        notes += leaderboard.coverage_differences(trial.dataset, trial.source_sha256, len(trials))
        if trial.judge:
            notes += leaderboard.judge_differences(trial.judge, trial.dataset)
            if trial.judge["mode"] != "custom":
                notes.append("The judge's prompt is clbench's own wording; --judge-prompt takes the leaderboard's.")
    return list(dict.fromkeys(notes))
