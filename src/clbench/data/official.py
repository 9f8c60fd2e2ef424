"""Rows in the official scripts' answer and graded formats.

What they don't record (who answered, who judged) goes under one key of our own, which they pass through.
"""

from collections.abc import Mapping
from typing import Any

from .files import BadRow, Row
from .task import Task

STAMP_KEY = "clbench"
FORMAT_VERSION = 1


def read_stamp(row: Row) -> Row:
    """Empty for a row that another tool wrote."""
    stamp = row.get(STAMP_KEY, {"format_version": FORMAT_VERSION})
    if not isinstance(stamp, dict) or stamp.get("format_version") != FORMAT_VERSION:
        raise BadRow(f'"{STAMP_KEY}" is not in a format that this version knows. Upgrade clbench.')
    return {key: value for key, value in stamp.items() if key != "format_version"}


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


def graded_row(row: Row, record: Mapping[str, Any], score: int) -> Row:
    """`record` is a verdict's record, as in verdict.json."""
    graded = {
        **row,
        "grading_rationale": record["rationale"] or record["detail"],
        "requirement_status": record["statuses"],
        "score": score,
    }
    kept = {key: record[key] for key in ("reason", "notes", "attempts", "usage")}
    return stamped(graded, verdict={**kept, "judge": comparable_judge(record["judge"])})


def comparable_judge(judge: Mapping[str, Any] | None) -> Row | None:
    return {key: judge[key] for key in ("model", "mode", "effort", "prompt_sha256")} if judge else None
