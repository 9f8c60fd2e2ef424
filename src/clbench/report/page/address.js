// The view lives in the address, so that links, reload and Back all work.

const { useEffect, useMemo, useRef, useState, useLayoutEffect } = preactHooks;
const html = htm.bind(preact.h);

const FILTERS = ["system", "run", "category", "sub", "length", "outcome", "q"];

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function link(state) {
  const set = Object.entries(state).filter(([, value]) => value !== undefined && value !== "");
  return `#${new URLSearchParams(set)}`;
}

const tasksLink = (filters) => link({ view: "tasks", ...filters });
const filtersOf = (state) => Object.fromEntries(FILTERS.map((name) => [name, state[name]]));

function go(state, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", link(state));
  dispatchEvent(new Event("hashchange"));
}

function useAddress() {
  const [state, setState] = useState(readAddress);
  useLayoutEffect(() => addEventListener("hashchange", () => setState(readAddress())), []);
  return state;
}
