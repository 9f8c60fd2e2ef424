"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..data.dataset import Dataset, Entry, open_dataset
from ..data.selection import Selection, parse_indices, read_indices
from ..runtime.settings import Setting
from .output import warn

_TASKS = "Which tasks"
DATASET_HELP = "life, sample, a JSONL or Parquet file, or a Hub id. Default: tencent/CL-bench."
LIMIT_HELP = "Only the first N of the selected tasks."

DatasetName = Annotated[str | None, Option("--dataset", help=DATASET_HELP, rich_help_panel=_TASKS)]
DatasetOrInput = Annotated[str | None, Option("--dataset", "--input", help=DATASET_HELP, rich_help_panel=_TASKS)]
Revision = Annotated[str | None, Option(help="A Hub revision other than the pinned one.", rich_help_panel=_TASKS)]
Split = Annotated[str, Option(help="full, or parity for the fixed 50 tasks.", rich_help_panel=_TASKS)]
Categories = Annotated[
    list[str] | None,
    Option("--category", help="A category or sub-category, in any case. Repeatable.", rich_help_panel=_TASKS),
]
TaskIds = Annotated[
    list[str] | None, Option(help="Row indices from 0, as in: --task-ids 0 1 2", rich_help_panel=_TASKS)
]
TaskIdsFile = Annotated[Path | None, Option(help="A file of row indices.", rich_help_panel=_TASKS)]
Limit = Annotated[int | None, Option("--limit", help=LIMIT_HELP, rich_help_panel=_TASKS)]
LimitOrMaxSamples = Annotated[int | None, Option("--limit", "--max-samples", help=LIMIT_HELP, rich_help_panel=_TASKS)]

BaseImage = Annotated[str | None, Option(help="An image with Python 3.11 or later, pip and bash, to build on.")]
JudgeModel = Annotated[str | None, Option(help="The judge's model, in place of JUDGE_MODEL.")]
JudgeMode = Annotated[str | None, Option(help="tolerant, strict or per-rubric, in place of JUDGE_MODE.")]
JudgePrompt = Annotated[Path | None, Option(help="Your own one-call judge prompt, with {rubrics} and {answer}.")]
BaseUrl = Annotated[str | None, Option(help="The address of an OpenAI-compatible API.")]
ApiKey = Annotated[str | None, Option(help="Its key. OPENAI_API_KEY keeps it out of your shell history.")]
ReasoningEffort = Annotated[str | None, Option(help="Sent as reasoning_effort, such as low or high.")]
Workers = Annotated[int, Option(min=1, help="The most calls in flight.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace a file that is there.")]
TasksDir = Annotated[Path | None, Option("--tasks", help="The job's task folders, if they have moved.")]


def requested_indices(task_ids: list[str] | None, task_ids_file: Path | None) -> list[int] | None:
    if not task_ids and task_ids_file is None:
        return None
    return parse_indices(task_ids or []) + (read_indices(task_ids_file) if task_ids_file else [])


def select_tasks(
    name: str | None,
    revision: str | None,
    split: str,
    categories: list[str] | None,
    task_ids: list[str] | None,
    task_ids_file: Path | None,
    limit: int | None,
) -> tuple[Dataset, list[Entry]]:
    selection = Selection(split, categories or (), requested_indices(task_ids, task_ids_file), limit)
    dataset = open_dataset(name, revision, warn)
    return dataset, selection.apply(dataset.entries)


def endpoint_flags(base_url: str | None, api_key: str | None, effort: str | None) -> dict[str, Setting]:
    return {
        "BASE_URL": Setting("--base-url", base_url),
        "API_KEY": Setting("--api-key", api_key),
        "REASONING_EFFORT": Setting("--reasoning-effort", effort),
    }


def judge_flags(model: str | None, mode: str | None) -> dict[str, Setting]:
    return {"MODEL": Setting("--judge-model", model), "MODE": Setting("--judge-mode", mode)}
