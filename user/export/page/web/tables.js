// The tables of functions and of tallies, which follow the selection.

import { make } from "../../../output/page/kit/dom.js";
import { formatCount, formatTime } from "../../../output/page/kit/format.js";
import { SortableTable } from "../../../output/page/kit/table.js";
import { functionTimes, lineTimes } from "./functions.js";

/**
 * @template Row
 * @param {Scope} scope
 * @param {string} title
 * @param {(row: Row) => number} value
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
export function measure(scope, title, value, format = formatTime, main = false) {
  return { title, value, main, numeric: true, show: (row) => scope.approximate(format(value(row))) };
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
  return new SortableTable(spec).refresh().element;
}

/**
 * @param {Scope} scope
 * @param {string} key
 */
export function functionTable(scope, key) {
  /** @type {TableSpec<import("./functions.js").FunctionTimes>} */
  const spec = {
    key,
    columns: [
      { title: "Function", value: (row) => row.name },
      { title: "Module", value: (row) => row.module },
      ...timeColumns(),
    ],
    rows: () => functionTimes(scope).sort((a, b) => b.wall - a.wall),
    note: () => `Own CPU includes inlined code and the work of ${scope.stacks.nodeOf ? "runtimes and " : ""}` +
      "the kernel; the rest include all callees. Choose a function for its lines.",
    activate: (row) => hotLines(scope, row.id),
  };
  return new SortableTable(spec);
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 * @param {object} what
 * @param {string} what.key
 * @param {Tallied} what.tally
 * @param {string[]} what.titles of the name, the detail if it is shown, and the count
 * @param {(detail: string) => boolean} what.holds
 */
export function tallyTable(scope, guide, { key, tally, titles: [name, detail, count], holds }) {
  const { waits, syscalls, calls } = scope.run.tallies;
  const hasIdle = tally === waits && scope.run.profile.cells.some((cell) => cell.detail.endsWith("idle"));
  /** @type {Column<TallyRow>[]} */
  const columns = [{ title: name, value: (row) => row.name }];
  if (detail) columns.push({ title: detail, value: (row) => row.detail });
  columns.push(measure(scope, count, (row) => row.count, formatCount));
  if (tally.cells.some((cell) => cell.errors > 0)) {
    columns.push(measure(scope, "Errors", (row) => row.errors, formatCount));
  }
  if (hasIdle) columns.push(measure(scope, "Blocked", (row) => row.total - row.idle, formatTime, true));
  columns.push(
    measure(scope, "Total", (row) => row.total, formatTime, !hasIdle),
    measure(scope, "Mean", (row) => row.total / row.count),
    measure(scope, "Longest", (row) => row.max),
  );
  /** @type {TableSpec<TallyRow>} */
  const spec = { key, columns, rows: () => tally.sum(scope, tally !== syscalls).filter((row) => holds(row.detail)) };
  if (tally !== calls) {
    spec.note = () => "Choose a row to find it on the timeline.";
    spec.activate = (row) => guide.findOnTimeline(row.name, tally);
  }
  return new SortableTable(spec);
}
