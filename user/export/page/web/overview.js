// The answer that the page opens on: how the time divides, and what to look at first.

import { addTo, largestOf, sumOf } from "../../../output/page/kit/collections.js";
import { button, byId, make } from "../../../output/page/kit/dom.js";
import { counted, formatCount, formatShare, formatSpan, formatTime, respelled } from "../../../output/page/kit/format.js";
import { functionTimes } from "./functions.js";
import { threadLabel } from "./labels.js";
import { tabOfReport } from "./reports.js";
import { overlap, waitsIn } from "./spans.js";
import { GROUPS, RESTING, groupOf } from "./states.js";
import { tabOfRole } from "./tabs.js";

const MOST_STALLS = 3;
const MOST_CHIPS = 4;

/**
 * @param {Scope} scope
 * @param {number} running
 */
function showFigures(scope, running) {
  const { start, end } = scope.extent();
  const threads = sumOf(scope.run.threads, (thread) =>
    scope.includes(thread.index) && scope.fraction(thread) > 0 ? thread.count : 0);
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
  for (const { state, total, idle } of scope.shares) addTo(byState, idle ? "" : state, total);
  const states = Array.from(byState).filter(([, total]) => total > 0).sort((a, b) => b[1] - a[1]);
  const whole = sumOf(states, ([, total]) => total);
  const parts = GROUPS.map((group, index) => {
    const own = states.filter(([state]) => (state ? groupOf(state) : RESTING) === index);
    const kinds = group.states.length > 2 ? own.map(([state]) => state).join(", ") : "";
    return { ...group, kinds, total: sumOf(own, ([, total]) => total) };
  });
  const [running, ...others] = parts;
  const spinning = sumOf(scope.shares, ({ state, stack, total }) =>
    state === "running" && scope.run.spinning.has(stack) ? total : 0);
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
  if (hot && hot.self > 0) add("Hottest function", hot.name, hot.self, () => guide.searchFlame(hot.name, "cpu"));
  const lock = largestOf(run.tallies.locks.sum(scope), (cell) => cell.total);
  if (lock) add("Most contended lock", lock.name, lock.total, () => guide.openTable("Locks"));
  const range = largestOf(run.tallies.marks.sum(scope), (cell) => cell.total);
  if (range && range.total > 0) add("Largest range", range.name, range.total, () => guide.openTable("Marks"));
  const ranges = run.tallies.ranges.sum(scope);
  for (const role of ["step", "operator", "kernel", "collective", "other"]) {
    const row = largestOf(ranges.filter(({ detail }) => detail === role), ({ total }) => total);
    const title = `Largest ${role === "other" ? "range" : role}`;
    if (!row || (role === "other" && found.length)) continue;
    add(title, row.name, row.total, () => guide.openTable(tabOfRole(role)));
  }

  /** @type {(wait: Wait) => number} */
  const waited = ({ start, woken }) => overlap(scope.extent(), start, woken);
  const blocked = run.threads
    .filter((thread) => scope.includes(thread.index))
    .flatMap((thread) => waitsIn(thread, scope.extent()))
    .filter((wait) => !wait.idle && wait.kind !== "join" && wait.kind !== "child");
  const longest = largestOf(blocked, waited);
  if (longest && waited(longest) > 0) {
    const what = longest.object || longest.call || GROUPS[groupOf(longest.kind)].title;
    const name = `${what} in ${threadLabel(run.threads[longest.thread])}`;
    add("Longest blocked wait", name, waited(longest), () => guide.reveal(longest));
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
  return make("li", "", make("b", "", respelled(linked ? text : summary)),
    linked ? button("link", () => guide.openTable(tab), `${tab} →`) : "", make("div", "muted", respelled(advice)));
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
    ...(threads.size > MOST_CHIPS
      ? [chip(counted(threads.size, "thread"), () => scope.select(span, []))]
      : Array.from(threads, (index) => chip(threadLabel(run.threads[index]), () => scope.toggleThreads([index])))),
  );
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 */
function showStalls(scope, guide) {
  const stalls = scope.stalls();
  byId("stalls").hidden = stalls.length === 0;
  byId("stalls").replaceChildren(
    make("h3", "", "Stalls", button("link", () => guide.openTable("Stalls"), `All ${formatCount(stalls.length)} →`)),
    ...stalls.slice(0, MOST_STALLS).map((stall) => button("lead", () => guide.reveal(stall),
      make("span", "muted", make("i", "swatch stall"), stall.timeOfDay),
      make("code", "", `${threadLabel(scope.run.threads[stall.thread])} was ${stall.doing}` +
        (stall.cause && `, while ${stall.cause}`)),
      make("span", "number", formatTime(stall.length)))));
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 */
export function startOverview(scope, guide) {
  byId("findings").replaceChildren(...scope.run.findings.map((finding) => findingItem(finding, guide)));
  byId("no-findings").hidden = scope.run.findings.length > 0;
  byId("all-causes").addEventListener("click", () => guide.openTable("Causes"));
  byId("clear-selection").addEventListener("click", () => scope.select(null, []));
  scope.watch(() => {
    showDivision(scope);
    showSelection(scope);
    showStalls(scope, guide);
    byId("leads").replaceChildren(...leads(scope, guide));
    byId("findings-scope").hidden = scope.isAll() || scope.run.findings.length === 0;
  });
}
