from pathlib import Path
from typing import Annotated

import typer

from ..data.saving import refuse_to_replace, save
from ..runtime.text import json_bytes
from . import options
from .output import say


def rows(
    output: Annotated[Path, typer.Option(help="The JSONL file to write.")],
    selection: options.Tasks,
    overwrite: options.OverwriteFile = False,
) -> None:
    """Write the selected rows as JSONL, for the official scripts.

    Example: clbench rows --split parity --output parity.jsonl
    """
    refuse_to_replace(output, overwrite)
    dataset, entries = selection.select()
    save(output, (json_bytes(task.as_row()) for task in dataset.tasks(entries)))
    say(f"Wrote {len(entries):,} row(s) to {output}.")
