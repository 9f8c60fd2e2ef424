"""Real agents against a scripted model: their set-up time, and how much of a context arrives.

Needs the engine of .ci/env.sh. Give JSONL files of tasks, or none for the sample.
"""

import contextlib
import sys
import tempfile
from datetime import datetime
from statistics import median

from clbench.analysis.context_share import share_shown
from tests.support.cli import CLBENCH, run
from tests.support.harbor import harbor, trials
from tests.support.model_server import ModelServer
from tests.support.results import only_system
from tests.support.rows import SAMPLE, read_jsonl
from tests.support.scripted_agents import (
    AGENT_MODEL,
    ANSWER,
    READ_AND_ANSWER,
    ScriptedAgentModel,
    on_loopback,
    text_sent,
)
from tests.support.scripted_benchmark import ScriptedBenchmark
from tests.support.tools import BASE_IMAGE

from .measure import write_rows

IMAGE = "localhost/context-tasks:agents"
AGENTS = {"codex": ["--ak", "version=0.118.0", "--ak", "web_search=disabled"], "terminus-2": []}
ROWS = [row for path in sys.argv[1:] for row in read_jsonl(path)] or SAMPLE[:4]


def run_job(agent, form, command):
    with ModelServer(ScriptedAgentModel(ScriptedBenchmark(ROWS), command)) as server:
        arguments, env = on_loopback(agent, server)
        chosen = ["-a", agent, "-m", f"openai/{AGENT_MODEL}", *AGENTS[agent], *arguments]
        job = harbor("run", "-p", form, *chosen, "-n", 1, name=f"{agent}-{form}", env=env)
    sent = list(map(text_sent, server.requests))
    whole = sum(any(all(message["content"] in text for message in row["messages"]) for text in sent) for row in ROWS)
    setups = [[datetime.fromisoformat(at) for at in result["agent_setup"].values()] for _, result in trials(job)]
    system = only_system(job)
    tasks = sorted(system["tasks"], key=lambda task: task["task"])
    reported = ", ".join(f"{task['context_seen_at_most']:.0%}" for task in tasks)
    received = ", ".join(f"{max(share_shown(row['messages'], text) for text in sent):.0%}" for row in ROWS)
    print(
        f"{agent}, {form}: {system['scored']} of {len(ROWS)} graded; {whole} arrived byte for byte; "
        f"received {received}; reported {reported}; "
        f"set-up {median((end - start).total_seconds() for start, end in setups):.1f} s"
    )


with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    run(
        CLBENCH,
        "image",
        "--tag",
        IMAGE,
        "--base-image",
        BASE_IMAGE,
        "--agent",
        "codex@0.118.0",
        "--agent",
        "terminus-2",
    )
    print("KB:", ", ".join(f"{sum(len(m['content'].encode()) for m in row['messages']) / 1000:.0f}" for row in ROWS))
    for form, flags, command in (("files", [], READ_AND_ANSWER), ("inline", ["--inline"], ANSWER)):
        run(CLBENCH, "--dataset", write_rows("rows.jsonl", ROWS), "--image", IMAGE, "--output-dir", form, *flags)
        for agent in AGENTS:
            run_job(agent, form, command)
