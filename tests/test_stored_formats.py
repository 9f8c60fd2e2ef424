"""What an earlier release stored still opens. Jobs are covered in tests/results and tests/direct."""

import hashlib
from pathlib import Path

import pytest

from clbench.data.task import hash_content
from tests.support.cli import SCRIPT_PATH, clbench, run
from tests.support.model_server import verdict
from tests.support.results import only_system
from tests.support.rows import read_jsonl, write_jsonl

pytestmark = pytest.mark.usefixtures("stored")


@pytest.mark.parametrize(
    ("path", "solved", "scored"),
    [("outputs/answers_graded.jsonl", 3, 4), ("outputs/exported.jsonl", 2, 3), ("jobs/graded-late", 2, 3)],
)
def test_results_report_the_same_figures(path, solved, scored):
    system = only_system(path)
    assert (system["solved"], system["scored"], system["left_out"]) == (solved, scored, 0)
    assert "scripted-model" in system["system"] and "scripted-judge" in system["judges"][0]


def test_answer_and_graded_files_resume_without_a_call(model):
    source = write_jsonl("in.jsonl", read_jsonl("outputs/answers.jsonl"))
    clbench("infer", "--input", source, "--model", "scripted-model", "--output", "outputs/answers.jsonl")
    clbench(
        "grade", "--input", "outputs/answers.jsonl", "--judge-model", "scripted-judge", "--reasoning-effort", "medium"
    )
    assert not model.requests


def test_task_still_grades_and_its_folder_is_known_as_ours(model):
    model.reply_with(verdict(1))
    Path("root/app").mkdir(parents=True)
    Path("root/app/result.json").write_text('{"output": "23"}')
    run("datasets/clbench-sample/clbench-sample-task-0/tests/test.sh", "root", env={"PATH": SCRIPT_PATH})
    assert Path("root/logs/verifier/reward.txt").read_text() == "1\n"
    assert "Removed 4" in clbench("--dataset", "sample", "--overwrite").stdout


def test_content_hash_is_the_documented_one():
    expected = hashlib.sha256("user 2\nérubric 1\nr".encode()).hexdigest()
    assert hash_content([{"role": "user", "content": "é"}], ["r"]) == expected
