"""Real codex and real terminus-2 under real Harbor, against a scripted model. Its scores say nothing about a model."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support.cli import clbench, run
from tests.support.harbor import HARBOR_ENV, harbor, rewards, trials
from tests.support.results import only_system, warnings_of
from tests.support.rows import AWKWARD, REPO, make_row, read_jsonl, write_jsonl
from tests.support.scripted_agents import AGENT_MODEL, READ_AND_ANSWER, ScriptedAgentModel, on_loopback, text_sent
from tests.support.scripted_benchmark import ScriptedBenchmark

both_agents = pytest.mark.parametrize("agent", ["codex", "terminus-2"])


def row_of(number, kilobytes):
    lines = (
        f"Rule {n:05} of book {number}: a valve that reads {n * 7919 % 1000:03} isn't shut.\n"
        for n in range(kilobytes * 18)
    )
    return make_row(number, AWKWARD.replace("\0", "") + "".join(lines))


def run_agent(agent, model, image, rows, *options):
    """codex runs by the README's own command."""
    clbench("--dataset", write_jsonl("in.jsonl", rows), "--image", image, *options)
    (recommended,) = re.findall(r"^harbor (run .*-a codex[^#\n]*)", (REPO / "README.md").read_text(), re.M)
    terminus = f"run -p datasets/clbench -a terminus-2 -m openai/{AGENT_MODEL}"
    arguments, env = on_loopback(agent, model)
    return harbor(*shlex.split(recommended if agent == "codex" else terminus), *arguments, name="job", env=env)


@both_agents
def test_inline_row_arrives_whole_and_a_longer_one_is_still_graded(model, image, agent):
    rows = [row_of(0, 110), row_of(1, 160)]
    assert [len(row["messages"][1]["content"]) // 10_000 for row in rows] == [11, 16]
    model.script = ScriptedAgentModel(ScriptedBenchmark(rows))
    job = run_agent(agent, model, image, rows, "--inline")
    assert rewards(job) == [1, 1]
    first_call = next(sent for sent in map(text_sent, model.requests) if "of book 0" in sent)
    # Harbor reads an instruction in text mode.
    assert all(message["content"].replace("\r\n", "\n") in first_call for message in rows[0]["messages"])
    assert not any("web_search" in str(request.body.get("tools")) for request in model.requests)

    system = only_system(job)
    seen = {task["task_id"]: task["context_seen_at_most"] for task in system["tasks"]}
    assert seen == {"id-0": 1, "id-1": pytest.approx(0, abs=0.01)}
    assert (system["instruction"], system["left_on_files"]) == ("inline", 1) and "web search" not in warnings_of(job)
    recorded = [result["agent_result"]["cost_usd"] for _, result in trials(job)]
    assert system["cost_usd"]["answers"] == pytest.approx(sum(recorded)) and all(recorded)


@both_agents
def test_read_that_the_agents_tool_cut_is_flagged(model, image, agent):
    rows = [row_of(0, 160)]
    model.script = ScriptedAgentModel(ScriptedBenchmark(rows), READ_AND_ANSWER)
    job = run_agent(agent, model, image, rows)
    received = {
        line for request in model.requests for line in re.findall(r"Rule \d+ .{45,50}shut\.", text_sent(request))
    }
    assert len(received) / (160 * 18) - 0.001 <= only_system(job)["context_seen_at_most"] < 0.5
    assert "saw less than 90% of the context" in warnings_of(job)
    assert ("but not in its trajectory" in warnings_of(job)) == (agent == "codex")


@both_agents
def test_outage_is_left_out_and_recovered_through_retry(model, image, agent):
    rows = [row_of(0, 1), row_of(1, 1)]
    model.script = ScriptedAgentModel(
        ScriptedBenchmark(rows), outage=lambda request: "book 1" in text_sent(request) and 404
    )
    job = run_agent(agent, model, image, rows, "--inline")
    assert only_system(job).items() >= {"solved": 1, "scored": 1, "left_out": 1}.items()
    clbench("export", job, "--output", "out.jsonl")
    assert [row["idx"] for row in read_jsonl("out.jsonl")] == ["id-0"]

    model.script = ScriptedAgentModel(ScriptedBenchmark(rows))
    model.requests.clear()
    resume = clbench("retry", job).stdout.splitlines()[-1]
    run("bash", "-c", resume, env={**HARBOR_ENV, **on_loopback(agent, model)[1]}, input="y\n")
    assert only_system(job).items() >= {"solved": 2, "scored": 2, "left_out": 0}.items()
    assert not any("book 0" in text_sent(request) for request in model.requests)
    assert len(list(Path("jobs/job.set-aside").glob("*/result.json"))) == 1
