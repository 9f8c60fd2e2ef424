import pytest

from tests.support.cli import clbench
from tests.support.model_server import KEY, careful, error, verdict


@pytest.fixture(autouse=True)
def no_tools(monkeypatch):
    monkeypatch.setenv("PATH", "")


def test_each_part_gets_a_line_and_missing_tools_do_not_fail(model):
    model.script = careful
    lines = clbench("doctor").stdout.splitlines()
    expected = ["ok judge", "ok judge", "warn judge", "ok oracle", "warn harbor", "warn engine"]
    assert [" ".join(line.split()[:2]) for line in lines] == expected
    assert "2027-01-14" in lines[2] and "uv tool install harbor" in lines[4]


@pytest.mark.parametrize(("score", "mistake"), [(1, "the wrong answer 1"), (0, "the right answer 0")])
def test_judge_that_gets_either_answer_wrong_fails(model, score, mistake):
    model.reply_with(verdict(score))
    assert f"{mistake}. Set a stronger JUDGE_MODEL" in clbench("doctor", code=1).stdout


def test_bad_key_fails_and_names_the_setting(model):
    model.reply_with(error(401, f"Incorrect key {KEY}"))
    output = clbench("doctor", code=1).stdout
    assert "Check OPENAI_API_KEY" in output and KEY not in output


def test_bad_setting_fails_and_the_other_parts_are_still_checked(model, monkeypatch):
    monkeypatch.setenv("JUDGE_MODE", "lenient")
    model.script = careful
    output = clbench("doctor", code=1).stdout
    assert "JUDGE_MODE is 'lenient'" in output and "ok   oracle" in output


def test_broken_oracle_is_reported_without_failing(model):
    model.script = lambda request: careful(request) if request.body["model"] == "mine" else error(404)
    assert "Change ORACLE_MODEL" in clbench("doctor", "--judge-model", "mine").stdout
