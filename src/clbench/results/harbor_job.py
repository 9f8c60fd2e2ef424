"""Reads the files in a Harbor job folder, running or finished."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..data.errors import CLBenchError
from ..data.files import Row, read_lines
from ..generation.layout import RUBRICS_FILE
from ..runtime.answer import Answer, read_answer

# A file, because `harbor job resume` deletes every folder in a job that is not a finished trial.
LATE_VERDICTS = "clbench-verdicts.jsonl"
_NO_VERDICT_ERRORS = ("RewardFileNotFoundError", "VerifierTimeoutError")


class Ancestry(NamedTuple):
    """The ids from a regraded trial back to the one in which the agent ran, and when that one started."""

    ids: tuple[str, ...]
    started_at: str


@dataclass
class JobTrial:
    """`verdict` and `oracle` are empty where the trial has none."""

    folder: Path
    result: Row
    verdict: Row
    oracle: Row
    graded_late: bool

    @property
    def error_type(self) -> str:
        return str((self.result.get("exception_info") or {}).get("exception_type", ""))

    @property
    def reward(self) -> float | None:
        """The reward, if Harbor counts it. Harbor writes down its own decision, so we keep no copy of its table."""
        rewards = (self.result.get("verifier_result") or {}).get("rewards")
        if not rewards or not self.result.get("reward_valid", True):
            return None
        return float(next(iter(rewards.values())))

    @property
    def oracle_failure(self) -> str | None:
        if self.result["agent_info"]["name"] != "oracle":
            return None
        crashed = not self.oracle and (self.folder / "agent/exit-code.txt").exists()
        return "crashed" if crashed else self.oracle.get("failure")

    @property
    def awaits_verdict(self) -> bool:
        """True if a verdict is all that the trial lacks in order to count."""
        if self.verdict.get("outcome") != "unscored" or self.oracle_failure:
            return False
        error = self.result.get("exception_info")
        return not error or self.error_type in _NO_VERDICT_ERRORS or bool(error["policy"]["has_valid_reward"])

    @property
    def failed_before_regrade(self) -> bool:
        """Harbor copies the agent's error into a regraded trial, with the time at which it happened."""
        error = self.result.get("exception_info")
        copied = bool(error and error["occurred_at"] < self.result["started_at"])
        return len(self.ancestry.ids) > 1 and (copied or bool(self.oracle_failure))

    def answer(self) -> Answer:
        return read_answer(self.folder / "artifacts/app/result.json")

    def task_folder(self, tasks: Path | None = None) -> Path:
        recorded = Path(self.result["config"]["task"].get("path") or self.result["task_name"])
        if tasks:
            return tasks if tasks.name == recorded.name else tasks / recorded.name
        # The path is relative to where Harbor was started, which is usually above jobs/.
        beside_jobs = self.folder.parent / "../.." / recorded
        return beside_jobs if beside_jobs.is_dir() else recorded

    def task_spec(self, tasks: Path | None = None) -> Row:
        return _read_record(self.task_folder(tasks) / RUBRICS_FILE)

    @cached_property
    def ancestry(self) -> Ancestry:
        result, ids = self.result, [self.result["id"]]
        while (source := result["config"].get("source_trial")) and source["trial_id"] not in ids:
            ids.append(source["trial_id"])
            earlier = _read_json(Path(source["path"]) / "result.json") if source.get("path") else {}
            if earlier.get("id") != source["trial_id"]:
                break
            result = earlier
        return Ancestry(tuple(ids), result.get("started_at") or "")


@dataclass
class Job:
    path: Path
    trials: list[JobTrial]
    unfinished: int


def _read_json(path: Path) -> Row:
    """Empty for a file that is missing, or that a running job is still writing."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _read_record(path: Path) -> Row:
    """One of our own files. Without a format version it is another adapter's, and counts as absent."""
    record = _read_json(path)
    if record.get("format_version", 1) != 1:
        raise CLBenchError(f"{path} was written by a newer clbench. Upgrade to read it.")
    return record if "format_version" in record else {}


def read_job(path: Path) -> Job:
    if "datasets" not in _read_json(path / "config.json"):
        raise CLBenchError(f"{path} is not a Harbor job. Give one job's folder, such as jobs/2026-12-25__10-00-00.")
    late = {}
    if (path / LATE_VERDICTS).exists():
        records = (line.read(dict) for line in read_lines(path / LATE_VERDICTS) if not line.is_half_written())
        late = {record["trial_id"]: record for record in records}
    folders = sorted(folder for folder in path.iterdir() if (folder / "config.json").exists())
    trials = []
    for folder in folders:
        if result := _read_json(folder / "result.json"):
            # An agent can write to these folders too. The verifier clears its own, if it starts.
            verdict = _read_record(folder / "verifier/verdict.json") if result.get("verifier") else {}
            oracle = _read_record(folder / "agent/oracle.json") if result["agent_info"]["name"] == "oracle" else {}
            trials.append(JobTrial(folder, result, late.get(result["id"], verdict), oracle, result["id"] in late))
    planned = max(len(folders), _read_json(path / "result.json").get("n_total_trials", 0))
    return Job(path, trials, planned - len(trials))
