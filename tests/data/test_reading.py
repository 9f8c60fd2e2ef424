import json
from pathlib import Path

import pytest

from clbench import CLBenchError
from clbench.data.dataset import Dataset
from clbench.data.files import MAX_LINE_BYTES
from clbench.data.sources import resolve_source
from tests.support.cli import clbench
from tests.support.rows import AWKWARD, make_row, make_rows, read_jsonl, write_jsonl
from tests.support.saved import AS_PEOPLE_SAVE

ROWS = [make_row(0, AWKWARD), make_row(1)]


def read_back(content, code=0):
    Path("in.jsonl").write_bytes(content)
    result = clbench("rows", "--dataset", "in.jsonl", "--output", "out.jsonl", code=code)
    return result.stderr if code else read_jsonl("out.jsonl")


@pytest.mark.parametrize("save", AS_PEOPLE_SAVE)
def test_file_as_people_save_it_gives_the_same_rows(save):
    assert read_back(save(write_jsonl("clean.jsonl", ROWS).read_bytes())) == ROWS


def test_rubrics_may_be_objects_and_a_line_several_megabytes():
    row = make_row(0, "x" * 5_000_000)
    as_objects = {**row, "rubrics": [{"rubric_criteria": text} for text in row["rubrics"]]}
    assert read_back(json.dumps(as_objects).encode()) == [row]


BAD_LINES = {
    "broken JSON": '{"messages": [',
    '"messages" is missing': json.dumps({"rubrics": ["a"]}),
    '"messages" is empty': json.dumps({**make_row(), "messages": []}),
    '"rubrics" is empty': json.dumps({**make_row(), "rubrics": []}),
    '"rubrics" is not a list': json.dumps({**make_row(), "rubrics": "a"}),
    '"rubrics" are all blank': json.dumps(make_row(rubrics=[" "])),
    "rubric 2 has no text": json.dumps(make_row(rubrics=["a", {"name": "b"}])),
    "message 1 has the unknown role '../x'": json.dumps({**make_row(), "messages": [{"role": "../x", "content": ""}]}),
    "message 1 has no text": json.dumps({**make_row(), "messages": [{"role": "user", "content": None}]}),
    '"metadata" is not an object': json.dumps({**make_row(), "metadata": "x"}),
    "the text holds half a character": json.dumps(make_row(0, "\ud800")),
    "this is not a JSON object": "7",
    "the JSON is nested more than 64": '{"a":' * 70 + "1" + "}" * 70,
    "the JSON is nested more": '{"a":' + "[" * 1_000_000,
}


@pytest.mark.parametrize("problem", BAD_LINES)
def test_bad_row_names_file_and_line_and_nothing_is_written(problem):
    Path("in.jsonl").write_text(f"{json.dumps(make_row())}\n\n{BAD_LINES[problem]}\n")
    assert f"in.jsonl, line 3: {problem}" in clbench("--dataset", "in.jsonl", "--limit", 1, code=1).stderr
    assert not Path("datasets").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(ROWS).encode(), "JSON array"),
        (json.dumps(ROWS, indent=2).encode(), "JSON array"),
        (json.dumps(ROWS[1]).encode("utf-16"), "UTF-16"),
        (json.dumps(ROWS[1]).encode("utf-16-le"), "in UTF-8"),
        (b"\n\n", "has no rows"),
    ],
    ids=["array", "indented array", "utf-16", "utf-16 without a BOM", "empty"],
)
def test_file_in_another_form_is_refused_with_the_cause(content, cause):
    assert cause in read_back(content, code=1)


def test_line_past_the_limit_is_refused():
    assert "line 1: the line is over 64 MiB" in read_back(b"x" * (MAX_LINE_BYTES + 1), code=1)


def test_file_that_changes_after_it_was_checked_is_not_read():
    dataset = Dataset(resolve_source(write_jsonl("in.jsonl", make_rows(2))))
    write_jsonl("in.jsonl", make_rows(3)[::-1])
    with pytest.raises(CLBenchError, match="changed while"):
        list(dataset.tasks(dataset.entries))


def test_rows_does_not_replace_a_file_unless_told_to():
    Path("out.jsonl").write_text("mine")
    assert "--overwrite" in clbench("rows", "--dataset", "sample", "--output", "out.jsonl", code=1).stderr
    assert Path("out.jsonl").read_text() == "mine"
    clbench("rows", "--dataset", "sample", "--output", "out.jsonl", "--overwrite", "--limit", 2)
    assert len(read_jsonl("out.jsonl")) == 2
