"""Finds the verdict in a judge's reply. Anything doubtful is no verdict, never a guess."""

import json
import re
from dataclasses import dataclass, field

from .failures import UnusableReply
from .text import without_surrogates

RATIONALE_KEY = "Grading Rationale"
STATUS_KEY = "List of Requirement Satisfaction Status"
SCORE_KEY = "Overall Score"

_LANDMARK = re.compile(r'</?think>|\{\s*"')
_VERDICT_START = re.compile(rf'\{{\s*"({RATIONALE_KEY}|{STATUS_KEY}|{SCORE_KEY}|reasoning|passed)', re.I)
_AFTER_LABEL = r"[*_】 \t]{0,8}[:：][*_\s]{0,8}"
_SCORE_LINE = re.compile(rf"(?:^|(?<=\. ))[-#*_【 \t]{{0,12}}({SCORE_KEY}{_AFTER_LABEL}(.*))", re.I | re.M)
_SCORE_MENTION = re.compile(rf"{SCORE_KEY}(?:\W{{1,8}}|\W{{1,4}}(?:is|of)\W{{1,4}})(\d+(?:\.\d+)?)", re.I)
_STATUS_LIST = re.compile(rf"{STATUS_KEY}{_AFTER_LABEL}(\[[^\]]*\]|(?:.+\n?)+)", re.I)
_SCORE = re.compile(r"([01])(?:\.0)?[*_]*(?: points?)?[*_]*(?: \([^\d()]*\))?\.?", re.I)


@dataclass(frozen=True)
class Grading:
    passed: bool
    rationale: str
    statuses: list[object] = field(default_factory=list)


class _Object(dict[str, object]):
    """A JSON object that remembers a key given twice, as two scores would be."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs
        self.source = ""

    def values_of(self, key: str) -> list[object]:
        return [value for name, value in self.pairs if name.strip().casefold() == key.casefold()]

    def text_of(self, key: str) -> str:
        values = self.values_of(key)
        return without_surrogates("\n".join(v if isinstance(v, str) else json.dumps(v) for v in values))


_DECODER = json.JSONDecoder(object_pairs_hook=_Object, strict=False)


def _split(reply: str) -> tuple[list[_Object], str]:
    """The outermost JSON objects and the prose around them, without <think> blocks."""
    objects: list[_Object] = []
    prose: list[str] = []
    broken = False
    position = 0
    while landmark := _LANDMARK.search(reply, position):
        prose.append(reply[position : landmark.start()])
        position = landmark.end()
        if landmark[0] == "<think>":
            end = reply.find("</think>", position)
            if end < 0:
                raise UnusableReply("ends inside a <think> block")
            position = end + len("</think>")
            prose.append("\n")
        elif landmark[0] == "</think>":
            objects, prose, broken = [], [], False
        else:
            try:
                found, position = _DECODER.raw_decode(reply, landmark.start())
            except (ValueError, RecursionError):
                broken = broken or bool(_VERDICT_START.match(reply, landmark.start()))
                prose.append(landmark[0])
            else:
                found.source = reply[landmark.start() : position]
                objects.append(found)
                prose.append("{...}")
    if broken:
        raise UnusableReply("holds a verdict that is unfinished or not valid JSON")
    return objects, "".join(prose) + reply[position:]


def status_word(status: object) -> str:
    return str(status).strip(" \t\r\n*\"'.").casefold()


def _score(value: object) -> bool:
    found = _SCORE.fullmatch(str(value).strip()) if isinstance(value, int | float | str) else None
    if not found:
        raise UnusableReply("gives a score other than 0 or 1")
    return found[1] == "1"


def _statuses(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return []
    items = re.split(r"[,，\n]", re.split(SCORE_KEY, value, flags=re.I)[0])  # noqa: RUF001
    words = (re.sub(r"^[-*\s]*\d+[.):]\s+", "", item).strip(" \t\r\"'[]*-#【") for item in items)
    return [word for word in words if word]


def _agreed(outcomes: list[bool], sources: list[str], answer: str) -> bool:
    if not sources:
        raise UnusableReply("holds no verdict")
    if len(set(outcomes)) > 1:
        raise UnusableReply("holds two verdicts that disagree")
    # A pass that the answer itself spells out may be a quotation.
    if outcomes[0] and all(_letters(source) in _letters(answer) for source in sources):
        raise UnusableReply("only repeats a verdict that stands in the answer")
    return outcomes[0]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).casefold()


def parse_grading(reply: str, answer: str = "") -> Grading:
    """Reads a one-call reply about `answer`. Raises UnusableReply when it holds no single verdict."""
    objects, prose = _split(reply)
    verdicts = [found for found in objects if found.values_of(SCORE_KEY)]
    lines = _SCORE_LINE.findall(prose)
    scores = [_score(value) for found in verdicts for value in found.values_of(SCORE_KEY)]
    scores += [_score(value) for _, value in lines]
    # A score in mid-sentence is too weak to be the verdict, and enough to cast doubt on one.
    scores += [_score(value) for value in _SCORE_MENTION.findall(prose)]
    passed = _agreed(scores, [found.source for found in verdicts] + [line for line, _ in lines], answer)

    lists = [_statuses(value) for value in _STATUS_LIST.findall(prose)]
    lists += [_statuses(value) for found in objects for value in found.values_of(STATUS_KEY)]
    with_a_no = [statuses for statuses in lists if "no" in map(status_word, statuses)]
    return Grading(
        passed=passed and not with_a_no,
        rationale=verdicts[-1].text_of(RATIONALE_KEY) if verdicts else prose.strip(),
        statuses=(with_a_no or lists or [[]])[-1],
    )


def parse_rubric_grading(reply: str, answer: str = "") -> Grading:
    """Reads a reply about one rubric, which must hold a real boolean."""
    verdicts = [found for found in _split(reply)[0] if found.values_of("passed")]
    values = [value for found in verdicts for value in found.values_of("passed")]
    if not all(isinstance(value, bool) for value in values):
        raise UnusableReply('gives a "passed" other than true or false')
    passed = _agreed([bool(value) for value in values], [found.source for found in verdicts], answer)
    return Grading(passed, verdicts[-1].text_of("reasoning"))
