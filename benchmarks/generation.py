"""Generating every task, against `cp -r` of the result, and at ten times the rows."""

import shutil
from statistics import median

from tests.support.synthetic import synthetic_rows

from .measure import CLBENCH, measure, on_ram_disk, write_rows


def generate_and_copy(source):
    generated = measure(CLBENCH, "--dataset", source, "--output-dir", "tasks")
    copied = measure("cp", "-r", "tasks", "copy")
    shutil.rmtree("tasks")
    shutil.rmtree("copy")
    return generated, copied


with on_ram_disk():
    costs = []
    for copies, rounds in ((1, 7), (10, 3)):
        source = write_rows("rows.jsonl", synthetic_rows(copies))
        pairs = [generate_and_copy(source) for _ in range(rounds)]
        seconds, copy_seconds = (median(pair[side].seconds for pair in pairs) for side in (0, 1))
        ratios = sorted(generated.seconds / copied.seconds for generated, copied in pairs)
        megabytes = max(generated.megabytes for generated, _ in pairs)
        costs.append((seconds, megabytes))
        print(
            f"{1899 * copies:,} tasks from {source.stat().st_size / 1e6:.0f} MB: {seconds:.2f} s, {megabytes:.0f} MB; "
            f"cp -r {copy_seconds:.2f} s; ratio {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f} in {rounds})"
        )
    print(f"Ten times the rows: {costs[1][0] / costs[0][0]:.1f}x the time, {costs[1][1] / costs[0][1]:.2f}x the memory")
