// The row of tables. Each is made when it is first opened.

import { counterTable } from "./counters.js";
import { button, byId, make } from "./dom.js";
import { showReport, tabOfReport } from "./reports.js";
import { entryOf } from "./spans.js";
import { functionTable, threadTable, totalsTable } from "./tables.js";

/**
 * Adds the view's tables from `unspool report` under a table, or makes a tab of them alone.
 * @param {Scope} scope
 * @param {string} title
 * @param {(() => {element: HTMLElement, refresh(): void}) | null} createOwn
 * @returns {Tab}
 */
function tabOf(scope, title, createOwn) {
  const create = () => {
    const own = createOwn && createOwn();
    const reports = scope.run.reports.filter((report) => tabOfReport(report) === title);
    // A view's first section is its totals, which the page's own table has too.
    const rest = own ? reports.filter(({ first }) => !first) : reports;
    const remark = make("p", "whole-run", "What follows is about the whole run, not the selection.");
    const refresh = () => {
      remark.hidden = !scope.narrowed() || rest.length === 0;
      if (own) own.refresh();
    };
    return { element: make("div", "", own ? own.element : "", remark, ...rest.flatMap(showReport)), refresh };
  };
  return { title, create };
}

/** @param {Scope} scope */
function availableTabs(scope) {
  const { run } = scope;
  /** @type {Tab[]} */
  const tabs = [];
  /** @type {(title: string, totals: Totals, columns: string[]) => void} */
  const addTotals = (title, totals, columns) => {
    if (totals.cells.length) tabs.push(tabOf(scope, title, () => totalsTable(scope, totals, columns)));
  };

  if (run.threads.length) tabs.push(tabOf(scope, "Threads", () => threadTable(scope)));
  if (run.profile.cells.length) tabs.push(tabOf(scope, "Functions", () => functionTable(scope)));
  addTotals("Waits", run.waits, ["Call", "Kind", "Waits"]);
  addTotals("Locks", run.locks, ["Lock", "Where", "Waits"]);
  addTotals("Syscalls", run.syscalls, ["Syscall", "", "Calls"]);
  addTotals("Marks", run.marks, ["Mark", "Domain", "Count"]);
  addTotals("Calls", run.calls, ["Function", "", "Calls"]);
  if (run.counters.length) tabs.push(tabOf(scope, "Host counters", () => counterTable(scope)));
  for (const tab of run.reports.map(tabOfReport)) {
    if (!tabs.some(({ title }) => title === tab)) tabs.push(tabOf(scope, tab, null));
  }
  return tabs;
}

/** @param {Scope} scope */
export function startTabs(scope) {
  const tabs = availableTabs(scope);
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
  const buttons = tabs.map(({ title }, index) => button("", () => open(index), title));

  for (const element of buttons) element.setAttribute("role", "tab");
  byId("tabs").replaceChildren(...buttons);
  byId("tabs").addEventListener("keydown", ({ key }) => {
    if (key !== "ArrowLeft" && key !== "ArrowRight") return;
    open((current + (key === "ArrowLeft" ? tabs.length - 1 : 1)) % tabs.length);
    buttons[current].focus();
  });
  if (tabs.length) scope.watch(() => open(current));
  return {
    /** @param {string} wanted */
    hasTable: (wanted) => tabs.some(({ title }) => title === wanted),
    /** @param {string} wanted */
    openTable: (wanted) => {
      open(tabs.findIndex(({ title }) => title === wanted));
      byId("tables-card").scrollIntoView();
    },
  };
}
