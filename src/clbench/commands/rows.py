from pathlib import Path
from typing import Annotated

import typer

from ..data.saving import refuse_to_replace, save
from ..runtime.text import json_bytes
from . import options
from .output import say


def rows(
    output: Annotated[Path, typer.Option(help="The JSONL file to write.")],
    overwrite: options.OverwriteFile = False,
    dataset: options.DatasetName = None,
    revision: options.Revision = None,
    split: options.Split = "full",
    categories: options.Categories = None,
    task_ids: options.TaskIds = None,
    task_ids_file: options.TaskIdsFile = None,
    limit: options.Limit = None,
) -> None:
    """Write the selected rows as JSONL, for the official scripts.

    Example: clbench rows --split parity --output parity.jsonl
    """
    refuse_to_replace(output, overwrite)
    source, entries = options.select_tasks(dataset, revision, split, categories, task_ids, task_ids_file, limit)
    save(output, (json_bytes(task.as_row()) for task in source.tasks(entries)))
    say(f"Wrote {len(entries):,} row(s) to {output}.")
