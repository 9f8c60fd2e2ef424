// Finding tasks: the filters, the search and the list.

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 250;
const MARK_WORDS = {
  solved: "Solved",
  failed: "Failed",
  near_miss: "Near miss: one rubric failed",
  varies: "Varies between runs",
  gained: "Gained on the baseline",
  lost: "Lost to the baseline",
  judges_differ: "Judges differ",
  no_answer: "No answer",
  left_out: "Left out",
  blocked: "Blocked",
  overflow: "Overflowed",
  cut_off: "Cut off",
  prompt_cut: "Prompt truncated",
  context_missed: "Missed part of the context",
  crashed: "Agent crashed",
  timed_out: "Agent timed out",
  unknown_statuses: "Statuses unknown",
  no_statuses: "No statuses recorded",
};
const SIGNS = { solved: "✓", failed: "✗", no_answer: "∅", left_out: "–" };
const outcomeOf = (trial) => trial.marks[0];

// Under a filter that is about a difference, a task opens on two trials that differ.
function taskLink(state, task, trials) {
  const isRival = {
    varies: (one, other) => one.system === other.system,
    gained: (one, other) => one.system === 0 && other.system === report.systems.length - 1,
    judges_differ: (one, other) => one.system !== other.system && other.marks.includes("judges_differ"),
  }[state.outcome === "lost" ? "gained" : state.outcome];
  const differ = (one, other) => (outcomeOf(one) === "solved") !== (outcomeOf(other) === "solved");
  const scored = task.trials.filter((trial) => outcomeOf(trial) !== "left_out");
  const pairs = scored.flatMap((one) => scored.filter((other) => isRival?.(one, other) && differ(one, other)).map((other) => [one, other]));
  const [a, b] = pairs.find((pair) => pair.some((trial) => trials.includes(trial))) ?? [trials[0]];
  return link({ view: "task", task: task.index, a: trialKey(a), b: b && trialKey(b), ...filtersOf(state) });
}

function Choice({ state, name, label, options, resets = {} }) {
  const change = (event) => go({ view: "tasks", ...filtersOf(state), ...resets, [name]: event.target.value });
  return html`<label>${label}
    <select id=${name} value=${state[name] ?? ""} onChange=${change}>
      <option value="">Any</option>
      ${options.map(([value, text]) => html`<option value=${String(value)}>${text}</option>`)}
    </select>
  </label>`;
}

function SearchBox({ state }) {
  const box = useRef();
  const timer = useRef();
  useLayoutEffect(() => void (box.current.value = state.q ?? ""), [state.q]);
  useLayoutEffect(() => () => clearTimeout(timer.current), []);
  const searchNow = () => {
    const now = readAddress();
    go({ view: "tasks", ...filtersOf(now), q: box.current.value }, { replace: Boolean(now.q) });
  };
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = setTimeout(searchNow, TYPING_PAUSE_MS);
  };
  return html`<label class="search">Search
    <input id="search" type="search" ref=${box} onInput=${typed} placeholder="Ids, questions, rubrics and answers" />
  </label>`;
}

function Filters({ state }) {
  const same = (values) => unique(values).map((value) => [value, value]);
  const inCategory = report.places.filter((place) => !state.category || place.category === state.category);
  const mostRuns = Math.max(...report.systems.map((system) => system.runs.length));
  const runs = report.systems[state.system]?.runs ?? Array(mostRuns).fill("");
  return html`<div class="filters">
    <${SearchBox} state=${state} />
    <${Choice} state=${state} name="system" label="System" resets=${{ run: "" }} options=${report.systems.map(({ name }, at) => [at, name])} />
    <${Choice} state=${state} name="run" label="Run" options=${runs.map((path, at) => [at, `${at + 1}${path && `: ${path}`}`])} />
    <${Choice} state=${state} name="category" label="Category" resets=${{ sub: "" }} options=${same(categoryNames())} />
    <${Choice} state=${state} name="sub" label="Sub-category" options=${same(inCategory.map((place) => place.sub).sort())} />
    <${Choice} state=${state} name="length" label="Input length" options=${same(report.lengthBins)} />
    <${Choice} state=${state} name="outcome" label="Outcome" options=${Object.entries(MARK_WORDS)} />
  </div>`;
}

function Sign({ trial }) {
  const outcome = outcomeOf(trial);
  const words = `${trialName(trial)}: ${MARK_WORDS[outcome]}`;
  return html`<span class=${`sign ${outcome}`} style=${colourOf(trial.system)} role="img" aria-label=${words} title=${words}>${SIGNS[outcome]}</span>`;
}

function TaskRow({ state, task, trials }) {
  const text = useText(task);
  const question = text?.question?.content.trimEnd() ?? "";
  const { category, sub } = report.places[trials[0].place];
  return html`<li><a class="task-row" href=${taskLink(state, task, trials)}>
    <span class="about">
      <b>${task.name}</b> <small>${category} / ${sub}</small>
      <span class="preview">${question.length > 200 ? `…${question.slice(-200)}` : question}</span>
    </span>
    <span class="signs">
      ${trials.length === 1 && html`<small>${text?.trials[task.trials.indexOf(trials[0])].headline}</small>`}
      ${trials.map((trial) => html`<${Sign} trial=${trial} />`)}
    </span>
  </a></li>`;
}

function TaskList({ state, matches }) {
  const shown = Number(state.shown) || PAGE_SIZE;
  const list = useRef();
  const firstNew = useRef();
  useLayoutEffect(() => {
    list.current.children[firstNew.current]?.firstChild.focus();
    firstNew.current = undefined;
  }, [shown]);
  const showMore = () => {
    firstNew.current = shown;
    go({ ...state, shown: shown + PAGE_SIZE }, { replace: true });
  };
  const trials = matches?.reduce((count, match) => count + match.trials.length, 0);
  const number = (count) => count.toLocaleString("en");
  return html`<h1 class="unseen" tabindex="-1">Tasks</h1>
    <${Filters} state=${state} />
    <p class="count">
      <output id="count">${matches ? `${number(matches.length)} of ${number(report.tasks.length)} tasks, ${number(trials)} trials` : "Searching…"}</output>
      <small>${Object.entries(SIGNS).map(([outcome, sign]) => `${sign} ${MARK_WORDS[outcome].toLowerCase()}`).join("   ")}</small>
    </p>
    <p class="tags">${report.systems.map(({ name }, system) => html`<span class="key" style=${colourOf(system)}>${name}</span>`)}</p>
    <ul class="task-list" ref=${list}>
      ${matches?.slice(0, shown).map((match) => html`<${TaskRow} key=${match.task.index} state=${state} ...${match} />`)}
    </ul>
    ${matches?.length > shown && html`<button id="more" type="button" onClick=${showMore}>Show more</button>`}`;
}
