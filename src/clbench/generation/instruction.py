"""A task's instruction.md, in either form."""

import shlex
from collections.abc import Mapping

import jinja2

from ..data.task import Task

# Harbor puts the instruction on a command line, where one argument ends at 128 KiB. The rest is for the command.
MOST_QUOTED_BYTES = 124 * 1024


def _head(template: jinja2.Template, task: Task, files: Mapping[str, bytes], mark: str | None) -> bytes:
    listed = [
        (name, message["role"], f"{len(content):,}", content.count(b"\n") + (content[-1:] not in b"\n"))
        for (name, content), message in zip(files.items(), task.messages, strict=True)
    ]
    return template.render(files=listed, inline=mark is not None, mark=mark).encode()


def listing_files(template: jinja2.Template, task: Task, files: Mapping[str, bytes]) -> bytes:
    return _head(template, task, files, None)


def inline(template: jinja2.Template, task: Task, files: Mapping[str, bytes]) -> bytes | None:
    """None if no command line could carry it."""
    # A message can't hold its own hash, so it can't pass for the start of another.
    mark = task.info.content_hash[:8]
    parts = [_head(template, task, files, mark)]
    for message, content in zip(task.messages, files.values(), strict=True):
        parts += [f"\n===== {message['role']} [{mark}] =====\n".encode(), content, b"\n"]
    whole = b"".join([*parts, f"\n===== end of the conversation [{mark}] =====\n".encode()])
    fits = b"\0" not in whole and len(shlex.quote(whole.decode()).encode()) <= MOST_QUOTED_BYTES
    return whole if fits else None
