// The answer that the page opens on: how the time divides, and what to look at first.

import { button, byId, make } from "./dom.js";
import { formatCount, formatShare, formatSpan, formatTime, threadLabel } from "./format.js";
import { functionTimes } from "./functions.js";
import { tabOfReport } from "./reports.js";
import { addTo, largestOf, overlap, sumOf, waitsIn } from "./spans.js";
import { GROUPS, groupOf } from "./states.js";

/**
 * @typedef {object} Guide takes the reader to a part of the page
 * @property {(name: string) => void} searchFlame
 * @property {(title: string) => boolean} hasTable
 * @property {(title: string) => void} openTable
 * @property {(item: Wait) => void} reveal
 */

/**
 * @param {Scope} scope
 * @param {number} running
 */
function showFigures(scope, running) {
  const { start, end } = scope.extent();
  const threads = sumOf(scope.run.threads, (thread) =>
    scope.includes(thread.index) && (!scope.span || overlap(thread, start, end) > 0) ? thread.count : 0);
  /** @type {(value: string, title: string) => HTMLElement} */
  const figure = (value, title) => make("div", "", make("b", "", value), make("span", "muted", title));
  const cpu = [
    figure(scope.approximate(formatTime(running)), "CPU time"),
    figure(scope.approximate((running / (end - start)).toFixed(2)), "CPUs busy, on average"),
  ];
  byId("figures").replaceChildren(
    figure(formatTime(end - start), scope.span ? "selected" : "elapsed"),
    ...(scope.run.profile.cells.length ? cpu : []),
    figure(formatCount(threads), threads === 1 ? "thread" : "threads"),
  );
}

/** @param {Scope} scope */
function showDivision(scope) {
  /** @type {Map<string, number>} */
  const byState = new Map();
  for (const { state, total } of scope.shares) addTo(byState, state, total);
  const states = Array.from(byState).filter(([, total]) => total > 0).sort((a, b) => b[1] - a[1]);
  const whole = sumOf(states, ([, total]) => total);
  const parts = GROUPS.map((group, index) => {
    const own = states.filter(([state]) => groupOf(state) === index);
    const kinds = group.states.length > 2 ? own.map(([state]) => state).join(", ") : "";
    return { ...group, kinds, total: sumOf(own, ([, total]) => total) };
  });
  const [running, ...others] = parts;
  const spinning = sumOf(scope.shares, ({ state, stack, total }) =>
    state === "running" && scope.run.stacks.spinning.has(stack) ? total : 0);
  const shown = [
    { ...running, total: running.total - spinning },
    { id: "spinning", title: "Spinning", kinds: "on a CPU, estimated from samples", total: spinning },
    ...others,
  ].filter((part) => part.total >= 0.5);

  showFigures(scope, running.total);
  byId("division-bar").hidden = shown.length === 0;
  byId("division-bar").replaceChildren(...shown.map((part) => {
    const piece = make("span", part.id);
    piece.style.flexGrow = String((1000 * part.total) / whole);
    piece.title = `${part.title}: ${formatShare(part.total, whole)}`;
    return piece;
  }));
  byId("division").replaceChildren(...shown.map((part) => {
    const row = make("tr", "",
      make("td", "", make("i", `swatch ${part.id}`), part.title, " ", make("span", "muted", part.kinds)),
      make("td", "number", scope.approximate(formatTime(part.total))),
      make("td", "number share", formatShare(part.total, whole)));
    row.dataset.group = part.id;
    row.dataset.ns = String(Math.round(part.total));
    return row;
  }));
}

/**
 * The largest item of each sort in the selection.
 * @param {Scope} scope
 * @param {Guide} guide
 */
function leads(scope, guide) {
  const { run } = scope;
  /** @type {HTMLElement[]} */
  const found = [];
  /** @type {(title: string, name: string, ns: number, action: () => void) => void} */
  const add = (title, name, ns, action) => {
    found.push(button("lead", action, make("span", "muted", title), make("code", "", name),
      make("span", "number", scope.approximate(formatTime(ns)))));
  };

  const hot = largestOf(functionTimes(scope).filter(({ module }) => module), (row) => row.self);
  if (hot && hot.self > 0) add("Hottest function", hot.name, hot.self, () => guide.searchFlame(hot.name));
  const lock = largestOf(scope.sum(run.locks), (cell) => cell.total);
  if (lock) add("Most contended lock", lock.name, lock.total, () => guide.openTable("Locks"));
  const range = largestOf(scope.sum(run.marks), (cell) => cell.total);
  if (range && range.total > 0) add("Largest range", range.name, range.total, () => guide.openTable("Marks"));

  const blocked = run.threads
    .filter((thread) => scope.includes(thread.index))
    .flatMap((thread) => waitsIn(thread, scope.extent()))
    .filter((wait) => !wait.idle && wait.kind !== "join" && wait.kind !== "child");
  const longest = largestOf(blocked, (wait) => wait.end - wait.start);
  if (longest) {
    const what = longest.object || longest.call || GROUPS[groupOf(longest.kind)].title;
    const name = `${what} in ${threadLabel(run.threads[longest.thread])}`;
    add("Longest blocked wait", name, longest.end - longest.start, () => guide.reveal(longest));
  }
  return found;
}

/**
 * Where the terminal says "See --view locks.", the page has a link.
 * @param {string[]} finding
 * @param {Guide} guide
 */
function findingItem([summary, advice], guide) {
  const [, text, view] = /^(.*) See --view ([a-z-]+)(?: .*)?\.$/.exec(summary) || ["", summary, ""];
  const tab = view && tabOfReport({ view });
  const linked = tab && guide.hasTable(tab);
  return make("li", "", make("b", "", linked ? text : summary),
    linked ? button("link", () => guide.openTable(tab), `${tab} →`) : "", make("div", "muted", advice));
}

/** @param {Scope} scope */
function showSelection(scope) {
  const { span, threads, run } = scope;
  /** @type {(text: string, remove: () => void) => HTMLElement} */
  const chip = (text, remove) => {
    const element = button("chip", remove, text);
    element.setAttribute("aria-label", `Deselect ${text}`);
    return element;
  };
  byId("selection").hidden = !scope.narrowed();
  byId("chips").replaceChildren(
    ...(span ? [chip(formatSpan(span), () => scope.selectSpan(null))] : []),
    ...Array.from(threads, (index) =>
      chip(threadLabel(run.threads[index]), () => scope.toggleThread(index))),
  );
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 */
export function startOverview(scope, guide) {
  byId("findings").replaceChildren(...scope.run.findings.map((finding) => findingItem(finding, guide)));
  byId("clear-selection").addEventListener("click", () => scope.select(null, []));
  scope.watch(() => {
    showDivision(scope);
    showSelection(scope);
    const found = leads(scope, guide);
    const nothing = found.length === 0 && scope.run.findings.length === 0;
    byId("leads").replaceChildren(...(nothing ? [make("p", "muted", "Nothing stands out.")] : found));
    byId("findings-scope").hidden = !scope.narrowed() || scope.run.findings.length === 0;
  });
}
