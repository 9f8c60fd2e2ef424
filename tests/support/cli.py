"""Runs the real command."""

import contextlib
import io
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

from clbench.main import main

CLBENCH = str(Path(sys.executable).with_name("clbench"))
# For a task's scripts, whose `python3` must have `openai`.
SCRIPT_PATH = f"{Path(sys.executable).parent}:{os.environ['PATH']}"


def clbench(*arguments, code=0):
    """Through the entry point, in this process, which saves a second of imports each time."""
    stdout, stderr = io.StringIO(), io.StringIO()
    argv = ["clbench", *map(str, arguments)]
    with mock.patch("sys.argv", argv), contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            main()
        except SystemExit as stop:
            result = subprocess.CompletedProcess(argv, stop.code, stdout.getvalue(), stderr.getvalue())
    return _checked(result, code)


def run(*command, code=0, env=None, **keywords):
    env = {**os.environ, **(env or {})}
    command = list(map(str, command))
    return _checked(subprocess.run(command, capture_output=True, text=True, env=env, timeout=1500, **keywords), code)


def _checked(result, code):
    assert code is None or result.returncode == code, f"{result.args}\n{result.stdout}\n{result.stderr}"
    assert code is None or "Traceback" not in result.stderr, result.stderr
    return result


def start(*arguments, **keywords):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **keywords}
    return subprocess.Popen([CLBENCH, *map(str, arguments)], text=True, **pipes)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def imported_modules(result):
    """Of a process that ran with PYTHONPROFILEIMPORTTIME set."""
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
