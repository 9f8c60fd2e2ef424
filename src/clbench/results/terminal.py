"""A summary as lines of plain text."""

from ..data.files import Row
from ..runtime.text import printable, shorten
from .wording import TABLE_HEADINGS, comparison_facts, system_facts, table_cells, table_rows


def _table(system: Row) -> list[str]:
    rows: list[tuple[str, ...]] = [("", *TABLE_HEADINGS)]
    for depth, name, figures in table_rows(system):
        rows.append(("  " * depth + printable(shorten(name, 60)), *table_cells(figures)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]


def _facts(facts: list[tuple[str, str]]) -> list[str]:
    return [f"{label:<15}{text}" for label, text in facts]


def terminal_lines(summary: Row) -> list[str]:
    lines = []
    for system in summary["systems"]:
        lines += [system["system"], "", *_table(system), "", *_facts(system_facts(system)), ""]
    if "comparison" in summary:
        lines += [*_facts(comparison_facts(summary["comparison"])), ""]
    return [*lines, "Standard errors (SE) and intervals are in points, clustered by context."]
