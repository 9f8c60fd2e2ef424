// The pictures. They are links and boxes rather than drawings, so they reflow, print and take the keyboard.

const share = (value, most) => `${(100 * value) / most}%`;
const colourOf = (system) => ({ "--series": `var(--series-${system % 8})` });
const described = (rate) => `${rate.text} (${rate.count}), 95% interval ${rate.interval}`;
const named = (parts, name) => parts?.find((part) => part.name === name);

// In whole tenths, so that the axis has round labels.
const axisEnd = (rates) => Math.max(1, ...rates.map((rate) => Math.ceil(10 * (rate?.bounds?.[1] ?? 0)))) / 10;

function Bar({ rate, most }) {
  if (rate.value === null) return html`<span class="track" />`;
  const [low, high] = rate.bounds;
  return html`<span class="track">
    <span class="bar" style=${{ width: share(rate.value, most) }} />
    <span class="whisker" style=${{ left: share(low, most), width: share(high - low, most) }} />
  </span>`;
}

// A group has a name, the filter that finds its tasks, and a rate for each system.
function BarGroups({ groups }) {
  const most = axisEnd(groups.flatMap((group) => group.rates));
  const row = (group) => (rate, system) =>
    rate &&
    html`<a class="bar-row" style=${colourOf(system)} href=${tasksLink({ system, ...group.filter })} title=${described(rate)}>
      <span class="name">${report.systems[system].name}</span>
      <${Bar} rate=${rate} most=${most} />
      <span class="figure"><b>${rate.text}</b> <small>${rate.count}</small></span>
    </a>`;
  return html`<div class=${report.systems.length > 1 ? "bars" : "bars alone"}>
    ${groups.map((group) => html`<div class="group"><h3>${group.name}</h3>${group.rates.map(row(group))}</div>`)}
    <div class="bar-row axis" aria-hidden="true">
      <span class="name" />
      <span class="ticks">${[0, 50, 100].map((step) => html`<span>${Math.round(step * most)}%</span>`)}</span>
    </div>
  </div>`;
}

const categoryNames = () => unique(report.systems.flatMap((system) => system.categories.map((part) => part.name)));

function SystemsChart() {
  const categories = categoryNames().map((name) => ({
    name,
    filter: { category: name },
    rates: report.systems.map((system) => named(system.categories, name)),
  }));
  const overall = { name: "Overall", filter: {}, rates: report.systems.map((system) => system.overall) };
  return html`<${BarGroups} groups=${[overall, ...categories]} />`;
}

function LengthChart() {
  const groups = report.lengthBins
    .map((name) => ({ name, filter: { length: name }, rates: report.systems.map((system) => named(system.lengths, name)) }))
    .filter((group) => group.rates.some(Boolean));
  if (groups.every((group) => group.name === "unknown")) return html`<p class="aside">These results record no lengths.</p>`;
  return html`<${BarGroups} groups=${groups} /><p class="aside">${report.lengthMethod}</p>`;
}

function Heatmap() {
  const partsOf = (category) => report.systems.map((system) => named(system.categories, category)?.parts ?? []);
  const best = Math.max(0.01, ...categoryNames().flatMap(partsOf).flat().map((part) => part.value ?? 0));
  const cell = (category, sub) => (parts, system) => {
    const rate = named(parts, sub);
    return html`<td style=${{ "--heat": (rate?.value ?? 0) / best }}>
      ${rate && html`<a href=${tasksLink({ system, category, sub })} title=${described(rate)}><b>${rate.text}</b> <small>${rate.count}</small></a>`}
    </td>`;
  };
  const rows = (category) =>
    unique(partsOf(category).flat().map((part) => part.name)).map(
      (sub) => html`<tr><th scope="row">${sub}</th>${partsOf(category).map(cell(category, sub))}</tr>`,
    );
  return html`<div class="scrolls"><table class="heatmap" style=${{ "--columns": report.systems.length }}>
    <thead><tr><td />${report.systems.map((system) => html`<th scope="col">${system.name}</th>`)}</tr></thead>
    ${categoryNames().map(
      (category) => html`<tbody>
        <tr><th class="category" scope="rowgroup" colspan=${report.systems.length + 1}>${category}</th></tr>
        ${rows(category)}
      </tbody>`,
    )}
  </table></div>`;
}

function CostChart() {
  const points = report.systems
    .map((found, system) => ({ ...found, system }))
    .filter((point) => point.cost && point.overall.value !== null);
  if (!points.length) return html`<p class="aside">The cost of these answers is unknown.</p>`;
  const most = axisEnd(points.map((point) => point.overall));
  const dearest = points.reduce((one, other) => (other.cost.value > one.cost.value ? other : one)).cost;
  const mark = ({ system, name, cost, overall }, number) => {
    const [low, high] = overall.bounds;
    const place = { ...colourOf(system), left: share(cost.value, dearest.value || 1) };
    return html`<span class="stem" style=${{ ...place, bottom: share(low, most), height: share(high - low, most) }} />
      <a class="point" style=${{ ...place, bottom: share(overall.value, most) }} href=${tasksLink({ system })}
        aria-label=${`${name}: ${described(overall)}, ${cost.text} a task`}>${number + 1}</a>`;
  };
  return html`<div class="scatter">
      <span class="top">${Math.round(100 * most)}%</span><span class="origin">0</span><span class="end">${dearest.text} a task</span>
      ${points.map(mark)}
    </div>
    <ol class="legend">${points.map(({ name, cost, overall }) => html`<li>${name}: ${overall.text} (${overall.count}) at ${cost.text} a task</li>`)}</ol>
    ${points.length < report.systems.length && html`<p class="aside">Systems of unknown cost are not drawn.</p>`}`;
}
