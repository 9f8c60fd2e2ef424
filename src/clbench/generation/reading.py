"""Reads a generated task folder back."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from ..data.errors import CLBenchError
from ..data.task import Task, TaskInfo, hash_content
from ..runtime.messages import read_messages
from .layout import MESSAGES_DIR


def recorded_info(task: Mapping[str, Any]) -> TaskInfo:
    """From the "task" object of rubrics.json, which verdicts repeat."""
    return TaskInfo(*(task[field.name] for field in fields(TaskInfo)))


def read_task(folder: Path, spec: Mapping[str, Any], content_hash: str) -> Task:
    """`spec` is the folder's rubrics.json, and `content_hash` is what a verdict recorded."""
    if not spec:
        raise CLBenchError(f"{folder} is not a task folder. If the tasks have moved, give --tasks DIR.")
    try:
        messages = read_messages(folder / MESSAGES_DIR)
    except UnicodeDecodeError:
        messages = []
    if hash_content(messages, spec["rubrics"]) != content_hash:
        raise CLBenchError(
            f"{folder} does not match the hash that was recorded when it was graded. "
            "Generate the tasks again from the job's source, and give --tasks DIR."
        )
    return Task(spec["task"]["index"], recorded_info(spec["task"]), messages, spec["rubrics"], spec["metadata"])
