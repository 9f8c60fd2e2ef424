"""Trials and runs, whichever way they were made."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..data.files import Row
from ..data.task import TaskInfo

Outcome = Literal["solved", "failed", "no_answer", "left_out"]
NO_ANSWER_REASONS = ("no_answer", "not_a_file")
ZEROED = "judge_error_counted_as_0"


@dataclass(frozen=True, order=True)
class System:
    """What is being scored. `variant` holds settings that make it another system, such as its effort."""

    agent: str
    model: str
    variant: str = ""

    def __str__(self) -> str:
        name = " / ".join(part for part in (self.agent, self.model) if part) or "unrecorded model"
        return f"{name} ({self.variant})" if self.variant else name


@dataclass(slots=True)
class Trial:
    info: TaskInfo
    name: str
    outcome: Outcome
    reason: str
    # Its own id, then those of the trials or answers that it was regraded or exported from.
    lineage: tuple[str, ...]
    graded_at: str = ""
    retry: str = ""
    dataset: str = ""
    source_sha256: str = ""
    judge: Row | None = None
    statuses: Sequence[object] = ()
    rubrics: Sequence[str] = ()
    rationale: str = ""
    answer_usage: Row = field(default_factory=dict)
    judge_usage: Row = field(default_factory=dict)
    read_answer: Callable[[], str] = str

    @property
    def score(self) -> int | None:
        return None if self.outcome == "left_out" else int(self.outcome == "solved")

    @property
    def is_judged(self) -> bool:
        """False for a 0 that only stands for a judge failure, as well as for a trial that is left out."""
        return self.score is not None and self.reason != ZEROED


@dataclass
class Run:
    """One attempt at each of some tasks. `absent` counts tasks that a graded file should hold and doesn't."""

    path: Path
    system: System
    trials: list[Trial]
    attempt: int = 1
    agent_version: str = ""
    absent: int = 0


@dataclass
class Results:
    runs: list[Run]
    warnings: list[str]


TaskKey = tuple[str, str, int]


def effort_label(effort: str | None) -> str:
    return f"{effort} effort" if effort else ""


def outcome_of(score: float, reason: str) -> Outcome:
    return "solved" if score == 1 else "no_answer" if reason in NO_ANSWER_REASONS else "failed"


def texts_by_id(runs: Iterable[Run]) -> dict[str, set[str]]:
    """The content hashes that are known for each task id."""
    hashes = defaultdict(set)
    for run in runs:
        for trial in run.trials:
            if trial.info.content_hash:
                hashes[trial.info.task_id].add(trial.info.content_hash)
    return hashes


def keyed(runs: Sequence[Run]) -> list[dict[TaskKey, Trial]]:
    """Each run's trials under keys that match across runs: the id, then content and order where ids repeat."""
    ambiguous = {task_id for task_id, found in texts_by_id(runs).items() if len(found) > 1}
    tables = []
    for run in runs:
        seen: Counter[tuple[str, str]] = Counter()
        table = {}
        for trial in run.trials:
            task = trial.info.task_id, trial.info.content_hash if trial.info.task_id in ambiguous else ""
            table[(*task, seen[task])] = trial
            seen[task] += 1
        tables.append(table)
    return tables
