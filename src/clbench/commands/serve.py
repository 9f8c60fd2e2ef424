from importlib.util import find_spec
from typing import Annotated

import typer

from ..data.errors import CLBenchError
from . import options
from .output import say, warn


def serve(
    selection: options.Tasks,
    host: Annotated[str, typer.Option(help="The server has no authentication, so widen this with care.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8080,
    terminal: Annotated[bool, typer.Option("--terminal", help="Grade a plain reply, with no tool to call.")] = False,
    judge_model: options.JudgeModel = None,
    workers: options.Workers = 32,
) -> None:
    """Serve the tasks as the OpenReward environment `clbench`. The judge defaults to gpt-5.4-mini.

    Example: clbench serve --dataset sample --port 8080
    """
    if find_spec("openreward") is None:
        raise CLBenchError(
            "Serving needs the openreward extra. In the checkout, run `uv sync --extra openreward` "
            "or `pip install '.[openreward]'`."
        )
    from ..serving.server import run_server, take_settings

    settings = take_settings(judge_model)
    source, entries = selection.select()
    if settings.endpoint.notice:
        warn(settings.endpoint.notice)
    say(f"Serving {len(entries):,} task(s) at http://{host}:{port}, judged by {settings.endpoint.model}.")
    run_server(source, entries, settings, calls=workers, by_reply=terminal, host=host, port=port)
