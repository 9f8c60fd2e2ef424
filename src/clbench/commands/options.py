"""Options that several commands share."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..data.dataset import Dataset, Entry, open_dataset
from ..data.files import read_judge_prompt
from ..data.selection import Selection, parse_indices, read_indices
from ..runtime.settings import Setting
from .output import warn

_tasks = partial(Option, rich_help_panel="Which tasks")
_provider = partial(Option, rich_help_panel="The endpoint")
_pace = partial(Option, rich_help_panel="Cost and pace")
judge_option = partial(Option, rich_help_panel="The judge")

_DATASET_HELP = "life, sample, a JSONL or Parquet file, or a Hub id. Default: tencent/CL-bench."
_LIMIT_HELP = "Only the first N of the selected tasks."

BaseImage = Annotated[str | None, Option(help="An image with Python 3.11 or later, pip and bash, to build on.")]
JudgeModel = Annotated[str | None, judge_option(help="The judge's model, in place of JUDGE_MODEL.")]
JudgePrompt = Annotated[Path | None, judge_option(help="Your own one-call judge prompt, with {rubrics} and {answer}.")]
MaxRetries = Annotated[int | None, judge_option(min=0, help="The most times to repeat a failed call to the judge.")]
RetryDelay = Annotated[float, Option(min=0, help="Seconds before an answer's first retry; it doubles.")]
Workers = Annotated[int, _pace(min=1, help="The most calls in flight.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace a file that is there.")]
TasksDir = Annotated[Path | None, Option("--tasks", help="The job's task folders, if they have moved.")]


def _setting(flag: str, value: object) -> Setting:
    return Setting(flag, None if value is None else str(value))


@dataclass(frozen=True)
class Tasks:
    dataset: Annotated[str | None, _tasks(help=_DATASET_HELP)] = None
    revision: Annotated[str | None, _tasks(help="A Hub revision other than the pinned one.")] = None
    split: Annotated[str, _tasks(help="full, or parity for the fixed 50 tasks.")] = "full"
    category: Annotated[list[str] | None, _tasks(help="A category or sub-category, in any case. Repeatable.")] = None
    task_ids: Annotated[list[str] | None, _tasks(help="Row indices from 0, as in: --task-ids 0 1 2")] = None
    task_ids_file: Annotated[Path | None, _tasks(help="A file of row indices.")] = None
    sample: Annotated[int | None, _tasks(help="N random tasks, with each category in its proportion.")] = None
    seed: Annotated[int, _tasks(help="Which random tasks --sample takes.")] = 0
    limit: Annotated[int | None, _tasks(help=_LIMIT_HELP)] = None

    def indices(self) -> list[int] | None:
        if not self.task_ids and self.task_ids_file is None:
            return None
        return parse_indices(self.task_ids or []) + (read_indices(self.task_ids_file) if self.task_ids_file else [])

    def select(self) -> tuple[Dataset, list[Entry]]:
        selection = Selection(self.split, self.category or (), self.indices(), self.limit, self.sample, self.seed)
        dataset = open_dataset(self.dataset, self.revision, warn)
        return dataset, selection.apply(dataset.entries)


@dataclass(frozen=True)
class TasksToAnswer(Tasks):
    """With the official infer.py's names as well."""

    dataset: Annotated[str | None, _tasks("--dataset", "--input", help=_DATASET_HELP)] = None
    limit: Annotated[int | None, _tasks("--limit", "--max-samples", help=_LIMIT_HELP)] = None


@dataclass(frozen=True)
class Provider:
    """Each is named for the variable that it outranks."""

    base_url: Annotated[str | None, _provider(help="The address of an OpenAI-compatible API.")] = None
    api_key: Annotated[str | None, _provider(help="Its key. OPENAI_API_KEY keeps it out of your shell history.")] = None
    api: Annotated[str | None, _provider(help="chat (the default) or responses.")] = None
    stream: Annotated[bool | None, _provider("--stream/--no-stream", help="Ask for replies as streams.")] = None
    reasoning_effort: Annotated[str | None, _provider(help="Such as low or high.")] = None
    temperature: Annotated[float | None, _provider(help="Not sent by default.")] = None
    max_tokens: Annotated[int | None, _provider(help="The longest reply, reasoning included.")] = None
    extra_body: Annotated[str | None, _provider(help="A JSON object to add to every request.")] = None
    service_tier: Annotated[str | None, _pace(help="Such as flex, which costs half and can be slow.")] = None

    def flags(self) -> dict[str, Setting]:
        return {name.upper(): _setting(f"--{name.replace('_', '-')}", value) for name, value in vars(self).items()}


@dataclass(frozen=True)
class Judge:
    judge_model: JudgeModel = None
    judge_mode: Annotated[str | None, judge_option(help="tolerant, strict or per-rubric, in place of JUDGE_MODE.")] = (
        None
    )
    judge_prompt: JudgePrompt = None
    judge_schema: Annotated[
        bool | None, judge_option("--judge-schema/--no-judge-schema", help="Ask for a JSON schema, as by default.")
    ] = None

    def flags(self) -> dict[str, Setting]:
        return {
            "MODEL": _setting("--judge-model", self.judge_model),
            "MODE": _setting("--judge-mode", self.judge_mode),
            "SCHEMA": _setting("--judge-schema", self.judge_schema),
        }

    def prompt(self) -> str | None:
        return read_judge_prompt(self.judge_prompt)


@dataclass(frozen=True)
class Pace:
    workers: Workers = 8
    batch: Annotated[bool, _pace("--batch", help="Use the Batch API: half the price, within a day.")] = False
    dry_run: Annotated[bool, _pace("--dry-run", help="Print rows, tokens and dollars, and make no call.")] = False
    max_cost: Annotated[float | None, _pace(metavar="USD", help="Stop once this command has spent so much.")] = None
    price: Annotated[
        list[str] | None,
        _pace(help="Dollars a million tokens: INPUT,CACHED,OUTPUT, or MODEL= before that. Repeatable."),
    ] = None
