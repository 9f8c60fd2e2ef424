from typing import Annotated

import typer

from . import options
from .output import say


def image(
    tag: Annotated[str, typer.Option(help="The name to give the image.")],
    base_image: options.BaseImage = None,
    agent: Annotated[
        list[str] | None, typer.Option(help="An agent to bake in: codex@VERSION or terminus-2. Repeatable.")
    ] = None,
    engine: Annotated[str | None, typer.Option(help="docker or podman. Default: the first that answers.")] = None,
) -> None:
    """Build one image for every task.

    Example: clbench image --tag context-tasks:1 --agent codex@0.118.0
    """
    from ..generation.image import build_image

    build_image(tag, base_image, engine, agent or ())
    say(f"Built {tag}. Next:", f"  clbench --image {tag} --overwrite")
