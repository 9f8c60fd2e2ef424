"""A report as one self-contained page. What the first screen needs comes first, and the text follows."""

import base64
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import jinja2

from ..analysis.summary import Summary
from ..analysis.task_index import index_tasks
from .page_figures import page_figures
from .page_text import by_context, packed_text

_PAGE = Path(__file__).parent / "page"
# In the order in which they need each other. They are joined, since a page in one file can import nothing.
_LIBRARIES = ("vendor/preact.js", "vendor/preact-hooks.js", "vendor/htm.js")
_MODULES = ("address.js", "store.js", "charts.js", "overview.js", "task_list.js", "task_view.js", "app.js")


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def page_chunks(summary: Summary, dataset_text: bool) -> Iterator[bytes]:
    tasks = index_tasks(summary)
    blocks = by_context(tasks)
    modules = "\n".join(['(() => {\n"use strict";', *map(_read, _MODULES), "})();"])
    script = "\n".join([*map(_read, _LIBRARIES), modules])
    template = jinja2.Template(_read("report.html"), autoescape=True, undefined=jinja2.StrictUndefined)
    head, _, tail = template.render(
        # With no "<" in it, no text can end the element that holds it.
        figures=json.dumps(page_figures(summary, tasks, blocks, dataset_text)).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=_read("report.css"),
        licences=_read("vendor/LICENSES.txt"),
    ).rpartition("</body>")
    yield head.encode()
    for number, block in enumerate(blocks):
        packed = packed_text({index: tasks[index] for index in block}, dataset_text)
        yield b'<script type="application/gzip" id="block-%d">%s</script>\n' % (number, base64.b64encode(packed))
    yield f"</body>{tail}".encode()
