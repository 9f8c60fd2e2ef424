import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..runtime.settings import Setting, read_endpoint
from . import options
from .output import say


def infer(
    selection: options.TasksToAnswer,
    provider: options.Provider,
    pace: options.Pace,
    model: Annotated[str | None, typer.Option(help="The model to answer with, in place of ORACLE_MODEL.")] = None,
    output: Annotated[Path | None, typer.Option(help="Default: outputs/MODEL.jsonl. It is resumed.")] = None,
    retry_delay: options.RetryDelay = 0.5,
) -> None:
    """Answer tasks with a model, without containers, like the official infer.py.

    Example: clbench infer --model gpt-5.4-mini --split parity
    """
    from ..runs.infer import Answering, default_output
    from .paid_runs import announce_model, carry_out

    endpoint = read_endpoint("ORACLE", os.environ, {"MODEL": Setting("--model", model), **provider.flags()})
    dataset, entries = selection.select()
    answers = output or default_output(endpoint.model)
    announce_model(endpoint)
    say(f"Output: {answers}")
    work = Answering(dataset, entries, endpoint, retry_delay, answers)
    carry_out([work], pace, then=f"clbench grade --input {shlex.quote(str(answers))}")
