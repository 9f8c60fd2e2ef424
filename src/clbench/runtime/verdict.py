"""A verdict, and the record that is kept of it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .answer import Answer
from .prompting import template_for
from .settings import JudgeSettings
from .text import printable, shorten

FORMAT_VERSION = 1
# The status of a rubric whose own call gave no verdict.
UNDECIDED = "unscored"


@dataclass
class Verdict:
    outcome: Literal["solved", "failed", "unscored"]
    reason: str
    detail: str
    statuses: list[object] = field(default_factory=list)
    reasonings: list[str] = field(default_factory=list)
    rationale: str = ""
    notes: list[str] = field(default_factory=list)
    raw_replies: list[str] = field(default_factory=list)
    attempts: int = 0
    usage: dict[str, int] = field(default_factory=dict)

    @property
    def score(self) -> int | None:
        return {"solved": 1, "failed": 0}.get(self.outcome)


def verdict_for_fault(answer: Answer) -> Verdict | None:
    return Verdict("failed", answer.fault, answer.fault_detail) if answer.fault else None


def judge_identity(settings: JudgeSettings) -> dict[str, str | None]:
    """Verdicts are comparable when all of this is equal."""
    return {
        "model": settings.endpoint.model,
        "mode": settings.mode,
        "effort": settings.endpoint.effort,
        "prompt_sha256": hashlib.sha256(template_for(settings).encode()).hexdigest(),
    }


def describe_judge(judge: Mapping[str, Any]) -> str:
    effort = f"{judge['effort']} effort" if judge["effort"] else "no effort set"
    return f"{judge['model']} ({judge['mode']}, {effort}, prompt {judge['prompt_sha256'][:8]})"


def rubric_results(verdict: Verdict, rubrics: Sequence[str]) -> list[dict[str, Any]]:
    # A list of the wrong length can't be matched to the rubrics.
    matched = len(verdict.statuses) == len(rubrics)
    return [
        {
            "rubric": rubric,
            "status": verdict.statuses[index] if matched else None,
            "reasoning": verdict.reasonings[index] if verdict.reasonings else None,
        }
        for index, rubric in enumerate(rubrics)
    ]


def verdict_record(
    verdict: Verdict, task: Mapping[str, Any], rubrics: Sequence[str], settings: JudgeSettings | None
) -> dict[str, Any]:
    judge = None
    if settings:
        judge = judge_identity(settings)
        judge |= {"base_url": settings.endpoint.address, "custom_prompt": settings.custom_prompt}
    return {
        "format_version": FORMAT_VERSION,
        "task": task,
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "detail": verdict.detail,
        "notes": verdict.notes,
        "rubrics": rubric_results(verdict, rubrics),
        "statuses": verdict.statuses,
        "rationale": verdict.rationale,
        "raw_replies": verdict.raw_replies,
        "judge": judge,
        "attempts": verdict.attempts,
        "usage": verdict.usage,
    }


def summarize_record(record: Mapping[str, Any]) -> str:
    task = record["task"]
    lines = [
        f"{record['outcome'].upper()} ({record['reason']}): {record['detail']}",
        f"Task: {task['name']}, {task['category']} / {task['sub_category']}, id {task['task_id']}",
    ]
    if record["judge"]:
        tokens = "".join(f", {count:,} {kind.replace('_', ' ')}" for kind, count in record["usage"].items())
        lines.append(f"Judge: {describe_judge(record['judge'])}, {record['attempts']} call(s){tokens}")
    lines += [
        f"  {number}. [{result['status']}] {shorten(result['rubric'], 120)}"
        for number, result in enumerate(record["rubrics"], 1)
        if result["status"] is not None
    ]
    if record["rationale"]:
        lines.append(f"Rationale: {shorten(record['rationale'], 600)}")
    lines += [f"Note: {note}" for note in record["notes"]]
    return "\n".join(map(printable, lines))
