// The first screen: what someone would quote, and then the pictures.

function Facts({ facts }) {
  return html`<dl>${facts.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl>`;
}

function ScoreCard({ system }) {
  const { name, overall, overRuns, judge, caveats } = report.systems[system];
  return html`<article class="card score" style=${colourOf(system)}>
    <h2>${name}</h2>
    <a class="big" href=${tasksLink({ system })}>${overall.text}</a>
    <p>
      95% interval ${overall.interval}<br />
      <a href=${tasksLink({ system, outcome: "solved" })}>${overall.count} solved</a>${overRuns && html`<br />${overRuns}`}
    </p>
    <p class="aside">Judge: ${judge}</p>
    <p class="tags">${caveats.map(([outcome, text]) => html`<a href=${tasksLink({ system, outcome })}>${text}</a>`)}</p>
  </article>`;
}

function Section({ id, title, children }) {
  return html`<section class="card" id=${id}><h2>${title}</h2>${children}</section>`;
}

function Overview() {
  return html`<h1 class="unseen" tabindex="-1">Overview</h1>
    <div class="scores">${report.systems.map((_, system) => html`<${ScoreCard} system=${system} />`)}</div>
    ${report.warnings.length > 0 && html`<ul class="warnings">${report.warnings.map((text) => html`<li>${text}</li>`)}</ul>`}
    ${report.comparison &&
    html`<${Section} id="comparison" title="Against the baseline, task by task">
      <${Facts} facts=${report.comparison} />
      <p class="tags">
        <a href=${tasksLink({ outcome: "gained" })}>Tasks gained</a><a href=${tasksLink({ outcome: "lost" })}>Tasks lost</a>
      </p>
    <//>`}
    ${report.agreement.length > 0 &&
    html`<${Section} id="agreement" title="Do the judges agree?">
      ${report.agreement.map((facts) => html`<${Facts} facts=${facts} />`)}
      <p class="tags"><a href=${tasksLink({ outcome: "judges_differ" })}>Tasks where they differ</a></p>
    <//>`}
    <div class="columns">
      <${Section} id="systems" title="Solve rate by category">
        <${SystemsChart} />
        <p class="aside">Lines are 95% intervals, clustered by context.</p>
      <//>
      <${Section} id="heatmap" title="By sub-category"><${Heatmap} /><//>
      <${Section} id="lengths" title="By input length, in tokens"><${LengthChart} /><//>
      <${Section} id="cost" title="Against the cost of answering"><${CostChart} /><//>
    </div>
    ${report.systems.map(({ name, facts }) => html`<${Section} title=${`All about ${name}`}><${Facts} facts=${facts} /><//>`)}`;
}
