"""Takes a reasoning trace off the front of a reply."""

import re
from collections.abc import Mapping, Sequence

# Opening mark: closing mark.
TRACE_MARKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
# Prompts ask for sections under these names, and rubrics then look for them.
_ALSO_FORMATS = ("<thinking>", "<thought>", "<reasoning>")
_NAMING_BOTH = re.compile(r"\s*(and|or|/|\.\.\.|…)\s*")


def without_trace(text: str, conversation: Sequence[Mapping[str, str]] = (), cut_off: bool = False) -> str:
    """Marks further on, or spoken of, are part of what was said."""
    marks = {
        opening: closing
        for opening, closing in TRACE_MARKS.items()
        if (opening in text or closing in text)
        and not (opening in _ALSO_FORMATS and any(opening in message["content"] for message in conversation))
    }
    rest = text
    while opening := next((mark for mark in marks if rest.lstrip().startswith(mark)), None):
        inside, closed, after = rest.lstrip().removeprefix(opening).partition(marks[opening])
        if _NAMING_BOTH.fullmatch(inside) or not (closed or cut_off or not re.match(r" [a-z]", inside)):
            return rest
        rest = after.lstrip()
    if rest is not text:
        return rest
    # Some chat templates put the opening mark in the prompt, so only the closing one comes back.
    for opening, closing in marks.items():
        before, closed, after = text.partition(closing)
        if closed and opening not in before and before.count("`") % 2 == 0 and _ends_a_trace(before, after):
            return after.lstrip()
    return text


def _ends_a_trace(before: str, after: str) -> bool:
    if not before.strip() or before.endswith("\n"):
        return not re.match(r" +[a-z]", after)
    return bool(re.fullmatch(r"[\w.!?。)$*]", before[-1])) and not re.match(r"[ ,.;)\"']", after)
