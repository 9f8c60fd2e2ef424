"""Turns a Harbor job's trials into runs: which count, for which system, in which attempt."""

import hashlib
import json
import re
import shlex
from collections import Counter
from pathlib import Path

from ..data.files import Row
from ..data.official import comparable_judge
from ..data.task import TaskInfo
from ..generation.reading import recorded_info
from .harbor_job import Job, JobTrial
from .model import ZEROED, Outcome, Results, Run, System, Trial, effort_label, outcome_of

_PRIVATE_KWARG = re.compile(r"key|secret|token(?!s)|password|auth|url|api_base", re.IGNORECASE)


def job_results(job: Job, tasks: Path | None = None) -> Results:
    oracle_models = {(t.oracle["model"], t.oracle["effort"]) for t in job.trials if t.oracle.get("model")}
    only_oracle = oracle_models.pop() if len(oracle_models) == 1 else ("", None)
    judged = {trial.result["task_name"]: trial.verdict["task"] for trial in job.trials if trial.verdict}
    attempts: Counter[tuple[System, str]] = Counter()
    runs: dict[tuple[System, int], Run] = {}
    for raw in sorted(job.trials, key=lambda raw: raw.ancestry.started_at):
        system, name = _system(raw, only_oracle), raw.result["task_name"]
        attempts[system, name] += 1
        attempt = attempts[system, name]
        run = runs.setdefault((system, attempt), Run(job.path, system, [], attempt))
        task = raw.verdict.get("task") or judged.get(name) or raw.task_spec(tasks).get("task", {})
        run.trials.append(_trial(raw, task))
        if raw.verdict:
            run.agent_version = raw.result["agent_info"]["version"]
    return Results([runs[key] for key in sorted(runs)], _warnings(job, list(runs.values())))


def _system(raw: JobTrial, only_oracle: tuple[str, str | None]) -> System:
    agent, config = raw.result["agent_info"]["name"], raw.result["config"]["agent"]
    if agent == "oracle":
        # Harbor's -m does not choose the oracle's model, so only the oracle's own record is believed.
        model, effort = (raw.oracle["model"], raw.oracle["effort"]) if raw.oracle.get("model") else only_oracle
        return System(agent, model, effort_label(effort))
    return System(agent, config.get("model_name") or "", _describe_kwargs(config.get("kwargs", {})))


def _describe_kwargs(kwargs: Row) -> str:
    """This label gets published, so keys and addresses are left out, and nested settings only hashed."""
    parts = []
    for name, value in sorted(kwargs.items()):
        if not _PRIVATE_KWARG.search(name):
            text = json.dumps(value, sort_keys=True)
            nested = isinstance(value, dict | list)
            parts.append(f"{name}={hashlib.sha256(text.encode()).hexdigest()[:6] if nested else text}")
    return ", ".join(parts)


def _standing(raw: JobTrial) -> tuple[Outcome, str]:
    reason = raw.verdict.get("reason", "")
    if raw.oracle_failure:
        return "left_out", f"oracle failed: {raw.oracle_failure}"
    if raw.graded_late:
        return outcome_of(raw.verdict["outcome"] == "solved", reason), reason
    if raw.reward is not None:
        return outcome_of(raw.reward, reason), ZEROED if raw.awaits_verdict else reason
    if raw.awaits_verdict:
        return "left_out", f"unscored: {reason}"
    return "left_out", f"left out by Harbor: {raw.error_type}" if raw.error_type else "not verified"


def _retry_command(raw: JobTrial) -> str:
    job = shlex.quote(str(raw.folder.parent))
    if raw.awaits_verdict:
        return f"clbench grade --input {job}"
    if raw.failed_before_regrade:
        return "in the job that this one was regraded from; resuming a regrade never runs the agent"
    if raw.error_type:
        return f"harbor job resume -p {job} -f {shlex.quote(raw.error_type)}"
    if raw.oracle_failure:
        # Harbor saw no error in these, so resuming reruns them only once they are gone.
        return f'for f in {job}/*/agent/exit-code.txt; do rm -r "${{f%/agent/*}}"; done; harbor job resume -p {job}'
    return f"harbor job regrade {job} -p {shlex.quote(str(raw.task_folder().parent))}"


def _trial(raw: JobTrial, task: Row) -> Trial:
    outcome, reason = _standing(raw)
    name, verdict = raw.result["task_name"].rpartition("/")[2], raw.verdict
    used = raw.result.get("agent_result") or {}
    usage = {kind: used[f"n_{kind}"] for kind in ("input_tokens", "output_tokens") if used.get(f"n_{kind}")}
    return Trial(
        info=recorded_info(task) if task else TaskInfo(name),
        name=name,
        outcome=outcome,
        reason=reason,
        lineage=raw.ancestry.ids,
        graded_at=raw.result.get("finished_at") or "",
        retry=_retry_command(raw) if outcome == "left_out" or reason == ZEROED else "",
        dataset=task.get("dataset", ""),
        source_sha256=task.get("source_sha256", ""),
        judge=comparable_judge(verdict.get("judge")),
        statuses=verdict.get("statuses", ()),
        rubrics=[result["rubric"] for result in verdict.get("rubrics", ())],
        rationale=verdict.get("rationale") or verdict.get("detail", ""),
        answer_usage=raw.oracle.get("usage") or usage,
        judge_usage=verdict.get("usage", {}),
        read_answer=lambda: raw.answer().text,
    )


def _warnings(job: Job, runs: list[Run]) -> list[str]:
    trials = [trial for run in runs for trial in run.trials]
    counts = {
        f"of {job.unfinished + len(trials):,} trials have not finished, and are in no figure": job.unfinished,
        "trial(s) were graded late, so Harbor's own mean differs": sum(t.graded_late for t in job.trials),
        "zero(s) are judge failures, counted under JUDGE_ON_ERROR=zero. `clbench grade --input` judges them": sum(
            trial.reason == ZEROED for trial in trials
        ),
        "trial(s) have no clbench verdict or task folder, so their category and context are unknown": sum(
            not trial.info.content_hash for trial in trials
        ),
    }
    return [f"{job.path}: {count:,} {text}." for text, count in counts.items() if count]
