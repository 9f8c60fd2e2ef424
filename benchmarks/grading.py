"""`grade` on 1,899 rows with 64 workers, against a scripted judge that takes 1 s."""

import time

from tests.support.model_server import ModelServer, verdict
from tests.support.synthetic import synthetic_rows

from .measure import CLBENCH, measure, on_ram_disk, write_rows

WORKERS = 64
REPLY = verdict(0, ["yes"] * 16 + ["no"], "A reason. " * 200)

with on_ram_disk(), ModelServer(lambda request: time.sleep(1) or REPLY) as judge:
    write_rows("answers.jsonl", ({**row, "model_output": "An answer. " * 400} for row in synthetic_rows()))
    cost = measure(CLBENCH, "grade", "--input", "answers.jsonl", "--workers", WORKERS, env=judge.env)
    ideal = len(judge.requests) / WORKERS
    print(
        f"{len(judge.requests):,} calls in {cost.seconds:.1f} s, {cost.megabytes:.0f} MB; ideal {ideal:.1f} s; "
        f"{ideal / cost.seconds:.1%} of the ideal rate"
    )
