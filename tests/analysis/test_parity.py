import json
from pathlib import Path

import pytest

from tests.support.cli import clbench
from tests.support.results import edit_json, graded_file
from tests.support.rows import read_jsonl, write_jsonl


def parity(original, harbor, *arguments, code=0):
    flags = [
        word for flag, paths in (("--original", original), ("--harbor", harbor)) for p in paths for word in (flag, p)
    ]
    return clbench("parity", *flags, *arguments, code=code)


def runs(side, *percents):
    return [graded_file(f"{side}{n}.jsonl", [int(k < p / 2) for k in range(50)]) for n, p in enumerate(percents)]


def entries():
    return json.loads(Path("parity_experiment.json").read_bytes())


def test_arithmetic_matches_the_published_runs():
    result = parity(runs("o", 10, 14, 12), runs("h", 12, 8, 12), "--notes", "Mine.")
    (entry,) = entries()
    (metric,) = entry["metrics"]
    assert (metric["original"], metric["harbor"]) == ("12.00% +/- 1.15%", "10.67% +/- 1.33%")
    assert (metric["original_runs"], metric["harbor_runs"]) == ([10, 14, 12], [12, 8, 12])
    assert (entry["number_of_runs"], entry["parity_benchmark_size"], entry["adapter_pr"]) == (3, 50, None)
    assert "ranges overlap: a match" in result.stdout
    assert "2 of 50 task(s) disagree" in result.stdout and "(id-4): original 3/3, Harbor 2/3" in result.stdout
    assert entry["notes"].startswith("Mine.") and "could not be checked" in entry["notes"]


@pytest.mark.parametrize(("harbor", "verdict"), [((14, 20), "overlap: a match"), ((16, 20), "do not overlap")])
def test_ranges_that_touch_overlap(harbor, verdict):
    assert verdict in parity(runs("o", 10, 14), runs("h", *harbor)).stdout


def test_same_experiment_is_replaced_and_others_stay():
    Path("parity_experiment.json").write_text('[{"agent": "another"}]')
    parity(runs("o", 10, 14), runs("h", 12, 8))
    parity(runs("o", 10, 14), runs("h", 12, 12))
    other, ours = entries()
    assert (other, ours["metrics"][0]["harbor_runs"]) == ({"agent": "another"}, [12, 12])
    Path("parity_experiment.json").write_text("{broken")
    assert "not a JSON list" in parity(runs("o", 10, 14), runs("h", 12, 8), code=1).stderr


def test_links_of_a_replaced_entry_are_kept():
    parity(runs("o", 10, 14), runs("h", 12, 8))
    links = {
        name: [f"https://example.test/{name}"]
        for name in ("original_parity_repo", "adapter_pr", "dataset_pr", "parity_pr")
    }
    edit_json("parity_experiment.json", lambda found: found[0].update(links))
    parity(runs("o", 10, 14), runs("h", 12, 12))
    assert entries()[0].items() >= links.items()


def test_runs_that_cannot_be_compared_are_refused():
    original, harbor = runs("o", 10, 14), runs("h", 12, 8)
    assert "needs two" in parity(original[:1], harbor, code=1).stderr
    assert "not two runs" in parity([original[0]] * 2, harbor, code=1).stderr
    write_jsonl(harbor[1], read_jsonl(harbor[1])[1:])
    assert "no verdict on 1 of 50, such as id-0" in parity(original, harbor, code=1).stderr
    assert not Path("parity_experiment.json").exists()


def another_run(name, *change):
    """The stored graded file, as if from answers of its own."""
    rows = read_jsonl("outputs/answers_graded.jsonl")
    for row in rows:
        del row["clbench"]["trial_ids"]
    path = write_jsonl(name, rows)
    if change:
        path.write_text(path.read_text().replace(*change))
    return path


@pytest.mark.usefixtures("stored")
def test_real_job_with_left_out_trials_is_refused():
    result = parity(map(another_run, "ab"), ["jobs/oracle"], code=1)
    assert "jobs/oracle (attempt 1) has no verdict on 2 of 4" in result.stderr


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("scripted-judge", "other"), "same judge"),
        (("scripted-model", "other"), "different models"),
        (('"effort": null', '"effort": "high"'), "or efforts"),
    ],
)
def test_another_judge_model_or_effort_is_refused(change, message):
    assert message in parity([another_run(name, *change) for name in "ab"], map(another_run, "cd"), code=1).stderr
