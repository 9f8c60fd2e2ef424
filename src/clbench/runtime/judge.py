"""The judge: solved, failed, or unscored with a reason."""

import asyncio
import json
from collections.abc import Sequence
from typing import Self

from .answer import Answer
from .chat import Chat, Ledger, Reply
from .failures import FATAL_CAUSES, CallFailure, Cause, UnusableReply
from .prompting import RUBRIC_SCHEMA, build_prompt, grading_schema
from .reply import Grading, parse_grading, parse_rubric_grading, status_word
from .settings import JudgeSettings
from .verdict import UNDECIDED, Verdict, verdict_for_fault

RUBRICS_AT_ONCE = 8
_TOO_LONG = (Cause.CONTEXT_OVERFLOW, Cause.REQUEST_TOO_LARGE)


class Judge:
    def __init__(self, settings: JudgeSettings, slots: asyncio.Semaphore | None = None) -> None:
        """`slots` bounds the calls in flight across every judge that shares it."""
        self.settings = settings
        self._chat = Chat(settings.endpoint, settings.retry, slots)
        self._per_rubric = settings.mode == "per-rubric"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._chat.__aexit__()

    async def grade(self, rubrics: Sequence[str], answer: Answer) -> Verdict:
        if faulted := verdict_for_fault(answer):
            return faulted
        ledger = Ledger()
        grade = self._grade_each if self._per_rubric else self._grade_together
        verdict = await grade(rubrics, answer.text, ledger)
        verdict.notes[:0] = answer.notes
        verdict.attempts, verdict.usage, verdict.raw_replies = ledger.attempts, ledger.usage, ledger.replies
        return self._without_key(verdict)

    async def _grade_together(self, rubrics: Sequence[str], answer: str, ledger: Ledger) -> Verdict:
        try:
            grading = await self._ask(rubrics, answer, ledger)
        except CallFailure as failure:
            return await self._after_failure(failure, rubrics, ledger)
        verdict = _decided(grading.passed, grading.statuses)
        verdict.rationale = grading.rationale
        if len(grading.statuses) != len(rubrics):
            verdict.notes.append(f"The judge gave {len(grading.statuses)} statuses for {len(rubrics)} rubrics.")
        if unusual := sum(status_word(status) not in ("yes", "no") for status in grading.statuses):
            verdict.notes.append(f"{unusual} of the statuses are neither yes nor no.")
        return verdict

    async def _grade_each(self, rubrics: Sequence[str], answer: str, ledger: Ledger) -> Verdict:
        results = await self._ask_each(rubrics, answer, ledger)
        statuses: list[object] = [
            ("yes" if result.passed else "no") if isinstance(result, Grading) else UNDECIDED for result in results
        ]
        failures = {
            result: rubric for result, rubric in zip(results, rubrics, strict=True) if isinstance(result, CallFailure)
        }
        if "no" in statuses or not failures:
            verdict = _decided("no" not in statuses, statuses)
        else:
            # An overflow first, since it can settle the verdict; then what should stop a run.
            failure = max(failures, key=lambda f: (f.cause in _TOO_LONG, f.cause in FATAL_CAUSES))
            verdict = await self._after_failure(failure, [failures[failure]], ledger)
            verdict.statuses = statuses
        verdict.reasonings = [r.rationale if isinstance(r, Grading) else str(r) for r in results]
        verdict.rationale = "\n".join(f"{number}. {text}" for number, text in enumerate(verdict.reasonings, 1))
        return verdict

    async def _ask_each(self, rubrics: Sequence[str], answer: str, ledger: Ledger) -> list[Grading | CallFailure]:
        turns = asyncio.Semaphore(RUBRICS_AT_ONCE)
        fatal: list[CallFailure] = []

        async def ask(rubric: str) -> Grading | CallFailure:
            async with turns:
                if fatal:
                    return fatal[0]
                try:
                    return await self._ask([rubric], answer, ledger)
                except CallFailure as failure:
                    if failure.cause in FATAL_CAUSES:
                        fatal.append(failure)
                    return failure

        return await asyncio.gather(*map(ask, rubrics))

    async def _ask(self, rubrics: Sequence[str], answer: str, ledger: Ledger) -> Grading:
        parse = parse_rubric_grading if self._per_rubric else parse_grading
        schema = RUBRIC_SCHEMA if self._per_rubric else grading_schema(len(rubrics))
        messages = [{"role": "user", "content": build_prompt(self.settings, rubrics, answer)}]
        return await self._chat.ask(messages, lambda reply: parse(_whole_text(reply), answer), ledger, schema)

    async def _after_failure(self, failure: CallFailure, rubrics: Sequence[str], ledger: Ledger) -> Verdict:
        """An overflow is the agent's doing only if the same request fits without the answer."""
        if failure.cause not in _TOO_LONG:
            return Verdict("unscored", failure.cause, str(failure))
        messages = [{"role": "user", "content": build_prompt(self.settings, rubrics, "")}]
        try:
            fits = await self._chat.ask(messages, lambda reply: reply.finish_reason != "length", ledger)
        except CallFailure as second:
            if second.cause not in _TOO_LONG:
                return Verdict("unscored", second.cause, str(second))
            fits = False
        if fits:
            return Verdict("failed", "answer_overflows_judge", f"The answer is too long to judge. {failure}")
        setting = self.settings.endpoint.setting_names["MODEL"]
        return Verdict(
            "unscored", "judge_too_small", f"The rubrics alone overflow the judge. Change {setting}. {failure}"
        )

    def _without_key(self, verdict: Verdict) -> Verdict:
        redact = self.settings.endpoint.redact
        verdict.rationale = redact(verdict.rationale)
        verdict.reasonings = list(map(redact, verdict.reasonings))
        verdict.raw_replies = list(map(redact, verdict.raw_replies))
        verdict.statuses = [
            status if isinstance(status, int) else redact(_as_text(status)) for status in verdict.statuses
        ]
        return verdict


async def grade_once(settings: JudgeSettings, rubrics: Sequence[str], answer: Answer) -> Verdict:
    async with Judge(settings) as judge:
        return await judge.grade(rubrics, answer)


def _as_text(status: object) -> str:
    return status if isinstance(status, str) else json.dumps(status)


def _whole_text(reply: Reply) -> str:
    if reply.finish_reason == "length":
        raise UnusableReply("was cut off by the length limit")
    if reply.refusal or reply.finish_reason == "content_filter":
        raise UnusableReply("is a refusal")
    if not reply.text.strip():
        raise UnusableReply("is empty")
    return reply.text


def _decided(passed: bool, statuses: list[object]) -> Verdict:
    if passed:
        return Verdict("solved", "all_rubrics_met", "Every rubric is met.", statuses)
    missed = sum(status_word(status) == "no" for status in statuses)
    detail = f"{missed} of {len(statuses)} rubrics are not met." if missed else "The judge's score is 0."
    return Verdict("failed", "rubric_not_met", detail, statuses)
