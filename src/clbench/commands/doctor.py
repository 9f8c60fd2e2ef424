import os
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..runtime.settings import read_judge_settings
from . import options
from .output import say


def doctor(
    judge: options.Judge,
    long_prompt: Annotated[
        bool, typer.Option("--long-prompt", help="Send the oracle about 80,000 tokens, to see if its server cuts them.")
    ] = False,
    tasks: Annotated[Path | None, typer.Option(help="A folder of tasks to check, besides those in datasets/.")] = None,
) -> None:
    """Check the verifier's judge, the oracle, Harbor and a container engine, with a few small calls.

    Example: JUDGE_MODEL=gpt-5.4-mini clbench doctor
    """
    from ..generation.setup_checks import check_setup
    from ..runs.model_checks import check_judge, check_oracle

    prompt, failed = judge.prompt(), False
    for level, part, message in chain(
        check_judge(lambda: read_judge_settings(os.environ, judge.flags(), custom_prompt=prompt)),
        check_oracle(os.environ, long_prompt),
        check_setup([*filter(None, [tasks]), *sorted(Path("datasets").glob("*"))]),
    ):
        say(f"{level:<5}{part:<8}{message}")
        failed |= level == "FAIL"
    raise typer.Exit(int(failed))
