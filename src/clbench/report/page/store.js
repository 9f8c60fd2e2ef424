// The report's data: the figures at once, and each context's text when it is asked for.

const report = JSON.parse(document.getElementById("figures").textContent);
report.tasks.forEach((task, index) => (task.index = index));

const fileIsRead = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const BLOCKS_KEPT = 64;
const recentBlocks = new Map();

async function unpack(number) {
  await fileIsRead;
  const binary = atob(document.getElementById(`block-${number}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const tasks = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
  const latest = [];
  for (const task of tasks) {
    task.messages = task.messages.map(([role, start, middle, end], position) => {
      const earlier = latest[position] ?? "";
      latest[position] = earlier.slice(0, start) + middle + earlier.slice(earlier.length - end);
      return { role, content: latest[position] };
    });
    task.question = task.messages.findLast((message) => message.role === "user");
  }
  return tasks;
}

// Undefined while it is being read, and null if the file lacks it.
function useText(task) {
  const [found, setFound] = useState({});
  useEffect(() => {
    if (!recentBlocks.has(task.block)) recentBlocks.set(task.block, unpack(task.block).catch(() => []));
    if (recentBlocks.size > BLOCKS_KEPT) recentBlocks.delete(recentBlocks.keys().next().value);
    let wanted = true;
    recentBlocks.get(task.block).then((texts) => {
      if (wanted) setFound({ task, text: texts.find((text) => text.index === task.index) ?? null });
    });
    return () => (wanted = false);
  }, [task]);
  return found.task === task ? found.text : undefined;
}

// By task, whether each of its trials matches.
async function search(words, isWanted) {
  const pattern = new RegExp(words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const hits = new Map();
  for (const number of new Set(report.tasks.map((task) => task.block))) {
    if (!isWanted()) break;
    for (const text of await unpack(number).catch(() => [])) {
      const { name, id } = report.tasks[text.index];
      const inTask = [name, id, text.question?.content ?? "", ...text.rubrics].some((part) => pattern.test(part));
      hits.set(text.index, text.trials.map((trial) => inTask || pattern.test(trial.answer)));
    }
  }
  return hits;
}

function passes(trial, state) {
  const facts = { system: String(trial.system), run: String(trial.run), ...report.places[trial.place] };
  return (
    Object.entries(facts).every(([name, value]) => !state[name] || state[name] === value) &&
    (!state.outcome || trial.marks.includes(state.outcome))
  );
}

// Each task that the filters leave, with the trials that they leave. Undefined while a search is running.
function useMatches(state) {
  const [searched, setSearched] = useState({});
  useEffect(() => {
    let wanted = Boolean(state.q);
    if (wanted) search(state.q, () => wanted).then((hits) => wanted && setSearched({ words: state.q, hits }));
    return () => (wanted = false);
  }, [state.q]);
  return useMemo(() => {
    if (state.q && searched.words !== state.q) return undefined;
    const kept = (task) => (trial, at) => passes(trial, state) && (!state.q || searched.hits.get(task.index)?.[at]);
    const matches = report.tasks.map((task) => ({ task, trials: task.trials.filter(kept(task)) }));
    return matches.filter((match) => match.trials.length);
  }, [searched, ...FILTERS.map((name) => state[name])]);
}

const unique = (values) => [...new Set(values)];
const trialKey = (trial) => `${trial.system}.${trial.run}`;

function trialName({ system, run }) {
  const { name, runs } = report.systems[system];
  return runs.length > 1 ? `${name}, run ${run + 1}` : name;
}
