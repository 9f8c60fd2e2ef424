"""Writing to the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import typer

from ..runtime.text import printable


def say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def warn(message: str) -> None:
    typer.echo(f"Warning: {printable(message)}", err=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total). The bar appears at its first call, and only on a terminal."""
    with ExitStack() as stack:
        bar = None

        def show(done: int, total: int) -> None:
            nonlocal bar
            if not sys.stderr.isatty():
                return
            if bar is None:
                bar = stack.enter_context(typer.progressbar(length=total, label=label, show_pos=True, file=sys.stderr))
            bar.update(done - bar.pos)

        yield show
