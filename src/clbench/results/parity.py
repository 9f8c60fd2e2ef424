"""Compares runs of the original harness with runs under Harbor, as Harbor's adapters record it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ..data.errors import CLBenchError
from ..data.files import Row, read_text
from ..data.saving import save
from ..data.sources import CLBENCH, LIFE, SAMPLE_NAME
from ..runtime.text import json_bytes
from .loading import UNRECORDED, drop_copies, judges_of, load_path
from .model import Run, System, TaskKey, Trial, keyed
from .statistics import mean_and_sem
from .summary import only_system, scored_by_task, solved_share, summarize_run

_LINKS = ("original_parity_repo", "adapter_pr", "dataset_pr", "parity_pr")


@dataclass
class Parity:
    entry: Row
    ranges_overlap: bool
    disagreements: list[str]
    warnings: list[str]


def measure_parity(originals: Sequence[Path], jobs: Sequence[Path], notes: str | None) -> Parity:
    loaded = [[load_path(path) for path in paths] for paths in (originals, jobs)]
    original, harbor = ([run for results in side for run in results.runs] for side in loaded)
    warnings = [warning for side in loaded for results in side for warning in results.warnings]
    runs = original + harbor
    if copies := drop_copies(runs):
        raise CLBenchError(f"{copies[0]} Give each run once.")
    for flag, side in (("--original", original), ("--harbor", harbor)):
        if len(side) < 2:
            raise CLBenchError(f"{flag} gives {len(side)} run(s), and a SEM needs two. Give it once for each run.")
    tables = keyed(runs)
    _check_same_tasks(runs, tables)
    judge = _check_same_judge(runs)
    system = only_system(harbor, "--harbor")
    _check_same_model([run.system for run in runs if run.system.model])

    rates = [[100 * summarize_run(run)["solve_rate"] for run in side] for side in (original, harbor)]
    overlap = max(map(min, rates)) <= min(map(max, rates))
    facts = [f"Judge: {judge}.", f"Run ranges {'overlap' if overlap else 'do not overlap'}."]
    if UNRECORDED in judges_of(runs):
        warnings.append("Some runs record no judge, so it could not be checked that theirs was the same.")
        facts.append(warnings[-1])
    if len(original) != len(harbor):
        facts.append(f"{len(original)} original runs and {len(harbor)} Harbor runs.")
    dataset = harbor[0].trials[0].dataset
    entry = {
        "adapter_name": "clbench",
        "agent": f"{system.agent}@{harbor[0].agent_version}".strip("@") or None,
        "model": system.model,
        "date": date.today().isoformat(),
        "adapted_benchmark_size": {CLBENCH.name: CLBENCH.tasks, LIFE.name: LIFE.tasks}.get(dataset, len(tables[0])),
        "parity_benchmark_size": len(tables[0]),
        "number_of_runs": min(len(original), len(harbor)),
        "notes": " ".join([notes, *facts] if notes else facts),
        **dict.fromkeys(_LINKS),
        "metrics": [_metric(dataset, *rates)],
    }
    return Parity(entry, overlap, _disagreements(tables[: len(original)], tables[len(original) :]), warnings)


def _metric(dataset: str, original: list[float], harbor: list[float]) -> Row:
    names = {LIFE.name: "CL-bench Life", SAMPLE_NAME: "clbench's model-written sample (not CL-bench)"}
    return {
        "benchmark_name": names.get(dataset, "CL-bench"),
        "metric": "solve rate",
        "original": "{:.2f}% +/- {:.2f}%".format(*mean_and_sem(original)),
        "harbor": "{:.2f}% +/- {:.2f}%".format(*mean_and_sem(harbor)),
        "original_runs": [round(rate, 4) for rate in original],
        "harbor_runs": [round(rate, 4) for rate in harbor],
    }


def _check_same_tasks(runs: Sequence[Run], tables: Sequence[dict[TaskKey, Trial]]) -> None:
    every = {key: trial for table in tables for key, trial in table.items()}
    for run, table in zip(runs, tables, strict=True):
        scored = {key for key, trial in table.items() if trial.is_judged}
        if lacking := sorted(every[key].name for key in every.keys() - scored):
            raise CLBenchError(
                f"The runs don't cover the same tasks: {run.path} (attempt {run.attempt}) has no verdict on "
                f"{len(lacking):,} of {len(every):,}, such as {lacking[0]}. "
                "Use one source and selection throughout; `clbench report` shows how to retry trials."
            )


def _check_same_model(systems: Sequence[System]) -> None:
    models = {system.model.rpartition("/")[2] for system in systems}
    # Only `infer` and the oracle record an effort in one form.
    efforts = {system.variant for system in systems if system.agent in ("", "oracle")}
    if len(models) > 1 or len(efforts) > 1:
        found = "; ".join(sorted(set(map(str, systems))))
        raise CLBenchError(f"The runs are of different models or efforts ({found}). Parity needs one of each.")


def _check_same_judge(runs: Sequence[Run]) -> str:
    recorded = [judge for judge in judges_of(runs) if judge != UNRECORDED]
    if len(recorded) > 1:
        raise CLBenchError(
            f"The runs don't have the same judge: {'; '.join(recorded)}. Grade one side again with the other's."
        )
    return recorded[0] if recorded else UNRECORDED


def _disagreements(original: Sequence[dict[TaskKey, Trial]], harbor: Sequence[dict[TaskKey, Trial]]) -> list[str]:
    theirs, ours = scored_by_task(original), scored_by_task(harbor)

    def count(trials: list[Trial]) -> str:
        return f"{sum(trial.outcome == 'solved' for trial in trials)}/{len(trials)}"

    return [
        f"{ours[key][0].name} ({key[0]}): original {count(theirs[key])}, Harbor {count(ours[key])}"
        for key in sorted(ours)
        if solved_share(ours[key]) != solved_share(theirs[key])
    ]


def record_entry(path: Path, entry: Row) -> None:
    """Replaces the entry of the same experiment, keeping its links, and leaves all others."""
    try:
        entries = json.loads(read_text(path).strip() or "[]") if path.exists() else []
    except ValueError:
        entries = None
    if not isinstance(entries, list) or not all(isinstance(other, dict) for other in entries):
        raise CLBenchError(f"{path} is not a JSON list of parity entries. Mend it, or use another --output.")
    for index, other in enumerate(entries):
        if all(other.get(key) == entry[key] for key in ("agent", "model", "parity_benchmark_size")):
            entries[index] = {**entry, **{key: other.get(key) for key in _LINKS}}
            break
    else:
        entries.append(entry)
    save(path, [json_bytes(entries, indent=2)])
