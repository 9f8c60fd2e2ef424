"""The settings behind the leaderboard's figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..data.sources import CLBENCH, LIFE
from ..runtime.settings import JudgeSettings, Overrides, read_judge_settings

MODEL = "gpt-5.1"
MODE = "strict"
EFFORT = "low"
LIFE_EFFORT = "high"


def settings_with_its_defaults(
    env: Mapping[str, str], flags: Overrides, custom_prompt: str | None, max_retries: int | None
) -> JudgeSettings:
    settings = read_judge_settings(
        env, flags, custom_prompt=custom_prompt, default_model=MODEL, default_mode=MODE, max_retries=max_retries
    )
    # The effort belongs to that model: many others refuse the parameter.
    if settings.endpoint.model == MODEL and not settings.endpoint.effort:
        return replace(settings, endpoint=replace(settings.endpoint, effort=EFFORT))
    return settings


def judge_differences(judge: Mapping[str, Any], dataset: str) -> list[str]:
    wanted = {"model": MODEL, "effort": LIFE_EFFORT if dataset == LIFE.name else EFFORT}
    if judge["mode"] != "custom":
        wanted["mode"] = MODE
    return [
        f"The judge's {key} is {judge[key] or 'not set'}; the leaderboard's is {value}."
        for key, value in wanted.items()
        if judge[key] != value
    ]


def coverage_differences(dataset: str, source_sha256: str, rows: int) -> list[str]:
    release = LIFE if dataset == LIFE.name else CLBENCH
    differences = []
    if source_sha256 != release.sha256:
        differences.append(f"The tasks are not from the pinned file of {release.repo}.")
    if rows != release.tasks:
        differences.append(f"{rows:,} task(s) are covered; the leaderboard's runs cover {release.tasks:,}.")
    return differences
