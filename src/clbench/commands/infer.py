import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..runtime.settings import RetryPolicy, Setting, read_endpoint
from . import options
from .output import say


def infer(
    model: Annotated[str | None, typer.Option(help="The model to answer with, in place of ORACLE_MODEL.")] = None,
    output: Annotated[Path | None, typer.Option(help="Default: outputs/MODEL.jsonl. It is resumed.")] = None,
    base_url: options.BaseUrl = None,
    api_key: options.ApiKey = None,
    reasoning_effort: options.ReasoningEffort = None,
    workers: options.Workers = 8,
    retry_delay: Annotated[float, typer.Option(min=0, help="Seconds before the first retry; it doubles.")] = 0.5,
    dataset: options.DatasetOrInput = None,
    revision: options.Revision = None,
    split: options.Split = "full",
    categories: options.Categories = None,
    task_ids: options.TaskIds = None,
    task_ids_file: options.TaskIdsFile = None,
    limit: options.LimitOrMaxSamples = None,
) -> None:
    """Answer tasks with a model, without containers, like the official infer.py.

    Example: clbench infer --model gpt-5.4-mini --split parity
    """
    from ..direct import infer as direct
    from ..runtime.oracle import TIMEOUT_SEC
    from .batch import run_batch

    flags = {"MODEL": Setting("--model", model), **options.endpoint_flags(base_url, api_key, reasoning_effort)}
    endpoint = read_endpoint("ORACLE", os.environ, flags)
    retry = RetryPolicy(TIMEOUT_SEC, first_delay_sec=retry_delay)
    source, entries = options.select_tasks(dataset, revision, split, categories, task_ids, task_ids_file, limit)
    answers = output or direct.default_output(endpoint.model)
    say(f"Model: {endpoint.model} (effort {endpoint.effort or 'not set'}) at {endpoint.address}", f"Output: {answers}")
    run_batch(
        "Answering",
        workers,
        lambda pool: direct.infer(source, entries, endpoint, retry, answers, pool),
        then=f"clbench grade --input {shlex.quote(str(answers))}",
    )
