"""Rows in the official scripts' answer and graded formats.

What they don't record (who answered, who judged) goes under one key of our own, which they pass through.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from .files import BadRow, Row
from .task import Task

STAMP_KEY = "clbench"
FORMAT_VERSION = 1

_USAGE = {"input_tokens": int, "output_tokens": int}
_SHAPE = {
    "tasks_expected": int,
    "dataset": str,
    "source_sha256": str,
    "trial_ids": list,
    "answer": {"model": str, "usage": _USAGE},
    "verdict": {"reason": str, "usage": _USAGE, "judge": {"model": str, "mode": str, "prompt_sha256": str}},
}


def _conformed(value: Any, shape: Any) -> Any:
    """Table tools turn 4 into 4.0 and absent keys into null."""
    if isinstance(shape, dict) and isinstance(value, dict):
        return {
            key: _conformed(inner, shape[key]) if key in shape else inner
            for key, inner in value.items()
            if inner is not None or key not in shape
        }
    if shape is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if type(value) is not shape:
        raise BadRow(f'"{STAMP_KEY}" is damaged, at {str(value)[:40]!r}. Restore it, or remove that key from the row.')
    return value


def _rationale_hash(row: Row) -> str:
    return hashlib.sha256(ascii(row["grading_rationale"]).encode()).hexdigest()[:16]


def read_stamp(row: Row) -> Row:
    """Empty for a row that another tool wrote."""
    if row.get(STAMP_KEY) is None:
        return {}
    stamp: Row = _conformed(row[STAMP_KEY], _SHAPE)
    if stamp.pop("format_version", None) != FORMAT_VERSION:
        raise BadRow(f'"{STAMP_KEY}" is not in a format that this version knows. Upgrade clbench.')
    # The official grader passes our key through while it replaces the verdict that the key describes.
    if "grading_rationale" in row and stamp.get("verdict", {}).get("rationale_hash") != _rationale_hash(row):
        stamp.pop("verdict", None)
    return stamp


def stamped(row: Row, **parts: object) -> Row:
    return {**row, STAMP_KEY: {"format_version": FORMAT_VERSION, **read_stamp(row), **parts}}


def answer_row(task: Task, output: str) -> Row:
    return {
        "idx": task.info.task_id,
        "messages": task.messages,
        "model_output": output,
        "rubrics": task.rubrics,
        "metadata": task.metadata,
    }


def graded_row(row: Row, record: Mapping[str, Any], score: int, **notes: object) -> Row:
    """`record` is a verdict's record, as in verdict.json."""
    graded = {
        **row,
        "grading_rationale": record["rationale"] or record["detail"],
        "requirement_status": record["statuses"],
        "score": score,
    }
    kept = {key: record[key] for key in ("reason", "notes", "attempts", "usage")}
    judge = comparable_judge(record["judge"])
    return stamped(graded, verdict={**kept, "judge": judge, "rationale_hash": _rationale_hash(graded), **notes})


def comparable_judge(judge: Mapping[str, Any] | None) -> Row | None:
    return {key: judge[key] for key in ("model", "mode", "effort", "prompt_sha256")} if judge else None
