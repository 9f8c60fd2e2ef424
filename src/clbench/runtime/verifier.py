"""A Harbor verifier: the answer file in, the reward and the verdict's record out."""

import asyncio
import json
from collections.abc import Mapping
from pathlib import Path

from .answer import read_answer
from .failures import Cause
from .judge import grade_once
from .settings import SettingsError, read_judge_settings, zero_on_error
from .text import json_bytes
from .verdict import Verdict, summarize_record, verdict_for_fault, verdict_record


def verify(tests: Path, root: Path, env: Mapping[str, str]) -> tuple[bool, str]:
    """Grades the answer under `root`. Returns whether there is a verdict, and lines for the log."""
    logs = root / "logs/verifier"
    logs.mkdir(parents=True, exist_ok=True)
    spec = json.loads((tests / "rubrics.json").read_bytes())
    prompt_file = tests / "judge-prompt.md"
    custom_prompt = prompt_file.read_bytes().decode() if prompt_file.exists() else None
    answer = read_answer(root / "app/result.json")
    settings, reward_if_unscored = None, None

    def save(verdict: Verdict) -> str:
        record = verdict_record(verdict, spec["task"], spec["rubrics"], settings)
        (logs / "verdict.json").write_bytes(json_bytes(record, indent=2))
        return summarize_record(record)

    try:
        reward_if_unscored = 0 if zero_on_error(env) else None
        settings = read_judge_settings(env, custom_prompt=custom_prompt)
    except SettingsError as error:
        verdict = verdict_for_fault(answer) or Verdict("unscored", Cause.BAD_SETTING, str(error))
    else:
        # This one stays if Harbor's timeout ends the process, so the trial can still be graded later.
        save(Verdict("unscored", "interrupted", "The verifier stopped before the judge replied."))
        verdict = asyncio.run(grade_once(settings, spec["rubrics"], answer))

    summary = save(verdict)
    reward = reward_if_unscored if verdict.score is None else verdict.score
    if reward is not None:
        (logs / "reward.txt").write_text(f"{reward}\n")
    return verdict.score is not None, f"{summary}\nReward: {'none' if reward is None else reward}"
