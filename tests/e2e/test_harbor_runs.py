"""Real rows (the sample where there are none) through the generator and real Harbor, each task building its image."""

import json
import re
from pathlib import Path

import pytest

from tests.support.cli import clbench
from tests.support.harbor import harbor, harbor_means, rewards, trials
from tests.support.model_server import KEY, completion
from tests.support.results import report
from tests.support.rows import REAL, REPO, SAMPLE, read_jsonl, tree, write_jsonl
from tests.support.scripted_benchmark import ScriptedBenchmark
from tests.support.tools import BASE_IMAGE, require_engine

ROWS = read_jsonl(REAL / "rows.jsonl") if REAL.is_dir() else [SAMPLE[index] for index in (0, 3, 5, 9)]
TASKS = "datasets/clbench"


@pytest.fixture(autouse=True)
def engine(model):
    require_engine()
    model.script = ScriptedBenchmark(ROWS, wrong=[1])


def generate(*arguments):
    clbench("--dataset", write_jsonl("in.jsonl", ROWS), "--base-image", BASE_IMAGE, *arguments)


def test_oracle_earns_1_and_0_on_a_folder(model):
    generate()
    job = harbor("run", "-p", TASKS, "-a", "oracle", name="folder")
    assert rewards(job) == [1, 0, 1, 1]
    sent = [request.body["messages"] for request in model.requests if "response_format" not in request.body]
    assert sorted(sent, key=str) == sorted((row["messages"] for row in ROWS), key=str)
    assert [report(job)["solve_rate"]] == list(harbor_means(job).values())
    assert not any(KEY.encode() in content for content in tree(job).values())


@pytest.mark.parametrize(
    "how",
    [
        ["-p", f"{TASKS}/clbench-task-3", "-a", "oracle"],
        ["-d", "clbench", "--registry-path", f"{TASKS}/registry.json", "-a", "oracle"],
        ["-c", REPO / "run_clbench.yaml"],
    ],
    ids=["one task", "registry", "job file"],
)
def test_each_other_way_to_name_the_tasks(how):
    generate("--task-ids", 3)
    assert rewards(harbor("run", *how, name="one")) == [1]


def test_model_driven_agent_reads_the_messages_and_earns_1(model):
    generate("--task-ids", 3)
    judge = model.script
    read = "cd /app/messages; for f in *; do r=${f#*_}; printf %s ${r%.md}; cat $f; done | sha256sum\n"

    def script(request):
        if request.body["model"] != "scripted-agent":
            return judge(request)
        seen = re.search(r"\b[0-9a-f]{64}\b", json.dumps(request.body["messages"]).replace("\\n", " "))
        keys = f"""echo '{{"output": "{seen[0]}"}}' > /app/result.json\n""" if seen else read
        step = {"analysis": "", "plan": "", "commands": [{"keystrokes": keys, "duration": 1}]}
        return completion(json.dumps({**step, "task_complete": bool(seen)}))

    model.script = script
    agent = ["-a", "terminus-2", "-m", "openai/scripted-agent", "--ak", f"api_base={model.url}"]
    job = harbor("run", "-p", TASKS, *agent, "--ak", "record_terminal_session=false", name="agent")
    assert rewards(job) == [1]
    assert Path(TASKS, "clbench-task-3/instruction.md").read_text().strip() in model.requests[0].prompt
    assert report(job)["systems"][0]["tokens"]["answers"]["trials"] == 1


def test_agent_that_writes_nothing_earns_0_and_keeps_it_after_a_regrade(model):
    generate("--task-ids", 0)
    job = harbor("run", "-p", TASKS, "-a", "nop", name="silent")
    regraded = harbor("job", "regrade", job, "-p", TASKS, name="regraded")
    assert rewards(job) == rewards(regraded) == list(harbor_means(regraded).values()) == [0]
    assert trials(regraded)[0][1]["exception_info"] is None and not model.requests
