"""Tries each part of a run once, before it is paid for."""

import asyncio
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from ..data.dataset import Dataset
from ..data.sources import SAMPLE_PATH, resolve_source
from ..generation.image import running_engine, succeeds
from ..runtime.answer import Answer
from ..runtime.judge import grade_once
from ..runtime.oracle import answer_once
from ..runtime.settings import JudgeSettings, RetryPolicy, SettingsError, read_endpoint, shutdown_notice
from ..runtime.verdict import describe_judge, judge_identity


class Finding(NamedTuple):
    """Only the judge can FAIL: the oracle, Harbor and an engine are each needed for some runs only."""

    level: Literal["ok", "warn", "FAIL"]
    part: str
    message: str


def check_all(env: Mapping[str, str], read_settings: Callable[[], JudgeSettings]) -> Iterator[Finding]:
    yield from _check_judge(read_settings)
    yield _check_oracle(env)
    yield _check_harbor()
    yield _check_engine()


def _check_judge(read_settings: Callable[[], JudgeSettings]) -> Iterator[Finding]:
    try:
        settings = read_settings()
    except SettingsError as error:
        yield Finding("FAIL", "judge", str(error))
        return
    settings = replace(settings, retry=replace(settings.retry, max_retries=2))
    answers = json.loads(SAMPLE_PATH.with_name("answers.json").read_bytes())
    sample = Dataset(resolve_source("sample"))
    (task,) = sample.tasks([sample.entries[answers["task_index"]]])
    judge = describe_judge(judge_identity(settings))
    for kind, expected in (("right", 1), ("wrong", 0)):
        verdict = asyncio.run(grade_once(settings, task.rubrics, Answer(answers[kind])))
        if verdict.score is None:
            yield Finding("FAIL", "judge", f"{judge} gave no verdict. {verdict.detail}")
            return
        scored = f"{judge} gave the {kind} answer {verdict.score}."
        if verdict.score == expected:
            yield Finding("ok", "judge", scored)
        else:
            yield Finding("FAIL", "judge", f"{scored} Set a stronger JUDGE_MODEL.")
    if notice := shutdown_notice(settings.endpoint.model):
        yield Finding("warn", "judge", f"{notice} JUDGE_MODEL chooses another.")


def _check_oracle(env: Mapping[str, str]) -> Finding:
    try:
        endpoint = read_endpoint("ORACLE", env)
    except SettingsError as error:
        return Finding("warn", "oracle", str(error))
    greeting = [{"role": "user", "content": "Reply with one word."}]
    _, record = asyncio.run(answer_once(endpoint, RetryPolicy(300, max_retries=2), greeting))
    if record.detail:
        return Finding("warn", "oracle", record.detail)
    return Finding("ok", "oracle", f"{endpoint.model} answers at {endpoint.address}.")


def _check_harbor() -> Finding:
    if path := shutil.which("harbor"):
        return Finding("ok", "harbor", f"Found at {path}.")
    return Finding("warn", "harbor", "Not on PATH. Install it with: uv tool install harbor --python 3.12")


def _check_engine() -> Finding:
    engine = running_engine()
    if engine is None:
        return Finding("warn", "engine", "None answers. Start Docker or Podman, or use `clbench infer` and `grade`.")
    if engine == "docker" and not succeeds("docker", "compose", "version"):
        return Finding("warn", "engine", "Docker has no compose plugin, which Harbor needs. Install it.")
    hint = " Give Harbor `-e podman`." if engine == "podman" else ""
    return Finding("ok", "engine", f"{engine} answers.{hint}")
