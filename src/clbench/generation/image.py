"""Builds the one image that tasks generated with --image share."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from ..data.errors import CLBenchError
from .template import TaskOptions, render_dockerfile

ENGINES = ("docker", "podman")


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True, timeout=60, check=False).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def running_engine() -> str | None:
    return next((engine for engine in ENGINES if succeeds(engine, "info")), None)


def build_image(tag: str, base_image: str | None, engine: str | None) -> None:
    dockerfile = render_dockerfile(TaskOptions(base_image=base_image, image=tag))
    engine = engine or running_engine()
    if engine is None:
        raise CLBenchError("No container engine answers. Install and start Docker or Podman.")
    if engine not in ENGINES or not shutil.which(engine):
        raise CLBenchError(f"--engine is {engine!r}. Use one that is installed, of: {', '.join(ENGINES)}.")
    with tempfile.TemporaryDirectory() as context:
        (Path(context) / "Dockerfile").write_bytes(dockerfile)
        if subprocess.run([engine, "build", "--tag", tag, context], check=False).returncode:
            raise CLBenchError(f"{engine} could not build {tag}. Its output above gives the cause.")
