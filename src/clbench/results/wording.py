"""A summary's figures in words, each with its denominator, for both the terminal and the page."""

from ..data.files import Row


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{100 * share:.1f}%"


def points(share: float | None) -> str:
    return "n/a" if share is None else f"{100 * share:.1f}"


def interval(bounds: tuple[float, float] | None) -> str:
    return "n/a" if bounds is None else f"{points(bounds[0])} to {points(bounds[1])}"


def system_facts(system: Row) -> list[tuple[str, str]]:
    solved, rubrics = system["solved"], system["rubrics"]
    facts = [
        ("Judge", "; ".join(system["judges"]) or "none"),
        (
            "Scored",
            f"{system['scored']:,} = {solved:,} solved + {system['failed']:,} failed + "
            f"{system['no_answer']:,} no answer, in {system['contexts']:,} context(s)",
        ),
        ("Left out", f"{system['left_out']:,} of {system['trials']:,}"),
    ]
    for left in system["left_out_reasons"]:
        facts += [("", f"{left['count']:,} {left['reason']}"), ("", f"  retry: {left['retry']}")]
    if system["left_out"]:
        facts.append(("Those as 0", f"{percent(system['solve_rate_left_out_as_0'])} ({solved:,}/{system['trials']:,})"))
    if system["mean_of_runs"] is not None:
        count = sum(run["scored"] > 0 for run in system["runs"])
        spread = f"{percent(system['mean_of_runs'])} ± {points(system['sem_of_runs'])}"
        facts.append(("Runs", f"{spread} (mean ± sample SEM of {count} runs)"))
        for run in system["runs"]:
            rate = f"{percent(run['solve_rate'])} ({run['solved']:,}/{run['scored']:,})"
            facts.append(("", f"{rate} {run['path']}, attempt {run['attempt']}"))
    if rubrics["judged"]:
        counts = f"{rubrics['met']:,}/{rubrics['judged']:,}, in {rubrics['verdicts']:,} verdicts"
        facts.append(("Rubrics met", f"{percent(rubrics['share'])} ({counts})"))
    for label, used in (("Answer tokens", system["tokens"]["answers"]), ("Judge tokens", system["tokens"]["judge"])):
        if used["trials"]:
            known = f"known for {used['trials']:,} of {system['trials']:,} trials"
            facts.append((label, f"{used['input_tokens']:,} in, {used['output_tokens']:,} out ({known})"))
    return facts


def comparison_facts(comparison: Row) -> list[tuple[str, str]]:
    flipped = comparison["flipped"]
    gained = sum(task["here"] > task["there"] for task in flipped)
    return [
        ("Against", f"{comparison['against']}: {', '.join(comparison['against_paths'])}"),
        (
            "Common tasks",
            f"{comparison['common_tasks']:,} ({comparison['only_here']:,} more scored only here, "
            f"{comparison['only_there']:,} only there)",
        ),
        ("On those", f"{percent(comparison['solve_rate'])} here, {percent(comparison['against_solve_rate'])} there"),
        (
            "Difference",
            f"{100 * comparison['difference']:+.1f} points, SE {points(comparison['standard_error'])}, "
            f"95% interval {interval(comparison['interval_95'])}",
        ),
        ("Flipped", f"{gained:,} gained, {len(flipped) - gained:,} lost"),
        *(("", _flip(task)) for task in sorted(flipped, key=lambda task: task["there"] - task["here"])),
    ]


def _flip(task: Row) -> str:
    direction = "gained" if task["here"] > task["there"] else "lost"
    return f"{direction} {task['task']} ({task['there']:.0%} to {task['here']:.0%})"


def table_rows(system: Row) -> list[tuple[int, str, Row]]:
    """(depth, name, figures): the whole, each category, and its sub-categories."""
    rows = [(0, "Overall", system)]
    for category in system["categories"]:
        rows.append((1, category["name"], category))
        rows += [(2, part["name"], part) for part in category["sub_categories"]]
    return rows


TABLE_HEADINGS = ("Solve rate", "Solved/scored", "SE", "95% interval")


def table_cells(figures: Row) -> tuple[str, ...]:
    return (
        percent(figures["solve_rate"]),
        f"{figures['solved']:,}/{figures['scored']:,}",
        points(figures["standard_error"]),
        interval(figures["interval_95"]),
    )
