"""The direction of imports, which keeps `runtime/` fit to be copied into containers."""

import ast
import sys

import pytest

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


BASE = {"data", "runtime"}
MAY_IMPORT = {
    **dict.fromkeys(BASE, frozenset()),
    **dict.fromkeys(("formats", "analysis", "serving"), BASE),
    **dict.fromkeys(("generation", "runs"), BASE | {"formats"}),
    "report": BASE | {"analysis"},
}


@pytest.mark.parametrize("folder", sorted({path.parent.name for path in PACKAGE.glob("*/*.py")} - {"commands"}))
def test_folder_imports_only_what_the_design_allows_and_prints_nothing(folder):
    found = set(imports(folder))
    assert {name for dots, name in found if dots > 1} <= MAY_IMPORT[folder]
    assert not found & {(0, "clbench"), (0, "typer")}
