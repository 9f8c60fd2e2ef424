"""Why a model call failed, and what the user can change."""

import re
from enum import StrEnum

from .settings import CURRENT_MODEL, Endpoint, shutdown_notice
from .text import shorten, without_surrogates


class Cause(StrEnum):
    BAD_KEY = "bad_key"
    QUOTA_SPENT = "quota_spent"
    UNKNOWN_MODEL = "unknown_model"
    BAD_SETTING = "bad_setting"
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"
    UNUSABLE_REPLY = "unusable_reply"
    CONTEXT_OVERFLOW = "context_overflow"
    REQUEST_TOO_LARGE = "request_too_large"
    REJECTED = "rejected"


# Every later call would fail in the same way.
FATAL_CAUSES = (Cause.BAD_KEY, Cause.QUOTA_SPENT, Cause.UNKNOWN_MODEL, Cause.BAD_SETTING)


class CallFailure(Exception):
    def __init__(self, cause: Cause, message: str, retry_after_sec: float = 0.0) -> None:
        super().__init__(message)
        self.cause = cause
        self.retry_after_sec = retry_after_sec


class UnusableReply(CallFailure):
    def __init__(self, problem: str) -> None:
        super().__init__(Cause.UNUSABLE_REPLY, f"The reply {problem}.")


_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|string_above_max_length|(prompt|input) is too long"
    r"|maximum (prompt|model) length|exceeds the maximum number of tokens"
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model"
    r"|model\b[^,;]{0,80}(does not exist|not found|deprecated|decommissioned|retired|shut down)"
)


def missing_key(endpoint: Endpoint) -> CallFailure:
    return CallFailure(Cause.BAD_KEY, f"No API key is set. Set {endpoint.setting_names['API_KEY']}.")


def classify(endpoint: Endpoint, status: int, body: str, retry_after: str) -> CallFailure:
    """Compatible servers share few error codes, so the text counts as well as the status."""
    names, lowered = endpoint.setting_names, body.lower()
    said = f"HTTP {status}: {shorten(without_surrogates(endpoint.redact(body)), 300)}"
    wait = float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else 0.0

    if status in (400, 422, 500, 501) and re.search("response_format|json_schema", lowered):
        return CallFailure(Cause.REJECTED, f"The reply's schema was rejected ({said}).")
    if status == 402 or "insufficient_quota" in lowered:
        return CallFailure(Cause.QUOTA_SPENT, f"The quota is spent. Add credit, or change {names['API_KEY']}.")
    if status in (404, 410) or (status in (400, 403, 422) and _UNKNOWN_MODEL.search(lowered)):
        hint = shutdown_notice(endpoint.model) or f"If it was retired, {CURRENT_MODEL} is current."
        return CallFailure(
            Cause.UNKNOWN_MODEL,
            f"{endpoint.address} has no model {endpoint.model!r}. Change {names['MODEL']}, "
            f"or check {names['BASE_URL']}. {hint} ({said})",
        )
    if status in (401, 403) or (status == 400 and re.search(r"api[ _]key", lowered)):
        # The server's own words are left out, since they often quote part of the key.
        return CallFailure(
            Cause.BAD_KEY, f"{endpoint.address} refused the key (HTTP {status}). Check {names['API_KEY']}."
        )
    # Not on a 5xx: a busy local server can run out of context that its other requests hold.
    if status in (400, 413, 422) and _OVERFLOW.search(lowered):
        return CallFailure(Cause.CONTEXT_OVERFLOW, f"The request overflows the model's context ({said}).")
    if status == 413 or (status == 429 and "request too large" in lowered):
        return CallFailure(Cause.REQUEST_TOO_LARGE, f"The request is too large for this endpoint ({said}).")
    if status == 429:
        return CallFailure(Cause.RATE_LIMITED, f"Rate limited; lower the concurrency ({said}).", wait)
    if status in (408, 409) or status >= 500:
        return CallFailure(Cause.UNAVAILABLE, f"{endpoint.address} failed ({said}).", wait)
    if endpoint.effort and re.search(r"reasoning[_. ]effort", lowered):
        return CallFailure(
            Cause.BAD_SETTING,
            f"{endpoint.model} does not take the effort {endpoint.effort!r}. "
            f"Change {names['REASONING_EFFORT']} ({said}).",
        )
    return CallFailure(Cause.REJECTED, f"The request was rejected ({said}).")
