"""Works through rows with a bounded number of calls in flight."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from ..data.errors import CLBenchError
from ..runtime.failures import FATAL_CAUSES

T = TypeVar("T")


class Unfinished(NamedTuple):
    """A row that was not written, and so is tried again by the next run."""

    name: str
    cause: str
    detail: str


@dataclass
class Tally:
    total: int
    kept: int = 0
    written: int = 0
    unfinished: int = 0


@dataclass(frozen=True)
class Workers:
    count: int
    progress: Callable[[int, int], None]
    warn: Callable[[str], None]

    async def run(self, items: Iterator[T], work: Callable[[T], Awaitable[Unfinished | None]], tally: Tally) -> None:
        async def worker() -> None:
            for item in items:
                unfinished = await work(item)
                if unfinished is None:
                    tally.written += 1
                elif unfinished.cause in FATAL_CAUSES:
                    raise CLBenchError(f"{unfinished.detail} Finished rows are kept, and the next run resumes.")
                else:
                    tally.unfinished += 1
                    self.warn(f"{unfinished.name}: {unfinished.detail}")
                self.progress(tally.kept + tally.written + tally.unfinished, tally.total)

        self.progress(tally.kept, tally.total)
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(self.count, tally.total - tally.kept)):
                    group.create_task(worker())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


def still_to_do(keys: Iterable[Hashable], finished: Iterable[Hashable]) -> list[bool]:
    """One finished row settles one wanted row, so that twins are each done once."""
    left = Counter(finished)
    pending = []
    for key in keys:
        pending.append(left[key] <= 0)
        left[key] -= 1
    return pending
