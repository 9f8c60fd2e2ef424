"""Renders one task's files. Dataset text never passes through Jinja."""

import hashlib
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import jinja2
import tomli_w

from ..data.errors import CLBenchError
from ..data.sources import Source
from ..data.task import Task
from ..runtime.messages import message_files
from ..runtime.text import json_bytes
from .layout import DEFAULT_BASE_IMAGE, MARKER, MESSAGES_DIR, RUBRICS_FILE, RUBRICS_FORMAT_VERSION

_PACKAGE = Path(__file__).parent.parent
_TEMPLATES = _PACKAGE / "task-template"
_RUNTIME = _PACKAGE / "runtime"

_COPIED = ("instruction.md", "solution/solve.sh", "solution/oracle.py", "tests/test.sh", "tests/evaluate.py")
_BUILD_FILES = ("environment/docker-compose.yaml", "environment/.dockerignore")
_CLIENT = ("__init__.py", "settings.py", "text.py", "failures.py", "chat.py")
_RUNTIME_FILES = {
    "solution": (*_CLIENT, "messages.py", "oracle.py"),
    "tests": (
        *_CLIENT,
        *("answer.py", "reply.py", "prompting.py", "verdict.py", "judge.py", "verifier.py"),
        *(f"prompts/{prompt.name}" for prompt in sorted(_RUNTIME.glob("prompts/*.md"))),
    ),
}
_IMAGE_REFERENCE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._/:@-]*")


@dataclass(frozen=True)
class TaskOptions:
    """Everything besides the data that changes what a task holds."""

    base_image: str | None = None
    image: str | None = None
    judge_prompt: str | None = None

    def __post_init__(self) -> None:
        for reference in (self.base_image, self.image):
            if reference is not None and not _IMAGE_REFERENCE.fullmatch(reference):
                raise CLBenchError(f"{reference!r} is not an image name. Write it like {DEFAULT_BASE_IMAGE}.")


def _source(path: Path) -> str:
    # Text mode, so that a checkout with CRLF still gives scripts that run.
    return path.read_text(encoding="utf-8")


def _compile(text: str) -> jinja2.Template:
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return jinja.from_string(text)


def render_dockerfile(options: TaskOptions) -> bytes:
    template = _compile(_source(_TEMPLATES / "environment/Dockerfile"))
    return template.render(base_image=options.base_image or DEFAULT_BASE_IMAGE, image=options.image).encode()


class TaskTemplate:
    def __init__(self, options: TaskOptions) -> None:
        self.options = options
        self._config = _compile(_source(_TEMPLATES / "task.toml"))
        copied = _COPIED if options.image else _COPIED + _BUILD_FILES
        self._common = {name: _source(_TEMPLATES / name).encode() for name in copied}
        for folder, names in _RUNTIME_FILES.items():
            self._common |= {f"{folder}/runtime/{name}": _source(_RUNTIME / name).encode() for name in names}
        if not options.image:
            self._common["environment/Dockerfile"] = render_dockerfile(options)
        if options.judge_prompt:
            self._common["tests/judge-prompt.md"] = options.judge_prompt.encode()

    def fingerprint(self) -> str:
        """Differs whenever the same row would give another task, as after an upgrade."""
        digest = hashlib.sha256(self._render_config("").encode())
        for name, content in sorted(self._common.items()):
            digest.update(f"{name} {len(content)}\n".encode() + content)
        return digest.hexdigest()

    def render(self, name: str, task: Task, source: Source) -> dict[str, bytes]:
        info = task.info
        metadata = {
            "category": info.category,
            "sub_category": info.sub_category,
            "source_id": info.task_id,
            "context_id": info.context_id,
        }
        spec = {
            "format_version": RUBRICS_FORMAT_VERSION,
            "task": {"name": name, "index": task.index, **asdict(info), **source.stamp(task.metadata)},
            "metadata": task.metadata,
            "rubrics": task.rubrics,
        }
        return {
            **self._common,
            **{f"{MESSAGES_DIR}/{file}": content for file, content in message_files(task.messages)},
            RUBRICS_FILE: json_bytes(spec),
            "task.toml": (self._render_config(name) + tomli_w.dumps({"metadata": metadata})).encode(),
        }

    def _render_config(self, name: str) -> str:
        return self._config.render(marker=MARKER, name=name, image=self.options.image)
