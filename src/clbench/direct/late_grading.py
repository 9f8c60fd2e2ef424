"""Judges a Harbor job's unscored trials from their saved answers."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from ..data.errors import CLBenchError
from ..results.harbor_job import LATE_VERDICTS, JobTrial, read_job
from ..runtime.judge import Judge
from ..runtime.settings import OPENAI_URL, JudgeSettings, Overrides, Setting, read_judge_settings
from ..runtime.verdict import describe_judge, judge_identity, verdict_record
from .journal import Journal
from .workers import Tally, Unfinished, Workers

_FROM_THE_JOB = {"MODEL": "model", "MODE": "mode", "REASONING_EFFORT": "effort"}


def settings_of_job(
    recorded: Mapping[str, Any],
    env: Mapping[str, str],
    flags: Overrides,
    custom_prompt: str | None,
    max_retries: int | None,
) -> JudgeSettings:
    """The job's judge outranks the environment's; only a flag outranks the job's."""
    overrides = dict(flags)
    if not flags["MODE"].value:
        custom_prompt = custom_prompt or recorded["custom_prompt"]
    for suffix, key in _FROM_THE_JOB.items():
        if not flags[suffix].value and not (key == "mode" and custom_prompt):
            overrides[suffix] = Setting(flags[suffix].name, recorded[key])
    hidden = {f"JUDGE_{suffix}": "" for suffix in _FROM_THE_JOB}
    settings = read_judge_settings({**env, **hidden}, overrides, custom_prompt=custom_prompt, max_retries=max_retries)
    # The address is never taken from the job, or a folder from elsewhere could say where your key goes.
    if settings.endpoint.address == OPENAI_URL != recorded["base_url"] and not flags["BASE_URL"].value:
        raise CLBenchError(f"The job's judge was at {recorded['base_url']}. Give the address with --base-url.")
    return settings


async def grade_job(
    job: Path,
    settings_for: Callable[[Mapping[str, Any]], JudgeSettings],
    workers: Workers,
    announce: Callable[[JudgeSettings], None],
) -> Tally:
    trials = read_job(job).trials
    waiting = [trial for trial in trials if trial.awaits_verdict]
    tally = Tally(len(waiting))
    if not waiting:
        return tally
    # A verifier with a bad setting records no judge. Such trials get the one that the others had.
    usual = next((trial.verdict["judge"] for trial in trials if trial.verdict.get("judge")), None)
    if usual is None:
        raise CLBenchError(
            f"No trial in {job} recorded a judge ({waiting[0].verdict['detail']}) "
            "Mend the setting, and use `harbor job regrade`."
        )

    async def grade(item: tuple[JobTrial, Judge]) -> Unfinished | None:
        trial, judge = item
        rubrics = [result["rubric"] for result in trial.verdict["rubrics"]]
        verdict = await judge.grade(rubrics, trial.answer())
        if verdict.score is None:
            return Unfinished(trial.folder.name, verdict.reason, verdict.detail)
        record = verdict_record(verdict, trial.verdict["task"], rubrics, judge.settings)
        journal.append({"trial_id": trial.result["id"], **record})
        return None

    with Journal(job / LATE_VERDICTS) as journal:
        finished = set(journal.resume(lambda record: record["trial_id"]))
        slots = asyncio.Semaphore(workers.count)
        async with AsyncExitStack() as stack:
            judges: dict[str, Judge] = {}
            items = []
            for trial in waiting:
                recorded = trial.verdict["judge"] or usual
                name = describe_judge(recorded)
                if name not in judges:
                    settings = settings_for(recorded)
                    announce(settings)
                    if (using := describe_judge(judge_identity(settings))) != name:
                        workers.warn(f"The job's judge was {name}, and these verdicts come from {using}.")
                    if settings.endpoint.address != recorded["base_url"]:
                        workers.warn(f"The job reached its judge at another address, {recorded['base_url']}.")
                    judges[name] = await stack.enter_async_context(Judge(settings, slots))
                if trial.result["id"] not in finished:
                    items.append((trial, judges[name]))
            tally.kept = len(waiting) - len(items)
            await workers.run(iter(items), grade, tally)
    return tally
