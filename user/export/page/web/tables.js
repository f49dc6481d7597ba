// The tables that follow the selection.

import { make } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { functionTimes, lineTimes } from "./functions.js";
import { overlap } from "./spans.js";
import { GROUPS, RUNNABLE, RUNNING, groupOf } from "./states.js";
import { SortableTable } from "./table.js";

/**
 * @template Row
 * @param {Scope} scope
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
function measure(scope, title, value, format = formatTime, main = false) {
  return { title, value, main, numeric: true, show: (row) => scope.approximate(format(value(row))) };
}

/** @typedef {{thread: Thread, groups: number[], switches: number}} ThreadRow */

/** @param {Scope} scope */
function threadRows(scope) {
  const { run, span } = scope;
  /** @type {ThreadRow[]} */
  const rows = run.threads.map((thread) => ({ thread, groups: GROUPS.map(() => 0), switches: 0 }));
  for (const { thread, state, total } of scope.sharesOfAll) rows[thread].groups[groupOf(state)] += total;
  for (const cell of run.switches.cells) rows[cell.thread].switches += cell.count * scope.fraction(cell);
  return rows.filter(({ thread }) => !span || overlap(span, thread.start, thread.end) > 0);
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

/** @param {Scope} scope */
export function threadTable(scope) {
  /** @type {(row: ThreadRow) => number} */
  const waiting = ({ groups }) => groups.slice(RUNNABLE + 1).reduce((a, b) => a + b);
  /** @type {(row: ThreadRow) => number} */
  const lifetime = ({ thread }) => overlap(scope.extent(), thread.start, thread.end);
  /** @type {Column<ThreadRow>[]} */
  const times = [
    { title: "Division", value: (row) => Math.round((1e4 * row.groups[RUNNING]) / lifetime(row)), show: divisionBar },
    measure(scope, "Running", (row) => row.groups[RUNNING], formatTime, true),
    measure(scope, "Ready", (row) => row.groups[RUNNABLE]),
    measure(scope, "Waiting", waiting),
    measure(scope, "Switches", (row) => row.switches, formatCount),
  ];
  /** @type {TableSpec<ThreadRow>} */
  const spec = {
    columns: [
      { title: "Thread", value: ({ thread }) => thread.name },
      { title: "TID", value: ({ thread }) => (thread.pooled ? "" : thread.tid) },
      { title: "Process", value: ({ thread }) => (thread.pooled ? "" : `${thread.process} (${thread.pid})`) },
      ...(scope.run.profile.cells.length ? times : []),
      { title: "Lifetime", value: lifetime, numeric: true, show: (row) => formatTime(lifetime(row)) },
    ],
    rows: () => threadRows(scope),
    note: () => "Choose threads to narrow the rest of the page.",
    activate: ({ thread }) => scope.toggleThread(thread.index),
    pressed: ({ thread }) => scope.threads.has(thread.index),
  };
  return new SortableTable(spec);
}

/** @returns {Column<import("./functions.js").Times>[]} */
function timeColumns() {
  /** @type {[string, "self" | "cpu" | "waiting" | "wall"][]} */
  const fields = [["Own CPU", "self"], ["CPU", "cpu"], ["Waiting", "waiting"], ["Wall", "wall"]];
  return fields.map(([title, field]) => ({
    title,
    numeric: true,
    main: field === "self",
    value: (row) => row[field],
    show: (row) => (row[field] >= 0.5 ? `~${formatTime(row[field])}` : "0"),
  }));
}

/**
 * @param {Scope} scope
 * @param {number} id of a function
 */
function hotLines(scope, id) {
  const rows = lineTimes(scope, id).sort((a, b) => b.wall - a.wall);
  if (rows.length === 0) return make("p", "muted", "Its lines are not known; build it with -g.");
  /** @type {TableSpec<import("./functions.js").LineTimes>} */
  const spec = {
    columns: [{ title: "Line", value: (row) => row.place }, ...timeColumns()],
    rows: () => rows,
  };
  const table = new SortableTable(spec);
  table.refresh();
  return table.element;
}

/** @param {Scope} scope */
export function functionTable(scope) {
  /** @type {TableSpec<import("./functions.js").FunctionTimes>} */
  const spec = {
    columns: [
      { title: "Function", value: (row) => row.name },
      { title: "Module", value: (row) => row.module },
      ...timeColumns(),
    ],
    rows: () => functionTimes(scope).sort((a, b) => b.wall - a.wall),
    note: () => "Own CPU includes inlined code and the kernel’s work; the rest include all callees. " +
      "Choose a function for its lines.",
    activate: (row) => hotLines(scope, row.id),
  };
  return new SortableTable(spec);
}

/**
 * @param {Scope} scope
 * @param {Totals} totals
 * @param {string[]} titles of the name, the detail if there is one, and the count
 */
export function totalsTable(scope, totals, [name, detail, count]) {
  /** @type {Column<Cell>[]} */
  const columns = [{ title: name, value: (cell) => cell.name }];
  if (detail) columns.push({ title: detail, value: (cell) => cell.detail });
  columns.push(measure(scope, count, (cell) => cell.count, formatCount));
  if (totals.cells.some((cell) => cell.errors > 0)) {
    columns.push(measure(scope, "Errors", (cell) => cell.errors, formatCount));
  }
  /** @type {Map<string, number>} */
  let idle = new Map();
  const hasIdle = totals === scope.run.waits && scope.run.idle.cells.length > 0;
  /** @type {(cell: Cell) => string} */
  const key = (cell) => `${cell.name}\n${cell.detail}`;
  if (hasIdle) {
    columns.push(measure(scope, "Blocked", (cell) => Math.max(0, cell.total - (idle.get(key(cell)) || 0)),
      formatTime, true));
  }
  columns.push(
    measure(scope, "Total", (cell) => cell.total, formatTime, !hasIdle),
    measure(scope, "Mean", (cell) => (cell.count ? cell.total / cell.count : 0)),
    measure(scope, "Longest", (cell) => cell.max),
  );
  const rows = () => {
    if (hasIdle) idle = new Map(scope.sum(scope.run.idle).map((cell) => [key(cell), cell.total]));
    return scope.sum(totals);
  };
  return new SortableTable({ columns, rows });
}
