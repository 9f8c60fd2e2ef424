// Chooses the view that the address names.

function App() {
  const state = useAddress();
  const matches = useMatches(state);
  const task = state.view === "task" && /^\d+$/.test(state.task) ? report.tasks[state.task] : undefined;
  const view = task ? "task" : state.view === "tasks" ? "tasks" : "overview";
  const hasMoved = useRef(false);
  // As on a new page: at the top, with the keyboard at its heading.
  useLayoutEffect(() => {
    if (hasMoved.current) document.querySelector("h1").focus({ preventScroll: true });
    if (hasMoved.current) scrollTo(0, 0);
    hasMoved.current = true;
  }, [view, task]);
  const tab = (href, words, isHere) => html`<a href=${href} aria-current=${isHere ? "page" : undefined}>${words}</a>`;
  return html`<header>
      <b>CL-bench report</b>
      <nav>${tab("#", "Overview", view === "overview")}${tab(tasksLink({}), "Tasks", view !== "overview")}</nav>
    </header>
    <main>
      ${view === "overview" && html`<${Overview} />`}
      ${view === "tasks" && html`<${TaskList} state=${state} matches=${matches} />`}
      ${task && html`<${TaskView} state=${state} task=${task} matches=${matches} />`}
    </main>`;
}

preact.render(html`<${App} />`, document.getElementById("app"));
