import json
from pathlib import Path
from typing import Annotated

import typer

from ..data.errors import CLBenchError
from ..data.saving import save
from . import options
from .output import say, warn


def report(
    paths: Annotated[list[Path], typer.Argument(help="Harbor jobs or graded files. Several are repeated runs.")],
    against: Annotated[list[Path] | None, typer.Option(help="A run to compare with, task by task. Repeatable.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print only JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write a self-contained page.")] = None,
    tasks: options.TasksDir = None,
) -> None:
    """Show solve rates with their errors and denominators.

    Example: clbench report jobs/my-run --html report.html
    """
    from ..results.loading import load_results
    from ..results.summary import summarize
    from ..results.terminal import terminal_lines

    if html and html.resolve() in [path.resolve() for path in [*paths, *(against or [])]]:
        raise CLBenchError(f"--html would replace {html}, which is being reported on. Name another file.")
    results = load_results(paths, tasks)
    summary = summarize(results, load_results(against, tasks) if against else None)
    if html:
        from ..results.html import render_page

        save(html, [render_page(summary, results.runs).encode()])
    if as_json:
        typer.echo(json.dumps(summary, indent=2))
        return
    say(*terminal_lines(summary))
    for warning in summary["warnings"]:
        warn(warning)
    if html:
        say(f"Wrote {html}.")
