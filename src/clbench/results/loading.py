"""Gathers runs from several paths, and says where they don't belong together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..data.sources import SAMPLE_NAME
from ..runtime.verdict import describe_judge
from .graded_file import graded_results
from .harbor_job import read_job
from .job_runs import job_results
from .model import Results, Run, Trial, texts_by_id

UNRECORDED = "not recorded"


@dataclass(frozen=True)
class Overlap:
    older: Path
    newer: Path
    answers: int

    def __str__(self) -> str:
        return (
            f"{self.older} and {self.newer} are not two runs: they hold the same {self.answers:,} answer(s), "
            "regraded, exported or given twice."
        )


def load_path(path: Path, tasks: Path | None = None) -> Results:
    return job_results(read_job(path), tasks) if path.is_dir() else graded_results(path)


def load_results(paths: Sequence[Path], tasks: Path | None = None) -> Results:
    loaded = [load_path(path, tasks) for path in paths]
    runs = [run for results in loaded for run in results.runs]
    warnings = [warning for results in loaded for warning in results.warnings]
    warnings += [f"{overlap} Only the verdicts in {overlap.newer} are counted." for overlap in drop_copies(runs)]
    return Results([run for run in runs if run.trials], list(dict.fromkeys(warnings)))


def drop_copies(runs: Sequence[Run]) -> list[Overlap]:
    """Keeps the latest verdict on each answer. Returns each pair of paths that overlapped."""
    holder: dict[str, Run] = {}
    overlaps: dict[tuple[Path, Path], int] = defaultdict(int)
    copies: set[int] = set()
    newest_first = sorted(((t, run) for run in runs for t in run.trials), key=lambda p: p[0].graded_at, reverse=True)
    for trial, run in newest_first:
        newer = next((holder[name] for name in trial.lineage if name in holder), None)
        holder.update(dict.fromkeys(trial.lineage, newer or run))
        if newer:
            overlaps[run.path, newer.path] += 1
            copies.add(id(trial))
    for run in runs:
        run.trials = [trial for trial in run.trials if id(trial) not in copies]
    return [Overlap(older, newer, count) for (older, newer), count in overlaps.items()]


def judges_of(runs: Sequence[Run]) -> list[str]:
    return sorted(
        {
            describe_judge(trial.judge) if trial.judge else UNRECORDED
            for run in runs
            for trial in run.trials
            if trial.score is not None and (trial.judge or trial.outcome != "no_answer")
        }
    )


def mixture_warnings(runs: Sequence[Run]) -> list[str]:
    trials = [trial for run in runs for trial in run.trials]
    datasets = sorted({trial.dataset for trial in trials if trial.dataset})
    warnings = []
    if len(judges := judges_of(runs)) > 1:
        warnings.append(f"Judges are mixed, and their verdicts may not compare: {'; '.join(judges)}.")
    if len(datasets) > 1:
        warnings.append(f"Sources are mixed: {', '.join(datasets)}.")
    elif _files_differ(trials) or _texts_differ(runs):
        warnings.append("Sources are mixed: the tasks come from different files or revisions.")
    if SAMPLE_NAME in datasets:
        warnings.append("The sample tasks are model-written, and a score on them is not a CL-bench score.")
    return warnings


def _files_differ(trials: Sequence[Trial]) -> bool:
    """A file that holds only some of another's tasks, as `clbench rows` writes, is the same source."""
    tasks_by_file = defaultdict(set)
    for trial in trials:
        if trial.source_sha256:
            tasks_by_file[trial.source_sha256].add(trial.info.content_hash)
    largest = max(tasks_by_file.values(), key=len, default=set())
    return any(not tasks <= largest for tasks in tasks_by_file.values())


def _texts_differ(runs: Sequence[Run]) -> bool:
    """True if two runs have wholly different text under one id."""
    seen: dict[str, set[str]] = {}
    for run in runs:
        texts = texts_by_id([run])
        if any(seen.setdefault(task_id, found).isdisjoint(found) for task_id, found in texts.items()):
            return True
    return False
