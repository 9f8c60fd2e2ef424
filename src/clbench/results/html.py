"""A summary and its trials as one self-contained page."""

import base64
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2

from ..data.files import Row
from ..runtime.reply import status_word
from ..runtime.text import without_surrogates
from . import wording
from .model import Run, Trial

_PAGE = Path(__file__).parent / "page"


def _task(trial: Trial, run_label: str) -> Row:
    return {
        "name": trial.name,
        "id": trial.info.task_id,
        "run": run_label,
        "category": trial.info.category,
        "subCategory": trial.info.sub_category,
        "outcome": trial.outcome,
        "reason": trial.reason,
        "answer": trial.read_answer(),
        "rubrics": trial.rubrics,
        "statuses": [status_word(status) for status in trial.statuses],
        "rationale": trial.rationale,
    }


def render_page(summary: Row, runs: Sequence[Run]) -> str:
    tasks = [
        _task(trial, f"{run.system}, {run.path}, attempt {run.attempt}")
        for run in runs
        # By length first, so that task-10 follows task-9.
        for trial in sorted(run.trials, key=lambda trial: (len(trial.name), trial.name))
    ]
    script, style, template = (
        (_PAGE / name).read_text(encoding="utf-8") for name in ("report.js", "report.css", "report.html")
    )
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True).render(
        summary=summary,
        wording=wording,
        categories=sorted({task["category"] for task in tasks}),
        # With no "<" in it, no text can end the element that holds it.
        tasks_json=json.dumps(tasks, ensure_ascii=False).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )
    return without_surrogates(page)
