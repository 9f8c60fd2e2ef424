import json
from pathlib import Path

from .cli import clbench
from .rows import make_row, write_jsonl


def report(*arguments):
    result = clbench("report", *arguments, "--json")
    assert result.stderr == ""
    return json.loads(result.stdout)


def only_system(*arguments):
    (system,) = report(*arguments)["systems"]
    return system


def warnings_of(*arguments):
    return "\n".join(report(*arguments)["warnings"])


def graded_file(name, scores, **metadata):
    """The least that a graded file can hold. Each two tasks share a context."""
    rows = [
        {
            "metadata": make_row(number, **metadata)["metadata"],
            "requirement_status": ["yes", "yes" if score else "no"],
            "score": score,
        }
        for number, score in enumerate(scores)
    ]
    return write_jsonl(name, rows)


def edit_json(path, change):
    content = json.loads(Path(path).read_bytes())
    change(content)
    Path(path).write_text(json.dumps(content))
