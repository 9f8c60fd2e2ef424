"""Answers tasks with the oracle's code, into the official answer format."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from itertools import compress
from pathlib import Path

from ..data.dataset import Dataset, Entry
from ..data.files import BadRow, Row
from ..data.official import answer_row, read_stamp, stamped
from ..data.task import Task, TaskInfo, info_of_result
from ..runtime import oracle
from ..runtime.chat import Chat
from ..runtime.settings import Endpoint, RetryPolicy
from .journal import Journal
from .workers import Tally, Unfinished, Workers, still_to_do


def default_output(model: str) -> Path:
    return Path("outputs") / (re.sub(r"[/\\:]", "_", model) + ".jsonl")


def _key(info: TaskInfo) -> tuple[str, str]:
    return info.task_id, info.content_hash


async def infer(
    dataset: Dataset, entries: Sequence[Entry], endpoint: Endpoint, retry: RetryPolicy, output: Path, workers: Workers
) -> Tally:
    known = {_key(entry.info) for entry in dataset.entries}

    def finished_key(row: Row) -> tuple[str, str]:
        if "model_output" not in row or "score" in row:
            raise BadRow("this is not a file of ungraded answers, so it can't be resumed. Use another --output.")
        made = read_stamp(row).get("answer")
        if made and (made["model"], made["effort"]) != (endpoint.model, endpoint.effort):
            raise BadRow(
                f"this answer is from {made['model']} (effort {made['effort']}), "
                f"not {endpoint.model} (effort {endpoint.effort}). Use another --output."
            )
        key = _key(info_of_result(row))
        if key not in known:
            raise BadRow(f"this task is not in {dataset.source.origin}. Use another --output.")
        return key

    async def answer(task: Task) -> Unfinished | None:
        text, record = await oracle.answer(chat, task.messages)
        name = f"task {task.index}"
        if record.failure:
            return Unfinished(name, record.failure, record.detail or "")
        if record.detail or record.finish_reason == "length":
            workers.warn(f"{name}: {record.detail or 'The reply was cut off.'} It is kept, as the model's result.")
        row = stamped(
            answer_row(task, text),
            **dataset.source.stamp(task.metadata),
            tasks_expected=len(entries),
            answer=asdict(record),
            # So that two gradings of one answer are not taken for two runs.
            trial_ids=[str(uuid.uuid4())],
        )
        journal.append(row)
        return None

    with Journal(output) as journal:
        to_do = still_to_do((_key(entry.info) for entry in entries), journal.resume(finished_key))
        tally = Tally(len(entries), kept=to_do.count(False))
        async with Chat(endpoint, retry) as chat:
            await workers.run(dataset.tasks(compress(entries, to_do)), answer, tally)
    return tally
