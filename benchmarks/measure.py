"""What the benchmarks share. Run each from the checkout: uv run python -m benchmarks.NAME"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CLBENCH = str(Path(sys.executable).with_name("clbench"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command, env=None):
    """The whole process: wall time and peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env={**os.environ, **(env or {})})
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


@contextlib.contextmanager
def on_ram_disk():
    # With bytecode cached, as on a user's second command. Compiling `openai` alone takes about a second.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    measure(
        sys.executable, "-c", "import clbench.commands.app, clbench.adapter, clbench.commands.paid_runs, genai_prices"
    )
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, contextlib.chdir(scratch):
        yield


def write_rows(path, rows):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return Path(path)
