"""Rows to test with."""

import json
from pathlib import Path

import pytest

from clbench.data.sources import SAMPLE_PATH

REPO = Path(__file__).parents[2]
REAL = REPO.parent / "shared" / "real"
needs_real_data = pytest.mark.skipif(not REAL.is_dir(), reason="no real CL-bench data in ../shared/real")

AWKWARD = "{{ x }} {% y %} $(id) `id` ${HOME} \"q\" 'q' ''' \\n ../.. \u2028\u2029\x0c\x00\x1b[2J\r\né字 {answer}\n"


def write_parquet(path, rows):
    import pyarrow
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    return Path(path)


def read_jsonl(path):
    with open(path, "rb") as file:
        return [json.loads(line) for line in file]


def write_jsonl(path, rows):
    Path(path).write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
    return Path(path)


def make_row(number=0, text=None, rubrics=None, **metadata):
    return {
        "messages": [
            {"role": "system", "content": "Follow the rulebook."},
            {"role": "user", "content": f"Question {number}?" if text is None else text},
        ],
        "rubrics": rubrics or [f"Names item {number}.", f"Is brief about item {number}."],
        "metadata": {
            "task_id": f"id-{number}",
            "context_id": f"context-{number // 2}",
            "context_category": "Rules",
            "sub_category": "Games",
            **metadata,
        },
    }


def make_rows(count, **metadata):
    return [make_row(number, **metadata) for number in range(count)]


def rows_sharing_contexts(count):
    """Each four open with the same 20 KB."""
    return [
        make_row(n, f"Rule {n // 4:03}. " * 2000 + f"Question {n}?", context_id=f"context-{n // 4}")
        for n in range(count)
    ]


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


SAMPLE = read_jsonl(SAMPLE_PATH)
