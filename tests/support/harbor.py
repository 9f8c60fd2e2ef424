"""Runs real Harbor against loopback servers."""

import json
from pathlib import Path

from .cli import run

QUIET = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
HARBOR_ENV = {**QUIET, "PYTHONPATH": str(Path(__file__).with_name("harbor_plugins"))}


def harbor(*arguments, name, env=None):
    """Runs a job, and returns its folder."""
    on_loopback = ["-e", "host_network:HostNetwork"]
    run("harbor", *arguments, *on_loopback, "--job-name", name, "-y", env={**HARBOR_ENV, **(env or {})})
    return Path("jobs") / name


def trials(job):
    """(folder, result), by task and then by start."""
    found = [(path.parent, json.loads(path.read_bytes())) for path in job.glob("*/result.json")]
    return sorted(found, key=lambda pair: (pair[1]["task_name"], pair[1]["started_at"]))


def rewards(job):
    """Each trial's reward, or the name of its exception if it has none."""
    return [
        result["verifier_result"]["rewards"]["reward"]
        if result["verifier_result"]
        else result["exception_info"]["exception_type"]
        for _, result in trials(job)
    ]


def harbor_means(job):
    evals = json.loads((job / "result.json").read_bytes())["stats"]["evals"]
    return {name: stats["metrics"][0]["mean"] for name, stats in evals.items() if stats["metrics"]}
