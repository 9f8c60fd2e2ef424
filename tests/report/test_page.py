import random
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.support.cli import clbench
from tests.support.results import graded_file
from tests.support.rows import make_row, write_jsonl
from tests.support.synthetic import synthetic_rows
from tests.support.tools import OFFLINE_CHROMIUM, require_program

MARKUP = '</script><!--<script>document.title="run"</script><img src=x onerror="document.title=1">&amp;\u2028{{ 1 }}'


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE_CHROMIUM)


@pytest.fixture
def open_report(browser):
    page, problems = browser.new_page(), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or problems.append(request.url))

    def open_it(*arguments):
        clbench("report", *arguments, "--html", "report.html")
        page.goto(Path("report.html").resolve().as_uri())
        return page

    yield open_it
    page.close()
    assert problems == []


def open_task(page, text):
    task = page.locator("details", has_text=text).first
    task.locator("summary").click()
    task.locator(".answer").wait_for()
    return task


def test_markup_in_any_field_stays_text(open_report):
    row = make_row(0, rubrics=[MARKUP], task_id=MARKUP, context_category=MARKUP)
    row |= {"model_output": MARKUP, "grading_rationale": MARKUP, "requirement_status": ["no"], "score": 0}
    page = open_report(write_jsonl("a.jsonl", [row]))
    page.select_option("#category", index=1)
    task = open_task(page, "failed")
    assert task.locator(".answer").text_content() == task.locator(".rationale").text_content() == MARKUP
    assert task.locator("li").text_content() == f"no{MARKUP}"
    assert page.locator(".depth-1 th").text_content().split() == MARKUP.split()
    assert page.title() == "CL-bench report" and page.locator("img").count() == 0


@pytest.mark.usefixtures("stored")
def test_jobs_task_opens_to_its_answer_verdicts_and_rationale(open_report):
    page = open_report("jobs/oracle", "--against", "jobs/zeroed")
    page.select_option("#outcome", "failed")
    assert page.locator("#count").text_content() == "2 of 8"
    task = open_task(page, "clbench-sample-task-1")
    assert task.locator(".answer").text_content() == "I can't tell."
    assert task.locator("li .mark").all_text_contents() == ["no", "yes", "yes", "yes"]
    assert "lacks the conversation's digest" in task.locator(".rationale").text_content()
    assert "Common tasks" in page.locator("#comparison").text_content()


def test_chart_draws_the_rate_inside_its_interval(open_report):
    row = open_report(graded_file("a.jsonl", [1, 0, 0, 0] * 20)).locator(".depth-1")
    chart, bar, line = (row.locator(part).first.bounding_box() for part in ("svg", "rect", "line"))
    assert bar["width"] / chart["width"] == pytest.approx(0.25, abs=0.01)
    assert chart["x"] < line["x"] < bar["x"] + bar["width"] < line["x"] + line["width"]


def test_full_size_run_keeps_only_a_page_of_tasks_in_the_document(open_report):
    rng = random.Random(0)
    rows = [{**row, "model_output": "text", "score": rng.randint(0, 1)} for row in synthetic_rows(text_scale=0.01)]
    rows[-1]["model_output"] = "A Needle."
    page = open_report(write_jsonl("a.jsonl", rows))
    assert (page.locator("details").count(), page.locator("#count").text_content()) == (100, "1899 of 1899")
    page.click("#more")
    assert page.locator("details").count() == 200
    page.select_option("#category", "Empirical Discovery & Simulation")
    assert page.locator("#count").text_content() == "199 of 1899"
    page.fill("#search", "needle")
    assert page.locator("details").count() == 1 and page.locator("#more").is_hidden()
