"""Handling of text that a model wrote."""

import json
import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LEADING_THOUGHTS = re.compile(r"(?:\s*<think>.*?(?:</think>|\Z))+\s*", re.DOTALL)
_THOUGHT_END = re.compile(r"</think>[ \t]*\r?\n\s*")


def without_surrogates(text: str) -> str:
    """JSON can spell half a character, and UTF-8 can't carry one."""
    return _SURROGATE.sub("\ufffd", text)


def without_thoughts(text: str) -> str:
    """Drops a reasoning trace at the start. Tags further on are part of what was said."""
    if thoughts := _LEADING_THOUGHTS.match(text):
        return text[thoughts.end() :]
    # Some chat templates put the opening tag in the prompt, so only the closing one comes back.
    end = _THOUGHT_END.search(text)
    if end and "<think>" not in text[: end.start()]:
        return text[end.end() :]
    return text


def printable(text: str) -> str:
    """One line that can't drive a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def shorten(text: str, length: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[:length]}..."


def json_bytes(value: object, indent: int | None = None) -> bytes:
    # A lone surrogate comes out as the JSON escape that it went in as.
    return (json.dumps(value, ensure_ascii=False, indent=indent) + "\n").encode("utf-8", "backslashreplace")
