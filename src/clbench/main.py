"""The `clbench` command."""

import os
import sys


def main() -> None:
    # The Hub's client logs each retry, which would bury our one error.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        # Imported here, so that Ctrl-C during the imports is caught too.
        from .commands.app import run_command

        run_command(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
