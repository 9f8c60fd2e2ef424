from pathlib import Path

import pytest

from tests.support.cli import clbench
from tests.support.model_server import error, verdict
from tests.support.results import edit_json, only_system, warnings_of
from tests.support.rows import SAMPLE, read_jsonl, tree
from tests.support.scripted_benchmark import ScriptedBenchmark

pytestmark = pytest.mark.usefixtures("stored")


def test_only_unscored_trials_are_judged_by_the_jobs_judge_and_harbors_files_stay(model, monkeypatch):
    monkeypatch.setenv("JUDGE_MODEL", "not-the-jobs")
    monkeypatch.setenv("JUDGE_MODE", "per-rubric")
    model.script = ScriptedBenchmark(SAMPLE)
    before = tree("jobs/oracle")
    assert "Judge: scripted-judge (strict, medium effort" in clbench("grade", "--input", "jobs/oracle").stdout
    clbench("grade", "--input", "jobs/oracle")
    assert [(r.body["model"], r.body["reasoning_effort"]) for r in model.requests] == [("scripted-judge", "medium")] * 2
    assert tree("jobs/oracle").items() >= before.items()

    system = only_system("jobs/oracle")
    assert (system["solved"], system["scored"], system["left_out"]) == (4, 6, 2)
    assert "2 trial(s) were graded late" in warnings_of("jobs/oracle")
    clbench("export", "jobs/oracle", "--output", "out.jsonl")
    assert len(read_jsonl("out_attempt-2.jsonl")) == 3


def test_trial_that_stays_unscored_fails_the_command_and_is_tried_next_time(model):
    model.reply_with(error(400), error(400), verdict(0))
    clbench("grade", "--input", "jobs/oracle", "--workers", 1, code=1)
    assert "1 of 1 done" in clbench("grade", "--input", "jobs/oracle").stdout
    assert only_system("jobs/oracle")["failed"] == 4


def test_zero_that_stood_for_a_judge_failure_is_replaced(model):
    model.reply_with(verdict(1))
    clbench("grade", "--input", "jobs/zeroed")
    assert (only_system("jobs/zeroed")["solved"], len(model.requests)) == (2, 1)


def test_jobs_own_prompt_is_used_and_a_flag_can_change_the_judge_aloud(model):
    (record,) = Path("jobs/zeroed").glob("*task-2*/verifier/verdict.json")
    edit_json(record, lambda content: content["judge"].update(mode="custom", custom_prompt="Mine: {answer} {rubrics}"))
    model.reply_with(verdict(1))
    assert (
        "these verdicts come from newer" in clbench("grade", "--input", "jobs/zeroed", "--judge-model", "newer").stderr
    )
    assert model.requests[0].prompt.startswith("Mine: The conversation's digest")
    assert "Judges are mixed" in warnings_of("jobs/zeroed")


def test_key_goes_neither_to_the_jobs_address_nor_silently_to_another(monkeypatch):
    # With no key set, no call could leave even if the check were broken.
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "Give the address with --base-url" in clbench("grade", "--input", "jobs/oracle", code=1).stderr


def test_job_with_nothing_to_judge_makes_no_call(model):
    clbench("grade", "--input", "jobs/faulty")
    assert not model.requests
    assert "Leave out --output" in clbench("grade", "--input", "jobs/faulty", "--output", "x", code=1).stderr
