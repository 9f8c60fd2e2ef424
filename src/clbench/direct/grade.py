"""Grades a file of answers with the judge's code, into the official graded format."""

import asyncio
import hashlib
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from ..data.errors import CLBenchError
from ..data.files import BadRow, Line, Row, read_lines
from ..data.official import graded_row, read_stamp, stamped
from ..data.sources import dataset_of
from ..data.task import info_of_result, parse_metadata, parse_rubrics
from ..runtime.answer import answer_from_value
from ..runtime.judge import Judge
from ..runtime.settings import JudgeSettings
from ..runtime.text import json_bytes, without_thoughts
from ..runtime.verdict import describe_judge, judge_identity, verdict_record
from .journal import Journal
from .workers import Tally, Unfinished, Workers, still_to_do


class AnswerKey(NamedTuple):
    """Ids can repeat, so a row is known by its content as well."""

    task_id: str
    content_hash: str
    answer_hash: bytes
    dataset: str


def default_output(answers: Path) -> Path:
    return Path("outputs") / f"{answers.stem}_graded.jsonl"


def _key(row: Row) -> AnswerKey:
    if "model_output" not in row:
        raise BadRow('"model_output" is missing. Give a file of answers, as `clbench infer` writes.')
    read_stamp(row)
    info = info_of_result(row)
    answer_hash = hashlib.sha256(json_bytes([row["model_output"], parse_rubrics(row)])).digest()
    return AnswerKey(info.task_id, info.content_hash, answer_hash, dataset_of(parse_metadata(row)))


def check_answers(path: Path) -> list[AnswerKey]:
    """Reads the whole file, so that a bad row is found before any is paid for."""
    keys = []
    for line in read_lines(path):
        if line.is_half_written():
            raise line.error("the last row is half written. Let `clbench infer` finish, or run it again.")
        keys.append(line.read(_key))
    if not keys:
        raise CLBenchError(f"{path} has no rows. Give a file of answers, as `clbench infer` writes.")
    return keys


async def grade_file(
    answers: Path, keys: list[AnswerKey], settings: JudgeSettings, output: Path, workers: Workers
) -> Tally:
    if output.exists() and output.samefile(answers):
        raise CLBenchError(f"{output} is both the input and the output. Use another --output.")
    known, identity = set(keys), judge_identity(settings)

    def finished_key(row: Row) -> AnswerKey:
        if row.get("score") is None:
            raise BadRow("this row has no score, so the file can't be resumed. Use another --output.")
        earlier = read_stamp(row).get("verdict", {}).get("judge")
        if earlier and earlier != identity:
            raise BadRow(
                f"this row was graded by {describe_judge(earlier)}, not {describe_judge(identity)}. "
                "Use another --output."
            )
        key = _key(row)
        if key not in known:
            raise BadRow(f"this graded answer is not in {answers}. Use another --output.")
        return key

    async def grade(line: Line) -> Unfinished | None:
        row = line.read(dict)
        rubrics, said = parse_rubrics(row), row["model_output"]
        answer = answer_from_value(without_thoughts(said) if isinstance(said, str) else said)
        verdict = await judge.grade(rubrics, answer)
        if verdict.score is None:
            return Unfinished(line.where, verdict.reason, verdict.detail)
        graded = graded_row(row, verdict_record(verdict, {}, rubrics, settings), verdict.score)
        # Unscored rows are not written, and this is how a report knows that some are missing.
        journal.append(stamped(graded, tasks_expected=max(len(keys), read_stamp(row).get("tasks_expected", 0))))
        return None

    with Journal(output) as journal:
        to_do = still_to_do(keys, journal.resume(finished_key))
        tally = Tally(len(keys), kept=to_do.count(False))
        async with Judge(settings, asyncio.Semaphore(workers.count)) as judge:
            await workers.run(compress(read_lines(answers), to_do), grade, tally)
    return tally
