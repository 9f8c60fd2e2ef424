"""The direction of imports, which keeps `runtime/` fit to be copied into containers."""

import ast
import sys

from tests.support.rows import REPO

PACKAGE = REPO / "src/clbench"


def imports(folder):
    """(dots, first name) of each import under a folder."""
    for path in (PACKAGE / folder).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                yield node.level, (node.module or "").partition(".")[0]
            elif isinstance(node, ast.Import):
                yield from ((0, alias.name.partition(".")[0]) for alias in node.names)


def test_runtime_needs_only_the_standard_library_and_openai():
    assert {name for dots, name in imports("runtime") if dots != 1} - sys.stdlib_module_names == {"openai"}


def test_data_stands_alone_and_nothing_below_imports_the_commands():
    assert not [name for dots, name in imports("data") if dots > 1 or name == "clbench"]
    for folder in ("generation", "direct", "results", "serving"):
        assert (2, "commands") not in set(imports(folder))
