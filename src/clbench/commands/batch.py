"""What `infer` and `grade` share on the terminal."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

import typer

from ..data.errors import CLBenchError
from ..direct.workers import Tally, Workers
from .output import progress_bar, say, warn


def run_batch(label: str, workers: int, work: Callable[[Workers], Coroutine[Any, Any, Tally]], then: str) -> None:
    try:
        with progress_bar(label) as progress:
            tally = asyncio.run(work(Workers(workers, progress, warn)))
    except KeyboardInterrupt:
        warn("Interrupted. Finished rows are kept, and the same command resumes.")
        raise typer.Exit(130) from None
    say(f"{tally.kept + tally.written:,} of {tally.total:,} done: {tally.written:,} now, {tally.kept:,} earlier.")
    if tally.unfinished:
        raise CLBenchError(f"{tally.unfinished:,} got no result and were not written. The same command retries them.")
    say("Next:", f"  {then}")
