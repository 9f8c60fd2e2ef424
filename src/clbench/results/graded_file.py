"""Reads a graded JSONL file, ours or anyone's."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

from ..data.errors import CLBenchError
from ..data.files import BadRow, Row, read_lines
from ..data.official import read_stamp
from ..data.sources import dataset_of
from ..data.task import info_of_result, parse_metadata, parse_rubrics
from ..runtime.answer import answer_from_value
from .model import Results, Run, System, Trial, effort_label, outcome_of


def _score(row: Row) -> int | None:
    if "score" not in row:
        raise BadRow('"score" is missing. Grade the answers first, with `clbench grade`.')
    if row["score"] is None:
        return None
    if row["score"] not in (0, 1, "0", "1"):
        raise BadRow(f'"score" is {str(row["score"])[:40]!r}. It must be 0 or 1.')
    return int(row["score"])


def _statuses(row: Row) -> list[object]:
    statuses = row.get("requirement_status") or []
    if isinstance(statuses, str):
        return re.findall(r"[\w/]+", statuses)
    if not isinstance(statuses, list | dict):
        raise BadRow('"requirement_status" is not a list. Write it as ["yes", "no"], or leave it out.')
    return list(statuses.values() if isinstance(statuses, dict) else statuses)


def _read_row(row: Row, identity: str) -> tuple[Trial, Row]:
    score, stamp, info = _score(row), read_stamp(row), info_of_result(row)
    if not info.task_id:
        raise BadRow('the row has no "task_id" in its "metadata", and no "idx". Add one of them.')
    verdict, answer = stamp.get("verdict", {}), answer_from_value(row.get("model_output"))
    reason = verdict.get("reason") or (answer.fault if "model_output" in row else None) or ""
    trial = Trial(
        info=info,
        name=info.task_id,
        outcome="left_out" if score is None else outcome_of(score, reason),
        reason="unscored: the score is null" if score is None else reason,
        retry="clbench grade, on the answers and with a new --output" if score is None else "",
        lineage=(identity, *stamp.get("trial_ids", ())),
        dataset=stamp.get("dataset") or dataset_of(parse_metadata(row)),
        source_sha256=stamp.get("source_sha256", ""),
        judge=verdict.get("judge"),
        statuses=_statuses(row),
        rubrics=parse_rubrics(row) if row.get("rubrics") else (),
        rationale=str(row.get("grading_rationale") or ""),
        answer_usage=stamp.get("answer", {}).get("usage", {}),
        judge_usage=verdict.get("usage", {}),
        read_answer=lambda: answer.text,
    )
    return trial, stamp


def _system(stamp: Row) -> System:
    made = stamp.get("answer", {})
    return System(
        made.get("agent", ""), made.get("model") or "", made.get("variant") or effort_label(made.get("effort"))
    )


def graded_results(path: Path) -> Results:
    trials: list[Trial] = []
    systems: set[System] = set()
    warnings, expected, real_path = [], 0, path.resolve()
    for line in read_lines(path):
        if trials and line.is_half_written():
            warnings.append(f"{line.where} is half written, and is not counted.")
            continue
        trial, stamp = line.read(partial(_read_row, identity=f"{real_path}:{line.offset}"))
        trials.append(trial)
        expected = max(expected, stamp.get("tasks_expected", 0))
        if "answer" in stamp:
            systems.add(_system(stamp))
    if not trials:
        raise CLBenchError(f"{path} has no rows. Give a graded file or a Harbor job.")
    if len(systems) > 1:
        raise CLBenchError(f"{path} mixes answers of {' and '.join(map(str, sorted(systems)))}. Split it by model.")

    if doubtful := sum(t.outcome == "failed" and not t.statuses and not t.reason for t in trials):
        warnings.append(
            f"{path}: {doubtful:,} of {len(trials):,} rows score 0 with no rubric statuses. "
            "They count as written, but may be judge failures."
        )
    copies = Counter((trial.info.task_id, trial.info.content_hash) for trial in trials)
    if repeats := len(trials) - len(copies):
        warnings.append(
            f"{path}: {repeats:,} row(s) can't be told from an earlier one by id or text. "
            "Each counts as a task, and comparisons match them by order."
        )
    system = systems.pop() if systems else System("", "")
    return Results([Run(path, system, trials, absent=max(0, expected - len(trials)))], warnings)
