"""The one chat client, with the retries that the oracle and the judge share."""

import asyncio
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

import openai

from .failures import CallFailure, Cause, UnusableReply, classify, missing_key
from .settings import Endpoint, RetryPolicy
from .text import without_surrogates

T = TypeVar("T")

# Unusable replies are paid for, so they get few tries. Rate limits are free: only the deadline ends those.
TRIES = {Cause.UNUSABLE_REPLY: 3, Cause.UNAVAILABLE: 8, Cause.RATE_LIMITED: float("inf")}
LONGEST_DELAY_SEC = 60.0


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str | None
    refusal: str | None


@dataclass
class Ledger:
    """What one answer or verdict has cost so far, over all its calls."""

    started: float = field(default_factory=time.monotonic)
    attempts: int = 0
    usage: dict[str, int] = field(default_factory=dict)
    replies: list[str] = field(default_factory=list)

    def add_usage(self, usage: object) -> None:
        for ours, theirs in (("input_tokens", "prompt_tokens"), ("output_tokens", "completion_tokens")):
            if isinstance(usage, dict) and isinstance(usage.get(theirs), int):
                self.usage[ours] = self.usage.get(ours, 0) + usage[theirs]


class Chat:
    def __init__(self, endpoint: Endpoint, retry: RetryPolicy, slots: asyncio.Semaphore | None = None) -> None:
        self.endpoint = endpoint
        self._retry = retry
        self._slots = slots or nullcontext()
        self._takes_schemas = True
        # The client's own retries would repeat a spent quota, and know nothing of our deadline.
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.api_key or "unset",
            base_url=endpoint.base_url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=30),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def ask(
        self,
        messages: Sequence[Mapping[str, str]],
        read: Callable[[Reply], T],
        ledger: Ledger,
        schema: Mapping[str, Any] | None = None,
    ) -> T:
        """Returns what `read` makes of a reply, asking again when it raises UnusableReply."""
        if not self.endpoint.api_key:
            raise missing_key(self.endpoint)
        deadline = ledger.started + self._retry.timeout_sec
        failures: Counter[Cause] = Counter()
        delay = self._retry.first_delay_sec
        while True:
            try:
                async with asyncio.timeout(deadline - time.monotonic()), self._slots:
                    return read(await self._send_with_schema_if_taken(messages, schema, ledger))
            except TimeoutError:
                raise CallFailure(
                    Cause.UNAVAILABLE, f"No usable reply came within {self._retry.timeout_sec:g} s."
                ) from None
            except CallFailure as failure:
                failures[failure.cause] += 1
                wait = max(failure.retry_after_sec, delay * random.uniform(1, 1.5))
                if not self._may_retry(failure.cause, failures) or time.monotonic() + wait >= deadline:
                    raise
            await asyncio.sleep(wait)
            delay = min(max(delay * 2, 0.1), LONGEST_DELAY_SEC)

    def _may_retry(self, cause: Cause, failures: Counter[Cause]) -> bool:
        if cause not in TRIES:
            return False
        if self._retry.max_retries is not None:
            return failures.total() <= self._retry.max_retries
        return failures[cause] < TRIES[cause]

    async def _send_with_schema_if_taken(
        self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any] | None, ledger: Ledger
    ) -> Reply:
        request: dict[str, Any] = {"model": self.endpoint.model, "messages": messages}
        if self.endpoint.effort:
            request["reasoning_effort"] = self.endpoint.effort
        if schema is None or not self._takes_schemas:
            return await self._send(request, ledger)
        strict = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        try:
            return await self._send({**request, "response_format": strict}, ledger)
        except CallFailure as failure:
            if failure.cause != Cause.REJECTED:
                raise
        reply = await self._send(request, ledger)
        self._takes_schemas = False
        return reply

    async def _send(self, request: dict[str, Any], ledger: Ledger) -> Reply:
        ledger.attempts += 1
        # Half the time at most, so that a call that hangs leaves room for another.
        patience = self._retry.timeout_sec / 2
        try:
            async with asyncio.timeout(patience):
                # The raw body: create() passes a malformed 200 on in several shapes, and is slow to import.
                body = await self._client.post("/chat/completions", body=request, cast_to=str)
        except TimeoutError:
            raise CallFailure(Cause.UNAVAILABLE, f"The call timed out after {patience:g} s.") from None
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after", "")
            raise classify(self.endpoint, error.status_code, error.response.text, retry_after) from None
        except openai.APIConnectionError:
            setting = self.endpoint.setting_names["BASE_URL"]
            raise CallFailure(
                Cause.UNAVAILABLE, f"{self.endpoint.address} can't be reached. Check {setting}."
            ) from None
        return _read_completion(body, ledger)


def _read_completion(body: str, ledger: Ledger) -> Reply:
    try:
        completion = json.loads(body)
        ledger.add_usage(completion.get("usage"))
        choice = completion["choices"][0]
        message = choice["message"]
        reply = Reply(
            text=without_surrogates(message.get("content") or ""),
            finish_reason=choice.get("finish_reason"),
            refusal=without_surrogates(message.get("refusal") or "") or None,
        )
        if reply.finish_reason == "error":
            raise ValueError("a gateway's way to say that the model broke off")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        ledger.replies.append(without_surrogates(body[:2000]))
        raise UnusableReply("is not a chat completion") from None
    ledger.replies.append(reply.text or reply.refusal or "")
    return reply
