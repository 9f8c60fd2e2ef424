"""The oracle: one model, given the conversation as it is."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .chat import Chat, Ledger, Reply
from .failures import CallFailure, Cause, UnusableReply
from .messages import read_messages
from .settings import Endpoint, RetryPolicy, SettingsError, read_endpoint
from .text import json_bytes, printable, without_thoughts

FORMAT_VERSION = 1
# Inside the agent's timeout in task.toml, so that the oracle gets to record why it gave up.
TIMEOUT_SEC = 3300.0


@dataclass
class OracleRecord:
    """`failure` is set when the endpoint failed, which says nothing about the model."""

    model: str | None = None
    effort: str | None = None
    finish_reason: str | None = None
    attempts: int = 0
    usage: dict[str, int] = field(default_factory=dict)
    failure: str | None = None
    detail: str | None = None


class _EmptyReply(UnusableReply):
    pass


def _accept(reply: Reply) -> Reply:
    # A refusal or a cut-off is the model's own answer; asking again would give it a second chance.
    if reply.text.strip() or reply.refusal or reply.finish_reason in ("length", "content_filter"):
        return reply
    raise _EmptyReply("is empty")


async def answer(chat: Chat, messages: Sequence[Mapping[str, str]]) -> tuple[str, OracleRecord]:
    ledger = Ledger()
    record = OracleRecord(chat.endpoint.model, chat.endpoint.effort, usage=ledger.usage)
    text = ""
    try:
        reply = await chat.ask(messages, _accept, ledger)
        text, record.finish_reason = without_thoughts(reply.text) or reply.refusal or "", reply.finish_reason
    except CallFailure as failure:
        record.detail = str(failure)
        # Harbor, too, holds a context overflow against the agent.
        if failure.cause == Cause.CONTEXT_OVERFLOW:
            record.finish_reason = failure.cause
        elif not isinstance(failure, _EmptyReply):
            record.failure = failure.cause
    record.attempts = ledger.attempts
    return text, record


async def answer_once(
    endpoint: Endpoint, retry: RetryPolicy, messages: Sequence[Mapping[str, str]]
) -> tuple[str, OracleRecord]:
    async with Chat(endpoint, retry) as chat:
        return await answer(chat, messages)


def solve(root: Path, env: Mapping[str, str]) -> tuple[bool, str]:
    """Answers the task under `root`. Returns whether the endpoint worked, and a line for the log."""
    record_path = root / "logs/agent/oracle.json"
    record_path.parent.mkdir(parents=True, exist_ok=True)

    def save(record: OracleRecord) -> None:
        record_path.write_bytes(json_bytes({"format_version": FORMAT_VERSION, **asdict(record)}, indent=2))

    try:
        endpoint = read_endpoint("ORACLE", env)
    except SettingsError as error:
        text, record = "", OracleRecord(failure=Cause.BAD_SETTING, detail=str(error))
    else:
        # This one stays if the process is killed.
        save(OracleRecord(endpoint.model, endpoint.effort, failure="interrupted"))
        messages = read_messages(root / "app/messages")
        text, record = asyncio.run(answer_once(endpoint, RetryPolicy(TIMEOUT_SEC), messages))
    (root / "app/result.json").write_bytes(json_bytes({"output": text}))
    save(record)
    summary = record.detail or f"{record.model} wrote {len(text):,} characters ({record.finish_reason})."
    return record.failure is None, printable(summary)
