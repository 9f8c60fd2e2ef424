import os
import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..data.errors import CLBenchError
from ..data.files import read_judge_prompt
from ..data.sources import LIFE
from ..results import leaderboard
from ..runtime.settings import JudgeSettings
from . import options
from .output import say, warn


def _announce(settings: JudgeSettings) -> None:
    from ..runtime.verdict import describe_judge, judge_identity

    say(f"Judge: {describe_judge(judge_identity(settings))} at {settings.endpoint.address}")


def grade(
    source: Annotated[Path, typer.Option("--input", help="A file of answers, or a Harbor job with unscored trials.")],
    output: Annotated[Path | None, typer.Option(help="Default: outputs/INPUT_graded.jsonl. It is resumed.")] = None,
    judge_model: options.JudgeModel = None,
    judge_mode: options.JudgeMode = None,
    judge_prompt: options.JudgePrompt = None,
    reasoning_effort: options.ReasoningEffort = None,
    base_url: options.BaseUrl = None,
    api_key: options.ApiKey = None,
    workers: options.Workers = 8,
    max_retries: Annotated[int | None, typer.Option(min=0, help="The most times to repeat a failed call.")] = None,
) -> None:
    """Grade answers, like the official eval.py. The judge defaults to the leaderboard's: gpt-5.1, low, strict.

    Example: clbench grade --input outputs/gpt-5.4-mini.jsonl --workers 16
    """
    from ..direct import grade as direct
    from ..direct.late_grading import grade_job, settings_of_job
    from .batch import run_batch

    flags = options.judge_flags(judge_model, judge_mode) | options.endpoint_flags(base_url, api_key, reasoning_effort)
    prompt = read_judge_prompt(judge_prompt)
    if source.is_dir():
        if output:
            raise CLBenchError("A job's new verdicts stay in the job. Leave out --output, then use `clbench export`.")
        settings_for = partial(
            settings_of_job, env=os.environ, flags=flags, custom_prompt=prompt, max_retries=max_retries
        )
        then = f"clbench report {shlex.quote(str(source))}"
        run_batch("Grading", workers, lambda pool: grade_job(source, settings_for, pool, _announce), then)
        return

    settings = leaderboard.settings_with_its_defaults(os.environ, flags, prompt, max_retries)
    keys = direct.check_answers(source)
    graded = output or direct.default_output(source)
    _announce(settings)
    say(f"Output: {graded}")
    if keys[0].dataset == LIFE.name and settings.endpoint.effort != leaderboard.LIFE_EFFORT:
        warn(f"The leaderboard judges Life at --reasoning-effort {leaderboard.LIFE_EFFORT}.")
    then = f"clbench report {shlex.quote(str(graded))}"
    run_batch("Grading", workers, lambda pool: direct.grade_file(source, keys, settings, graded, pool), then)
