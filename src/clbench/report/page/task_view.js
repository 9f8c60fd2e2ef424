// One task: what was asked, and one trial of it or two side by side.

const STATUS_WORDS = { met: "met", unmet: "failed", unknown: "unknown" };
const QUESTION_ENDS = 1200;
const ANSWER_ENDS = 5000;

// The question can stand at either end of a long context, so both ends show.
function LongText({ content, ends = QUESTION_ENDS }) {
  const [isWhole, setWhole] = useState(false);
  const hidden = content.length - 2 * ends;
  if (hidden < ends) return html`<div class="text">${content}</div>`;
  return html`<div class="text">
    ${content.slice(0, ends)}
    <button type="button" class="gap" aria-expanded=${isWhole} onClick=${() => setWhole(!isWhole)}>
      ${isWhole ? "Hide" : "Show"} the ${hidden.toLocaleString("en")} characters in the middle
    </button>
    ${content.slice(isWhole ? ends : -ends)}
  </div>`;
}

function Conversation({ text }) {
  if (!text.question) {
    const why = report.hasDatasetText
      ? "These results don't hold the task's conversation. For a Harbor job, give clbench report --tasks DIR."
      : "This page was made without the dataset's text: no conversations, rubrics or judge's reasons.";
    return html`<p class="card aside">${why}</p>`;
  }
  const earlier = text.messages.filter((message) => message !== text.question);
  return html`<section class="card">
    ${earlier.length > 0 &&
    html`<details id="earlier">
      <summary>Earlier conversation: ${earlier.length} message${earlier.length > 1 && "s"}</summary>
      ${earlier.map(({ role, content }) => html`<h3>${role}</h3><${LongText} content=${content} />`)}
    </details>`}
    <h2>Question</h2>
    <div id="question"><${LongText} content=${text.question.content} /></div>
  </section>`;
}

function Rubrics({ rubrics, sides }) {
  const count = rubrics.length || Math.max(...sides.map((side) => side.statuses.length));
  const rows = Array.from({ length: count }, (_, at) => {
    const statuses = sides.map((side) => (side.statuses.length === count ? side.statuses[at] : "unknown"));
    const differs = statuses.includes("met") && statuses.includes("unmet");
    return { at, statuses, differs, rank: differs ? 0 : statuses.includes("unmet") ? 1 : statuses.includes("unknown") ? 2 : 3 };
  }).sort((one, other) => one.rank - other.rank);
  const letter = (side) => (sides.length > 1 ? `${"AB"[side]}: ` : "");
  const row = ({ at, statuses, differs }) => html`<li class=${differs ? "differs" : ""}>
    <span class="statuses">
      ${statuses.map((status, side) => html`<span class=${`status ${status}`}>${letter(side)}${STATUS_WORDS[status]}</span>`)}
      ${differs && html`<b>differs</b>`}
    </span>
    <div>
      <div class="rubric">${at + 1}. ${rubrics[at] ?? "(text not in this page)"}</div>
      ${sides.map(({ reasonings }, side) => reasonings[at] && html`<p class="aside">${letter(side)}${reasonings[at]}</p>`)}
    </div>
  </li>`;
  return count > 0 && html`<section class="card"><h2>Rubrics</h2><ul class="rubrics">${rows.map(row)}</ul></section>`;
}

function Sides({ sides, draw }) {
  const title = (side, at) => `${sides.length > 1 ? `${"AB"[at]}: ` : ""}${trialName(side)}`;
  return html`<div class="sides">
    ${sides.map((side, at) => html`<section class="card side" style=${colourOf(side.system)}><h3>${title(side, at)}</h3>${draw(side)}</section>`)}
  </div>`;
}

const drawVerdict = (side) => html`<h2 class=${`headline ${outcomeOf(side)}`}>${side.headline}</h2>
  ${side.marks.length > 1 && html`<p class="tags">${side.marks.slice(1).map((mark) => html`<span>${MARK_WORDS[mark]}</span>`)}</p>`}
  ${side.notes.map((note) => html`<p class="aside note">${note}</p>`)}`;

const drawAnswer = (side) => html`<h2>Answer</h2>
  <div class="answer">${side.answer ? html`<${LongText} content=${side.answer} ends=${ANSWER_ENDS} />` : html`<p class="aside">There is no answer in these results.</p>`}</div>`;

const drawReasons = (side) => html`<h2>The judge's reasons</h2>
  <div class="text rationale">${side.rationale || "None are recorded as a whole."}</div>`;

function TrialChoice({ state, task, name, label, value }) {
  return html`<label>${label}
    <select id=${name} value=${value} onChange=${(event) => go({ ...state, [name]: event.target.value })}>
      ${name === "b" && html`<option value="">Nothing</option>`}
      ${task.trials.map((trial) => html`<option value=${trialKey(trial)}>${SIGNS[outcomeOf(trial)]} ${trialName(trial)}</option>`)}
    </select>
  </label>`;
}

function TaskView({ state, task, matches = [] }) {
  const text = useText(task);
  const find = (key) => task.trials.find((trial) => trialKey(trial) === key);
  const chosen = [find(state.a) ?? task.trials[0], find(state.b)].filter(Boolean);
  const sides = text && chosen.map((trial) => ({ ...trial, ...text.trials[task.trials.indexOf(trial)] }));
  const at = matches.findIndex((match) => match.task === task);
  const step = (match, words) => at >= 0 && match && html`<a href=${taskLink(state, match.task, match.trials)}>${words}</a>`;
  const { category, sub } = report.places[chosen[0].place];
  return html`<p class="steps">
      <a href=${tasksLink(filtersOf(state))}>Back to the list</a>${step(matches[at - 1], "Previous")}${step(matches[at + 1], "Next")}
    </p>
    <h1 tabindex="-1">${task.name}</h1>
    <p class="aside">${category} / ${sub}${task.id !== task.name && `, id ${task.id}`}</p>
    ${task.trials.length > 1 &&
    html`<div class="filters">
      <${TrialChoice} state=${state} task=${task} name="a" label="Trial" value=${trialKey(chosen[0])} />
      <${TrialChoice} state=${state} task=${task} name="b" label="Compare with" value=${chosen[1] ? trialKey(chosen[1]) : ""} />
    </div>`}
    ${text === null && html`<p class="card">This task's text is missing from the file. It may have been cut short on its way here.</p>`}
    ${text &&
    html`<div key=${task.index}>
      <${Sides} sides=${sides} draw=${drawVerdict} />
      <${Conversation} text=${text} />
      <${Sides} sides=${sides} draw=${drawAnswer} />
      <${Rubrics} rubrics=${text.rubrics} sides=${sides} />
      ${sides.some((side) => side.rationale) && html`<${Sides} sides=${sides} draw=${drawReasons} />`}
    </div>`}`;
}
