"""An output file that grows row by row, and survives a kill at any moment."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeVar

from filelock import FileLock, Timeout

from ..data.errors import CLBenchError
from ..data.files import Row, read_lines
from ..runtime.text import json_bytes

T = TypeVar("T")


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)

    def __enter__(self) -> Self:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise CLBenchError(f"Another clbench is writing {self.path}. Wait for it, or stop it.") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def resume(self, interpret: Callable[[Row], T]) -> list[T]:
        """Reads the finished rows, and only if all are acceptable mends the file's end."""
        finished: list[T] = []
        if not self.path.exists():
            return finished
        last = None
        for last in read_lines(self.path):
            if last.is_half_written():
                os.truncate(self.path, last.offset)
                return finished
            finished.append(last.read(interpret))
        if last and not last.content.endswith(b"\n"):
            self._write(b"\n")
        return finished

    def append(self, row: Row) -> None:
        self._write(json_bytes(row))

    def _write(self, content: bytes) -> None:
        with self.path.open("ab") as file:
            file.write(content)
