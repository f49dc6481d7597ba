// The tables of causes and of stalls.

import { formatInstant, formatShare, formatTime } from "../../../output/page/kit/format.js";
import { SortableTable } from "../../../output/page/kit/table.js";
import { causeEdges } from "./causes.js";
import { threadLabel } from "./labels.js";
import { measure } from "./tables.js";

/**
 * @param {Scope} scope
 * @param {Guide} guide
 * @param {string} key
 */
export function causeTable(scope, guide, key) {
  /** @type {TableSpec<Edge>} */
  const spec = {
    key,
    columns: [
      { title: "Wait", value: ({ waiter }) => waiter.doing },
      { title: "Waiter", value: ({ waiter }) => waiter.who },
      { title: "Cause", value: ({ cause }) => `${cause.who}: ${cause.doing}` },
      {
        title: "Of the wait",
        numeric: true,
        value: ({ total, waiter }) => total / waiter.total,
        show: ({ total, waiter }) => formatShare(total, waiter.total),
      },
      measure(scope, "Blocked", ({ total }) => total, formatTime, true),
    ],
    rows: () => causeEdges(scope),
    note: () => "Choose a wait for its stacks.",
    activate: (edge) => guide.openCause(edge),
  };
  return new SortableTable(spec);
}

/**
 * @param {Scope} scope
 * @param {Guide} guide
 * @param {string} key
 */
export function stallTable(scope, guide, key) {
  /** @type {(title: string, field: "start" | "usual" | "length", format: (ns: number) => string) => Column<Stall>} */
  const time = (title, field, format) =>
    ({ title, numeric: true, value: (stall) => stall[field], show: (stall) => format(stall[field]) });
  /** @type {TableSpec<Stall>} */
  const spec = {
    key,
    columns: [
      { title: "Thread", value: ({ thread }) => threadLabel(scope.run.threads[thread]) },
      { title: "Time of day", value: ({ timeOfDay }) => timeOfDay },
      { title: "Doing", value: ({ doing }) => doing },
      { title: "Cause", value: ({ cause }) => cause },
      time("Start", "start", (ns) => formatInstant(ns, 1e6, 1e9)),
      time("Usual", "usual", (ns) => (ns ? formatTime(ns) : "-")),
      { ...time("Length", "length", formatTime), main: true },
    ],
    rows: () => scope.stalls(),
    note: () => "A stall is a loop’s rare long absence from where it waits for work. Choose one to see it.",
    activate: (stall) => guide.reveal(stall),
  };
  return new SortableTable(spec);
}
