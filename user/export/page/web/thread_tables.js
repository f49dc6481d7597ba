// The tables of threads and of processes, whose rows narrow the rest of the page.

import { groupBy, sumOf } from "../../../output/page/kit/collections.js";
import { make } from "../../../output/page/kit/dom.js";
import { formatCount, formatTime } from "../../../output/page/kit/format.js";
import { SortableTable } from "../../../output/page/kit/table.js";
import { spreadShare } from "./clock.js";
import { overlap } from "./spans.js";
import { GROUPS, RESTING, RUNNABLE, RUNNING, groupOf } from "./states.js";
import { measure } from "./tables.js";

/** @typedef {Span & {threads: Thread[], groups: number[], switches: number}} ThreadRow one thread, or several */

/** @param {Scope} scope */
function threadRows(scope) {
  const { run } = scope;
  const span = scope.cutting();
  /** @type {ThreadRow[]} */
  const rows = run.threads.map((thread) =>
    ({ threads: [thread], start: thread.start, end: thread.end, groups: GROUPS.map(() => 0), switches: 0 }));
  for (const { thread, state, idle, total } of scope.sharesOfAll) rows[thread].groups[groupOf(state, idle)] += total;
  for (const cell of run.switches.cells) {
    rows[cell.thread].switches += cell.count * (span ? spreadShare(run.threads[cell.thread], cell, span) : 1);
  }
  return rows.filter((row) => scope.fraction(row) > 0);
}

/**
 * @param {Scope} scope
 * @returns {ThreadRow[]}
 */
function processRows(scope) {
  const own = threadRows(scope).filter(({ threads }) => !threads[0].pooled);
  return Array.from(groupBy(own, ({ threads }) => threads[0].processId).values(), (rows) => ({
    threads: rows.map(({ threads }) => threads[0]),
    start: rows.reduce((first, { start }) => Math.min(first, start), Infinity),
    end: rows.reduce((last, { end }) => Math.max(last, end), 0),
    groups: GROUPS.map((_, group) => sumOf(rows, ({ groups }) => groups[group])),
    switches: sumOf(rows, ({ switches }) => switches),
  }));
}

/** @param {ThreadRow} row */
function divisionBar({ groups }) {
  const whole = groups.reduce((a, b) => a + b);
  return make("div", "stacked small", ...GROUPS.flatMap(({ id, title }, group) => {
    if (groups[group] <= 0) return [];
    const piece = make("span", id);
    piece.style.flexGrow = String((1000 * groups[group]) / whole);
    piece.title = `${title}: ${formatTime(groups[group])}`;
    return [piece];
  }));
}

/**
 * @param {Scope} scope
 * @param {string} key
 * @param {Column<ThreadRow>[]} names the first columns
 * @param {(scope: Scope) => ThreadRow[]} rows
 * @param {string[]} without the titles of columns to leave out
 */
function narrowingTable(scope, key, names, rows, without = []) {
  /** @type {(row: ThreadRow) => number} */
  const waiting = ({ groups }) => groups.slice(RUNNABLE + 1).reduce((a, b) => a + b);
  /** @type {(row: ThreadRow) => number} */
  const lifetime = ({ start, end }) => overlap(scope.extent(), start, end);
  /** @type {(row: ThreadRow) => number} */
  const busyness = ({ groups }) => Math.round((1e4 * groups[RUNNING]) / Math.max(1, sumOf(groups, (time) => time)));
  /** @type {Column<ThreadRow>[]} */
  const times = [
    { title: "Division", value: busyness, show: divisionBar },
    measure(scope, "Running", (row) => row.groups[RUNNING], formatTime, true),
    measure(scope, "Ready", (row) => row.groups[RUNNABLE]),
    measure(scope, "Waiting", waiting),
    measure(scope, "Blocked", (row) => waiting(row) - row.groups[RESTING]),
    measure(scope, "Switches", (row) => row.switches, formatCount),
  ];
  /** @type {Column<ThreadRow>} */
  const lifetimes = { title: "Lifetime", value: lifetime, numeric: true, show: (row) => formatTime(lifetime(row)) };
  /** @type {TableSpec<ThreadRow>} */
  const spec = {
    key,
    columns: [
      ...names,
      ...(scope.run.profile.cells.length ? times : []),
      lifetimes,
    ].filter(({ title }) => !without.includes(title)),
    rows: () => rows(scope),
    note: () => "Choose rows to narrow the rest of the page.",
    activate: ({ threads }) => scope.toggleThreads(threads.map(({ index }) => index)),
    pressed: ({ threads }) => threads.every(({ index }) => scope.threads.has(index)),
  };
  return new SortableTable(spec);
}

/**
 * @param {Scope} scope
 * @param {string} key
 */
export function threadTable(scope, key) {
  return narrowingTable(scope, key, [
    { title: "Thread", value: ({ threads: [thread] }) => thread.name },
    { title: "TID", value: ({ threads: [thread] }) => (thread.pooled ? "" : thread.tid) },
    {
      title: "Process",
      value: ({ threads: [thread] }) => (thread.pooled ? "" : `${thread.pid}: ${thread.command || thread.process}`),
      decorate: (cell) => cell.classList.add("brief"),
    },
  ], threadRows);
}

/**
 * @param {Scope} scope
 * @param {string} key
 */
export function processTable(scope, key) {
  return narrowingTable(scope, key, [
    { title: "Process", value: ({ threads: [thread] }) => thread.process || String(thread.pid) },
    { title: "PID", value: ({ threads: [thread] }) => thread.pid },
    {
      title: "Command",
      value: ({ threads: [thread] }) => thread.command,
      decorate: (cell) => cell.classList.add("command"),
    },
    { title: "Threads", numeric: true, value: ({ threads }) => threads.length },
  ], processRows, ["Division", "Waiting", "Switches"]);
}
