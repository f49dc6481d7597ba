// The row of tables. Each is made when it is first opened.

import { keepInAddress } from "../../../output/page/kit/address.js";
import { entryOf } from "../../../output/page/kit/collections.js";
import { button, byId, goTo, make } from "../../../output/page/kit/dom.js";
import { causeTable, stallTable } from "./cause_tables.js";
import { counterTable } from "./counters.js";
import { showReport, tabOfReport } from "./reports.js";
import { functionTable, tallyTable } from "./tables.js";
import { processTable, threadTable } from "./thread_tables.js";

/** The tabs of a trace's ranges, each with its first column's title and the roles that it holds. */
const RANGE_TABS = [
  ["Steps", "Step", "step"],
  ["Operators", "Operator", "operator"],
  ["Kernels", "Kernel", "kernel"],
  ["Communication", "Call", "collective", "communication"],
  ["Copies", "Copy", "copy"],
  ["Runtime calls", "Call", "runtime", "sync"],
];

/** @param {string} role of a range */
export function tabOfRole(role) {
  return (RANGE_TABS.find((tab) => tab.includes(role, 2)) || ["Other ranges"])[0];
}

/**
 * Adds the view's tables from `unspool report` under a table, or makes a tab of them alone.
 * @param {Scope} scope
 * @param {string} title
 * @param {((key: string) => {element: HTMLElement, refresh(): void}) | null} createOwn
 * @returns {Tab}
 */
function tabOf(scope, title, createOwn) {
  const create = () => {
    const own = createOwn && createOwn(title);
    const reports = scope.run.reports.filter((report) => tabOfReport(report) === title);
    // A view's first section is its totals, which the page's own table has too, unless it had no room.
    const hasAll = own && (title !== "Causes" || scope.run.causes.every(({ chain }) => chain.state));
    const rest = hasAll ? reports.filter(({ first }) => !first) : reports;
    const remark = make("p", "whole-run", "What follows is about the whole run, not the selection.");
    const refresh = () => {
      remark.hidden = scope.isAll() || rest.length === 0;
      if (own) own.refresh();
    };
    const finished = rest.flatMap((report, index) => showReport(report, `${title}${index + 1}`));
    return { element: make("div", "", own ? own.element : "", remark, ...finished), refresh };
  };
  return { title, create };
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 */
function availableTabs(scope, guide) {
  const { run } = scope;
  /** @type {Tab[]} */
  const tabs = [];
  /** @type {(title: string, wanted: unknown, create: Parameters<typeof tabOf>[2]) => void} */
  const add = (title, wanted, create) => {
    if (wanted) tabs.push(tabOf(scope, title, create));
  };
  /** @type {(title: string, tally: Tallied, titles: string[], holds?: (detail: string) => boolean) => void} */
  const addTally = (title, tally, titles, holds = () => true) =>
    add(title, tally.cells.some(({ detail }) => holds(detail)), (key) =>
      tallyTable(scope, guide, { key, tally, titles, holds }));

  for (const [title, name] of [...RANGE_TABS, ["Other ranges", "Range"]]) {
    addTally(title, run.tallies.ranges, [name, "", "Count"], (role) => tabOfRole(role) === title);
  }
  add("Threads", run.threads.length, (key) => threadTable(scope, key));
  add("Functions", run.profile.cells.length, (key) => functionTable(scope, key));
  add("Processes", run.threads.some(({ pooled }) => !pooled), (key) => processTable(scope, key));
  add("Causes", run.causes.length, (key) => causeTable(scope, guide, key));
  add("Stalls", run.stalls.length, (key) => stallTable(scope, guide, key));
  addTally("Waits", run.tallies.waits, ["Call", "Kind", "Waits"]);
  addTally("Locks", run.tallies.locks, ["Lock", "Where", "Waits"]);
  addTally("Syscalls", run.tallies.syscalls, ["Syscall", "", "Calls"]);
  addTally("Marks", run.tallies.marks, ["Mark", "Domain", "Count"]);
  addTally("Calls", run.tallies.calls, ["Function", "", "Calls"]);
  add("Host counters", run.counters.length, (key) => counterTable(scope, key));
  // Of a trace, the views about waiting only say that they know nothing.
  const reports = run.reports.filter(({ layout }) => layout !== "lines" || run.profile.cells.length);
  for (const tab of reports.map(tabOfReport)) add(tab, !tabs.some(({ title }) => title === tab), null);
  return tabs;
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 */
export function startTabs(scope, guide) {
  const tabs = availableTabs(scope, guide);
  /** @type {Map<Tab, ReturnType<Tab["create"]>>} */
  const made = new Map();
  let current = 0;

  /** @param {number} index */
  const open = (index) => {
    const table = entryOf(made, tabs[index], tabs[index].create);
    current = index;
    buttons.forEach((element, other) => {
      element.setAttribute("aria-selected", String(other === index));
      element.tabIndex = other === index ? 0 : -1;
    });
    table.refresh();
    if (!table.element.isConnected) byId("table").replaceChildren(table.element);
  };
  /** @param {string} wanted */
  const indexOf = (wanted) => tabs.findIndex(({ title }) => title === wanted);
  const buttons = tabs.map(({ title }, index) => button("", () => open(index), title));

  for (const element of buttons) element.setAttribute("role", "tab");
  byId("tabs").replaceChildren(...buttons);
  byId("tabs").addEventListener("keydown", ({ key, altKey }) => {
    if (altKey || (key !== "ArrowLeft" && key !== "ArrowRight")) return;
    open((current + (key === "ArrowLeft" ? tabs.length - 1 : 1)) % tabs.length);
    buttons[current].focus();
  });
  if (tabs.length) {
    scope.watch(() => open(current));
    keepInAddress("tab", {
      read: () => (current ? tabs[current].title : ""),
      write: (title) => open(Math.max(0, indexOf(title))),
    });
  }
  return {
    /** @param {string} wanted */
    hasTable: (wanted) => indexOf(wanted) >= 0,
    /** @param {string} wanted */
    openTable: (wanted) => {
      open(indexOf(wanted));
      goTo(byId("tables-card"), buttons[current]);
    },
  };
}
