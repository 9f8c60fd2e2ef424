"""The settings behind the leaderboard's figures, and where a run differs from them."""

from collections.abc import Mapping
from dataclasses import replace

from ..data.sources import CLBENCH, LIFE
from ..runtime.lifetimes import LEADERBOARD_MODEL
from ..runtime.records import JudgeIdentity
from ..runtime.settings import JudgeSettings, Overrides, lookup, read_judge_settings
from ..runtime.trials import Trial

MODE = "strict"
EFFORT = "low"
LIFE_EFFORT = "high"


def settings_with_its_defaults(
    env: Mapping[str, str], flags: Overrides, custom_prompt: str | None, max_retries: int | None
) -> JudgeSettings:
    settings = read_judge_settings(
        env,
        flags,
        custom_prompt=custom_prompt,
        default_model=LEADERBOARD_MODEL,
        default_mode=MODE,
        max_retries=max_retries,
    )
    # The effort belongs to that model and its successor: many others refuse the parameter.
    if lookup(env, flags, "JUDGE", "MODEL").value in (None, LEADERBOARD_MODEL) and not settings.endpoint.effort:
        return replace(settings, endpoint=replace(settings.endpoint, effort=EFFORT))
    return settings


def life_effort_note(dataset: str, settings: JudgeSettings, flag: str) -> str | None:
    differs = dataset == LIFE.name and settings.endpoint.effort != LIFE_EFFORT
    return f"The leaderboard judges Life at {flag} {LIFE_EFFORT}." if differs else None


def differences(trial: Trial, rows: int) -> list[str]:
    """`rows` is the size of the trial's run."""
    is_life = trial.task.dataset == LIFE.name
    release, found = LIFE if is_life else CLBENCH, []
    if trial.task.source_sha256 != release.sha256:
        found.append(f"The tasks are not from the pinned file of {release.repo}.")
    if rows != release.tasks:
        found.append(f"{rows:,} task(s) are covered; the leaderboard's runs cover {release.tasks:,}.")
    judge = trial.verdict.judge
    return found + (_judge_differences(judge, LIFE_EFFORT if is_life else EFFORT) if judge else [])


def _judge_differences(judge: JudgeIdentity, effort: str) -> list[str]:
    custom = judge.mode == "custom"
    pairs = {
        "model": (judge.model, LEADERBOARD_MODEL),
        "effort": (judge.effort, effort),
        "mode": (MODE if custom else judge.mode, MODE),
    }
    found = [
        f"The judge's {name} is {ours or 'not set'}; the leaderboard's is {theirs}."
        for name, (ours, theirs) in pairs.items()
        if ours != theirs
    ]
    found += [f"The judge had {words}; the leaderboard's has not." for words in judge.tuning.words()]
    if judge.json_schema:
        found.append("The judge was asked for a JSON schema, unlike the leaderboard's; JUDGE_SCHEMA=off stops that.")
    if custom:
        return [
            *found,
            "The judge's prompt is your own. clbench can't tell whether it is the leaderboard's.",
        ]
    return [*found, "The judge's prompt is clbench's own wording; --judge-prompt takes the leaderboard's."]
