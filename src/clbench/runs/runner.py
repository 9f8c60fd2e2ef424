"""Takes a piece of work from its plan to its end, by direct calls or in batches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..data.errors import CLBenchError
from ..formats.journal import sole_writer
from .scheduler import carry_by_calls
from .spend import Budget, Meter
from .work import Books, Tally, Work


@dataclass(frozen=True)
class Runner:
    """`progress` gets a label, the rows settled and the rows in all."""

    workers: int
    batch: bool
    budget: Budget
    say: Callable[[str], None]
    warn: Callable[[str], None]
    progress: Callable[[str, int, int], None]

    async def run(self, work: Work) -> Tally:
        path = work.output.path
        with sole_writer(path):
            plan = work.plan()
            meter = Meter(self.budget, work.endpoint) if plan.jobs else None
            work.output.mend()
            books = Books(work, plan, self.warn, partial(self.progress, f"{work.label} {path.name}"))
            try:
                books.progress(plan.kept, books.tally.total)
                if meter and self.batch:
                    from .batches import carry_by_batch

                    await carry_by_batch(work, plan.jobs, books, meter, self.say)
                elif meter and books.pending.batches:
                    raise CLBenchError(
                        f"A batch for {path} is still open. Add --batch to collect it, and pay only once."
                    )
                elif meter:
                    await carry_by_calls(work, plan.jobs, books, meter, self.workers)
            finally:
                books.pending.tidy(has_output=path.exists())
        return books.tally
