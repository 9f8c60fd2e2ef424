"use strict";
// Only a page of rows is in the document at a time, and a row's body is built when it opens.
const PAGE_SIZE = 100;
const byId = (id) => document.getElementById(id);
const tasks = JSON.parse(byId("tasks").textContent);
let matches = [];

// Strings become text nodes, so nothing from an answer or a rubric is ever markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function mark(word) {
  const made = element("span", "mark", word.replace("_", " "));
  made.dataset.mark = word;
  return made;
}

function rubricList({ rubrics, statuses }) {
  if (!rubrics.length) return [element("ol", "", ...statuses.map((status) => element("li", "", mark(status))))];
  const matched = rubrics.length === statuses.length;
  const items = rubrics.map((rubric, index) => element("li", "", mark(matched ? statuses[index] : "?"), rubric));
  const note = `The judge gave ${statuses.length} statuses for ${rubrics.length} rubrics: ${statuses.join(", ")}`;
  return [element("ol", "", ...items), matched || !statuses.length ? "" : element("p", "aside", note)];
}

function body(task) {
  return [
    element("p", "aside", [task.id, task.run, task.reason].filter(Boolean).join(" · ")),
    element("h3", "", "Answer"),
    element("pre", "answer", task.answer || "(none recorded)"),
    element("h3", "", "Rubrics"),
    ...rubricList(task),
    element("h3", "", "Rationale"),
    element("pre", "rationale", task.rationale || "(none recorded)"),
  ];
}

function row(task) {
  const where = element("span", "aside", `${task.category} / ${task.subCategory}`);
  const made = element("details", "", element("summary", "", mark(task.outcome), element("span", "", task.name), where));
  made.addEventListener("toggle", () => made.append(...body(task)), { once: true });
  return made;
}

function showMore() {
  const list = byId("list");
  list.append(...matches.slice(list.childElementCount, list.childElementCount + PAGE_SIZE).map(row));
  byId("more").hidden = list.childElementCount === matches.length;
}

function searchable(task) {
  const parts = [task.name, task.id, task.run, task.subCategory, task.reason, task.answer, ...task.rubrics];
  return (task.searchable ??= parts.join("\n").toLowerCase());
}

function filter() {
  const [text, outcome, category] = ["search", "outcome", "category"].map((id) => byId(id).value);
  matches = tasks.filter(
    (task) =>
      (!outcome || task.outcome === outcome) &&
      (!category || task.category === category) &&
      (!text || searchable(task).includes(text.toLowerCase())),
  );
  byId("count").textContent = `${matches.length} of ${tasks.length}`;
  byId("list").replaceChildren();
  showMore();
}

byId("filters").addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();
