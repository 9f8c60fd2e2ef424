"""The tasks as a single-turn OpenReward environment."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from fastapi import HTTPException
from openreward.environments import Environment, JSONObject, Message, TextBlock, ToolOutput, terminal, tool
from pydantic import BaseModel, Field

from ..data.dataset import Dataset, Entry
from ..data.errors import CLBenchError
from ..runtime.answer import answer_from_value
from ..runtime.judge import Judge
from ..runtime.settings import JudgeSettings, is_usable_key
from ..runtime.text import without_thoughts
from ..runtime.verdict import Verdict, judge_identity, rubric_results

KEY_SECRET = "openai_api_key"


class Submission(BaseModel):
    answer: str = Field(description="Your whole reply to the last message.")


class Catalog:
    """What all sessions share. It holds no key."""

    def __init__(self, dataset: Dataset, entries: Sequence[Entry], settings: JudgeSettings, calls: int) -> None:
        self.dataset = dataset
        self.settings = settings
        self.slots = asyncio.Semaphore(calls)
        # Counted over the whole dataset, so that a task's id doesn't depend on the selection.
        uses = Counter(entry.info.task_id for entry in dataset.entries)
        self.entries = {
            entry.info.task_id + (f"#{entry.index}" if uses[entry.info.task_id] > 1 else ""): entry for entry in entries
        }


class _Episode(Environment):
    catalog: ClassVar[Catalog]

    def __init__(self, task_spec: JSONObject, secrets: dict[str, str]) -> None:
        super().__init__(task_spec)
        # The SDK hands an HTTPException to the client at once; anything else is a 500, logged and retried.
        key = str(secrets.get(KEY_SECRET) or "").strip()
        if not is_usable_key(key):
            raise HTTPException(
                400, f'The judge runs on your key. Pass secrets={{"{KEY_SECRET}": ...}} to the session.'
            )
        # Nothing else in the spec is read, since the client writes it.
        entry = self.catalog.entries.get(str(task_spec.get("task_id")))
        if entry is None:
            raise HTTPException(400, 'Unknown task. Use one from list_tasks("test").')
        try:
            (self._task,) = self.catalog.dataset.tasks([entry])
        except (CLBenchError, OSError):
            raise HTTPException(409, "The dataset's file has changed or gone. Restart the server.") from None
        shared = self.catalog.settings
        names = {**shared.endpoint.setting_names, "API_KEY": f"the session secret {KEY_SECRET}"}
        self._settings = replace(shared, endpoint=replace(shared.endpoint, api_key=key, setting_names=names))

    @classmethod
    def name(cls) -> str:
        return "clbench"

    @classmethod
    def list_splits(cls) -> list[str]:
        return ["test"]

    @classmethod
    def list_tasks(cls, split: str) -> list[JSONObject]:
        return [
            {"task_id": task_id, "category": entry.info.category, "sub_category": entry.info.sub_category}
            for task_id, entry in cls.catalog.entries.items()
        ]

    def get_messages(self) -> list[Message]:
        return [
            Message.model_validate({"role": message["role"], "blocks": [TextBlock(text=message["content"])]})
            for message in self._task.messages
        ]

    def get_prompt(self) -> list[TextBlock]:
        # One block: the SDK's own rendering runs turns together when a client joins its blocks.
        turns = (f"[{message['role']}]\n{message['content']}" for message in self._task.messages)
        return [TextBlock(text="\n\n".join(turns))]

    async def _grade(self, text: str) -> ToolOutput:
        # Making a client loads certificates, which would stall every other session.
        async with await asyncio.to_thread(Judge, self._settings, self.catalog.slots) as judge:
            verdict = await judge.grade(self._task.rubrics, answer_from_value(without_thoughts(text)))
        return _tool_output(verdict, self._task.rubrics, self._settings)


def _tool_output(verdict: Verdict, rubrics: Sequence[str], settings: JudgeSettings) -> ToolOutput:
    results = [
        {
            "rubric": result["rubric"],
            "passed": {"yes": True, "no": False}.get(result["status"]),
            "reasoning": result["reasoning"],
        }
        for result in rubric_results(verdict, rubrics)
        if verdict.statuses
    ]
    marks = {True: "PASS", False: "FAIL", None: "NO VERDICT"}
    lines = [f"{verdict.outcome.capitalize()}. {verdict.detail}"]
    lines += [f"[{marks[result['passed']]}] {result['rubric']}\n{result['reasoning']}" for result in results]
    return ToolOutput(
        blocks=[TextBlock(text="\n\n".join(lines))],
        metadata={
            "outcome": verdict.outcome,
            "reason": str(verdict.reason),
            "detail": verdict.detail,
            "rubrics": results,
            "judge": judge_identity(settings),
            "usage": verdict.usage,
        },
        reward=verdict.score,
        finished=True,
    )


class _SubmitByTool(_Episode):
    @tool(exclusive=True)
    async def submit_answer(self, submission: Submission) -> ToolOutput:
        """Submit your reply. It is graded once, and the episode ends."""
        return await self._grade(submission.answer)


class _SubmitByReply(_Episode):
    @terminal
    @tool
    async def submit_answer(self, submission: Submission) -> ToolOutput:
        """Grades the assistant's reply."""
        return await self._grade(submission.answer)


def environment_class(catalog: Catalog, by_reply: bool) -> type[Environment]:
    # The SDK takes a class and keeps its caches on it, so each catalog gets its own.
    return type("CLBench", (_SubmitByReply if by_reply else _SubmitByTool,), {"catalog": catalog})
