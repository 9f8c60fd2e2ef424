import os

import typer

from ..data.files import read_judge_prompt
from ..runtime.settings import read_judge_settings
from . import options
from .output import say


def doctor(
    judge_model: options.JudgeModel = None,
    judge_mode: options.JudgeMode = None,
    judge_prompt: options.JudgePrompt = None,
) -> None:
    """Check the verifier's judge, the oracle, Harbor and a container engine, with a few small calls.

    Example: JUDGE_MODEL=gpt-5.4-mini clbench doctor
    """
    from ..direct import checkup

    flags = options.judge_flags(judge_model, judge_mode)
    prompt = read_judge_prompt(judge_prompt)
    findings = checkup.check_all(os.environ, lambda: read_judge_settings(os.environ, flags, custom_prompt=prompt))
    failed = False
    for level, part, message in findings:
        say(f"{level:<5}{part:<8}{message}")
        failed |= level == "FAIL"
    raise typer.Exit(int(failed))
