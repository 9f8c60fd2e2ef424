"""The `clbench` command."""

import os
import re
import sys
from collections.abc import Sequence

import typer

from .commands import doctor, export, generate, grade, image, infer, parity, report, rows, serve
from .data.errors import CLBenchError
from .runtime.settings import SettingsError
from .runtime.text import printable

app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
app.callback(invoke_without_command=True)(generate.generate)
for command in (
    doctor.doctor,
    image.image,
    rows.rows,
    infer.infer,
    grade.grade,
    report.report,
    export.export,
    parity.parity,
    serve.serve,
):
    app.command()(command)


def _repeat_task_ids_flag(arguments: Sequence[str]) -> list[str]:
    """Typer takes one value a flag, so `--task-ids 0 1` becomes `--task-ids 0 --task-ids 1`."""
    spread: list[str] = []
    listing = False
    for argument in arguments:
        if re.match(r"-\D", argument):
            listing = argument.partition("=")[0] == "--task-ids"
        elif listing and spread[-1] != "--task-ids":
            spread.append("--task-ids")
        spread.append(argument)
    return spread


def main() -> None:
    # The Hub's client logs each retry, which would bury our one error.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        app(_repeat_task_ids_flag(sys.argv[1:]), prog_name="clbench")
    except (CLBenchError, SettingsError) as error:
        _fail(str(error))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _fail(f"{where}{error.strerror or error}. Check the path, its permissions and free space, and run again.")


def _fail(message: str) -> None:
    typer.echo(f"Error: {printable(message)}", err=True)
    sys.exit(1)
