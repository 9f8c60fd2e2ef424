import hashlib
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.support.cli import clbench
from tests.support.rows import SAMPLE, make_row, make_rows, read_jsonl, write_jsonl
from tests.support.saved import AS_PEOPLE_SAVE
from tests.support.synthetic import synthetic_rows


def selected(*arguments):
    clbench("--dataset", "sample", "--output-dir", "out", *arguments)
    return sorted(int(path.name.rpartition("-")[2]) for path in Path("out").glob("clbench-*"))


def parity_of(rows):
    source = write_jsonl("in.jsonl", rows)
    clbench("rows", "--dataset", source, "--split", "parity", "--output", "parity.jsonl", "--overwrite")
    return sorted(read_jsonl("parity.jsonl"), key=str)


@pytest.mark.parametrize(
    ("arguments", "indices"),
    [
        (["--limit", 2], [0, 1]),
        (["--task-ids", 7, 0, 3, 3, "--overwrite"], [0, 3, 7]),
        (["--task-ids=4", 5, "--limit", 1], [4]),
        (["--task-ids", "1,2", "--task-ids", "clbench-sample-task-9"], [1, 2, 9]),
        (["--category", "FINANCE"], [7, 8, 9]),
        (["--category", "procedural task execution", "--category", "finance", "--limit", 3], [3, 4, 7]),
    ],
)
def test_tasks_keep_their_index_in_the_whole_dataset(arguments, indices):
    assert selected(*arguments) == indices
    question = Path(f"out/clbench-sample-task-{indices[-1]}/environment/messages/02_user.md")
    assert question.read_bytes() == SAMPLE[indices[-1]]["messages"][1]["content"].encode()


@pytest.mark.parametrize("save", AS_PEOPLE_SAVE)
def test_id_file_takes_commas_spaces_and_comments(save):
    Path("ids.txt").write_bytes(save(b"1, 2,\n5 8 # retry 9 later\n"))
    assert selected("--task-ids-file", "ids.txt", "--task-ids", 0) == [0, 1, 2, 5, 8]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task-ids", 1, 10], "no task 10. Valid indices are 0 to 9"),
        (["--task-ids", 1, -1], "no task -1. Valid indices are 0 to 9"),
        (["--task-ids", "one"], "'one' is not a task index"),
        (["--task-ids", ""], "--task-ids is empty"),
        (["--task-ids", 0, "--category", "finance"], "which has 7, 8, 9"),
        (["--category", "cooking"], "Finance; Game Mechanics"),
        (["--split", "dev"], "full, parity"),
        (["--limit", 0], "1 or more"),
        (["--task-ids-file", "empty.txt"], "holds no task index"),
        (["--task-ids-file", "missing.txt"], "missing.txt: No such file"),
    ],
)
def test_bad_selection_says_what_is_valid(arguments, message):
    Path("empty.txt").write_text("\n")
    assert message in clbench("--dataset", "sample", *arguments, code=1).stderr


def test_parity_subset_is_proportional_and_ignores_row_order():
    rows = list(synthetic_rows(text_scale=0))
    chosen = parity_of(rows)
    sizes, seats = (Counter(row["metadata"]["sub_category"] for row in group) for group in (rows, chosen))
    assert seats.total() == 50
    assert all(seats[name] >= 1 and abs(seats[name] - size * 50 / 1899) < 1 for name, size in sizes.items())
    random.Random(1).shuffle(rows)
    assert parity_of(rows) == chosen


def test_parity_subset_is_the_lowest_hashes_of_the_ids():
    by_hash = sorted((f"id-{n}" for n in range(200)), key=lambda text: hashlib.sha256(text.encode()).hexdigest())
    assert {row["metadata"]["task_id"] for row in parity_of(make_rows(200))} == set(by_hash[:50])


def test_parity_subset_ignores_row_order_where_ids_repeat_and_keeps_a_tiny_sub_category():
    rows = make_rows(300, task_id="same")
    rows[5]["metadata"]["sub_category"] = "Rare"
    chosen = parity_of(rows)
    assert len(chosen) == 50 and rows[5] in chosen
    assert parity_of(rows[::-1]) == chosen


def test_parity_split_has_its_own_folder():
    clbench("--dataset", write_jsonl("in.jsonl", make_rows(80)), "--split", "parity", "--overwrite")
    assert len(list(Path("datasets/clbench-parity").glob("clbench-task-*"))) == 50


def test_sample_is_seeded_and_keeps_each_category_in_proportion():
    write_jsonl("in.jsonl", [make_row(n, context_category="Rare" if n >= 80 else "Common") for n in range(100)])

    def sampled(*flags):
        clbench("rows", "--dataset", "in.jsonl", "--sample", 10, *flags, "--output", "out.jsonl", "--overwrite")
        return [row["metadata"] for row in read_jsonl("out.jsonl")]

    assert [task["context_category"] for task in sampled()] == ["Common"] * 8 + ["Rare"] * 2
    assert sampled() == sampled("--seed", 0) != sampled("--seed", 1)
    clbench("--dataset", "in.jsonl", "--sample", 10)
    assert {path.name.rpartition("-")[2] for path in Path("datasets/clbench").glob("*-task-*")} == {
        task["task_id"].removeprefix("id-") for task in sampled()
    }
    assert "only 100 tasks" in clbench("--dataset", "in.jsonl", "--sample", 101, code=1).stderr
