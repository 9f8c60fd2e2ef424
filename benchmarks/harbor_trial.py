"""A Harbor trial that builds its image, against one with --image. Needs the engine of .ci/env.sh."""

import contextlib
import tempfile
from datetime import datetime
from statistics import median

from tests.support.cli import CLBENCH, run
from tests.support.harbor import harbor, rewards, trials
from tests.support.model_server import ModelServer
from tests.support.rows import SAMPLE
from tests.support.scripted_benchmark import ScriptedBenchmark
from tests.support.tools import BASE_IMAGE

IMAGE = "localhost/context-tasks:benchmark"
TASKS = 5


def seconds_a_trial(name, env, *options):
    run(CLBENCH, "--dataset", "sample", "--limit", TASKS, "--output-dir", name, *options)
    job = harbor("run", "-p", name, "-a", "oracle", "-n", 1, name=name, env=env)
    assert rewards(job) == [1] * TASKS
    ends = [[datetime.fromisoformat(result[key]) for key in ("started_at", "finished_at")] for _, result in trials(job)]
    return median((finish - start).total_seconds() for start, finish in ends)


def uncached_base():
    """The base image with a label of its own, so that no layer built on it is cached."""
    tag = "localhost/python-base:benchmark"
    dockerfile = f"FROM {BASE_IMAGE}\nLABEL made={datetime.now().timestamp()}\n"
    run("docker", "build", "-q", "-t", tag, "-", input=dockerfile)
    return tag


with (
    tempfile.TemporaryDirectory() as scratch,
    contextlib.chdir(scratch),
    ModelServer(ScriptedBenchmark(SAMPLE)) as server,
):
    base = uncached_base()
    cold = seconds_a_trial("cold", server.env, "--base-image", base)
    run(CLBENCH, "image", "--tag", IMAGE, "--base-image", base)
    warm = seconds_a_trial("warm", server.env, "--base-image", base)
    prebuilt = seconds_a_trial("prebuilt", server.env, "--image", IMAGE)
    run("docker", "rmi", IMAGE, base)
    print(f"Median of {TASKS} trials with --image: {prebuilt:.1f} s")
    print(f"Building, from an empty layer cache: {cold:.1f} s, {cold / prebuilt:.2f}x")
    print(f"Building, with the shared layers cached: {warm:.1f} s, {warm / prebuilt:.2f}x")
