"""The figures of a report, as the JSON that the terminal and the page are drawn from."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from ..data.errors import CLBenchError
from ..data.files import Row
from ..runtime.reply import status_word
from ..runtime.verdict import UNDECIDED
from .loading import judges_of, mixture_warnings
from .model import Results, Run, System, TaskKey, Trial, keyed
from .statistics import estimate_difference, estimate_rate, mean_and_sem

FORMAT_VERSION = 1


def _context(trial: Trial) -> str:
    return trial.info.context_id or trial.info.task_id


def _rate(trials: Sequence[Trial]) -> Row:
    outcomes = Counter(trial.outcome for trial in trials)
    scores = [(_context(trial), float(trial.score)) for trial in trials if trial.score is not None]
    estimate = estimate_rate(scores) if scores else None
    return {
        "solve_rate": estimate and estimate.value,
        "standard_error": estimate and estimate.standard_error,
        "interval_95": estimate and estimate.interval,
        "solved": outcomes["solved"],
        "failed": outcomes["failed"],
        "no_answer": outcomes["no_answer"],
        "scored": len(scores),
        "left_out": outcomes["left_out"],
        "contexts": estimate.contexts if estimate else 0,
    }


def _grouped(trials: Sequence[Trial], name_of: Callable[[Trial], str]) -> list[tuple[str, list[Trial]]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[" ".join(name_of(trial).split())].append(trial)
    return sorted(groups.items())


def _categories(trials: Sequence[Trial]) -> list[Row]:
    return [
        {
            "name": category,
            **_rate(members),
            "sub_categories": [
                {"name": name, **_rate(part)} for name, part in _grouped(members, lambda t: t.info.sub_category)
            ],
        }
        for category, members in _grouped(trials, lambda trial: trial.info.category)
    ]


def _left_out(runs: Sequence[Run]) -> list[Row]:
    counts = Counter((t.reason, t.retry) for run in runs for t in run.trials if t.outcome == "left_out")
    for run in runs:
        if run.absent:
            retry = f"the infer and grade (or export) commands that made {shlex.quote(str(run.path))}"
            counts["unanswered or unscored, so not in the file", retry] += run.absent
    return [{"reason": reason, "count": count, "retry": retry} for (reason, retry), count in counts.most_common()]


def _rubrics(trials: Sequence[Trial]) -> Row:
    lists = [trial.statuses for trial in trials if trial.score is not None and trial.statuses]
    words = Counter(status_word(status) for statuses in lists for status in statuses)
    judged = words.total() - words[UNDECIDED]
    return {
        "met": words["yes"],
        "judged": judged,
        "share": words["yes"] / judged if judged else None,
        "verdicts": len(lists),
    }


def _tokens(usages: Sequence[Row]) -> Row:
    known = [usage for usage in usages if usage]
    totals = {kind: sum(usage.get(kind, 0) for usage in known) for kind in ("input_tokens", "output_tokens")}
    return {**totals, "trials": len(known)}


def summarize_run(run: Run) -> Row:
    scores = [trial.score for trial in run.trials if trial.score is not None]
    rate = fmean(scores) if scores else None
    return {
        "path": str(run.path),
        "attempt": run.attempt,
        "solved": sum(scores),
        "scored": len(scores),
        "solve_rate": rate,
    }


def _summarize_system(system: System, runs: Sequence[Run]) -> Row:
    trials = [trial for run in runs for trial in run.trials]
    overall, absent = _rate(trials), sum(run.absent for run in runs)
    each_run = [summarize_run(run) for run in runs]
    rates = [run["solve_rate"] for run in each_run if run["scored"]]
    mean, sem = mean_and_sem(rates) if len(rates) > 1 else (None, None)
    return {
        "system": str(system),
        "judges": judges_of(runs),
        **overall,
        "left_out": overall["left_out"] + absent,
        "trials": len(trials) + absent,
        "solve_rate_left_out_as_0": overall["solved"] / (len(trials) + absent),
        "left_out_reasons": _left_out(runs),
        "runs": each_run,
        "mean_of_runs": mean,
        "sem_of_runs": sem,
        "categories": _categories(trials),
        "rubrics": _rubrics(trials),
        "tokens": {
            "answers": _tokens([trial.answer_usage for trial in trials]),
            "judge": _tokens([trial.judge_usage for trial in trials]),
        },
    }


def scored_by_task(tables: Sequence[dict[TaskKey, Trial]]) -> dict[TaskKey, list[Trial]]:
    by_task = defaultdict(list)
    for table in tables:
        for key, trial in table.items():
            if trial.score is not None:
                by_task[key].append(trial)
    return dict(by_task)


def solved_share(trials: Sequence[Trial]) -> float:
    return fmean(trial.outcome == "solved" for trial in trials)


def only_system(runs: Sequence[Run], what: str) -> System:
    systems = sorted({run.system for run in runs})
    if len(systems) != 1:
        raise CLBenchError(
            f"{what} must hold one system, not {len(systems)} ({'; '.join(map(str, systems))}). "
            "`clbench export` splits a job into a file for each."
        )
    return systems[0]


def _compare(runs: Sequence[Run], baseline: Sequence[Run]) -> Row:
    only_system(runs, "Each side of --against")
    tables = keyed([*runs, *baseline])
    ours, theirs = scored_by_task(tables[: len(runs)]), scored_by_task(tables[len(runs) :])
    common = sorted(ours.keys() & theirs.keys())
    if not common:
        raise CLBenchError("The two sides of --against have no scored task in common. Compare runs of one dataset.")
    pairs = [(ours[key][0], solved_share(ours[key]), solved_share(theirs[key])) for key in common]
    estimate = estimate_difference([(_context(trial), rate - other) for trial, rate, other in pairs])
    return {
        "against": str(only_system(baseline, "Each side of --against")),
        "against_paths": sorted({str(run.path) for run in baseline}),
        "common_tasks": len(common),
        "only_here": len(ours) - len(common),
        "only_there": len(theirs) - len(common),
        "solve_rate": fmean(rate for _, rate, _ in pairs),
        "against_solve_rate": fmean(other for _, _, other in pairs),
        "difference": estimate.value,
        "standard_error": estimate.standard_error,
        "interval_95": estimate.interval,
        "flipped": [
            {"task": trial.name, "task_id": trial.info.task_id, "here": rate, "there": other}
            for trial, rate, other in pairs
            if rate != other
        ],
    }


def summarize(results: Results, baseline: Results | None = None) -> Row:
    if not results.runs:
        raise CLBenchError("No trial has finished yet. Run this again once one has.")
    by_system = defaultdict(list)
    for run in results.runs:
        by_system[run.system].append(run)
    systems = [_summarize_system(system, runs) for system, runs in sorted(by_system.items())]
    summary: Row = {"format_version": FORMAT_VERSION}
    if len(systems) == 1:
        summary |= {key: systems[0][key] for key in ("solve_rate", "standard_error")}
    summary["systems"] = systems

    warnings, runs = list(results.warnings), list(results.runs)
    if baseline:
        summary["comparison"] = _compare(results.runs, baseline.runs)
        warnings += baseline.warnings + _same_answers(results, baseline)
        runs += baseline.runs
    for system, repeats in by_system.items():
        if len({frozenset(table) for table in keyed(repeats)}) > 1:
            warnings.append(f"The runs of {system} don't all hold the same tasks, which weakens their mean ± SEM.")
    if any(not trial.info.context_id for run in results.runs for trial in run.trials):
        warnings.append("Some tasks have no context id. They are clustered by task id, so the error may be too small.")
    summary["warnings"] = list(dict.fromkeys(warnings + mixture_warnings(runs)))
    return summary


def _same_answers(results: Results, baseline: Results) -> list[str]:
    ours, theirs = (
        {name for run in side.runs for trial in run.trials for name in trial.lineage} for side in (results, baseline)
    )
    return (
        []
        if ours.isdisjoint(theirs)
        else ["The two sides are not two runs: they hold the same answers, regraded or copied."]
    )
