"""Builds the one image that tasks generated with --image share."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..data.errors import CLBenchError
from .template import TaskOptions, render_dockerfile

ENGINES = ("docker", "podman")
# Harbor skips their installers when it finds them. Others, such as mini-swe-agent, always run theirs.
AGENTS = ("codex", "terminus-2")


def succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True, timeout=60, check=False).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def running_engine() -> str | None:
    return next((engine for engine in ENGINES if succeeds(engine, "info")), None)


def parse_agents(specs: Sequence[str]) -> dict[str, str]:
    """The version for each agent, from NAME or NAME@VERSION."""
    agents = {}
    for spec in specs:
        name, _, version = spec.partition("@")
        if name not in AGENTS:
            raise CLBenchError(f"--agent {spec!r} can't be baked in. The known agents are: {', '.join(AGENTS)}.")
        if version and name == "terminus-2":
            raise CLBenchError("terminus-2 is part of Harbor, and has no version of its own. Write --agent terminus-2.")
        if version and not re.fullmatch(r"\w[\w.-]*", version, re.ASCII):
            raise CLBenchError(f"--agent {spec!r} names no version. Write it like codex@0.118.0.")
        agents[name] = version or "latest"
    return agents


def build_image(tag: str, base_image: str | None, engine: str | None, agents: Sequence[str] = ()) -> None:
    dockerfile = render_dockerfile(TaskOptions(base_image=base_image, image=tag), parse_agents(agents))
    engine = engine or running_engine()
    if engine is None:
        raise CLBenchError("No container engine answers. Install and start Docker or Podman.")
    if engine not in ENGINES or not shutil.which(engine):
        raise CLBenchError(f"--engine is {engine!r}. Use one that is installed, of: {', '.join(ENGINES)}.")
    with tempfile.TemporaryDirectory() as context:
        (Path(context) / "Dockerfile").write_bytes(dockerfile)
        if subprocess.run([engine, "build", "--tag", tag, context], check=False).returncode:
            raise CLBenchError(f"{engine} could not build {tag}. Its output above gives the cause.")
