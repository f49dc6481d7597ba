// Sections of `unspool report`, which come finished and are about the whole run.

import { make } from "./dom.js";
import { SortableTable } from "./table.js";

/** @type {Record<string, string | undefined>} */
const TAB_OF_VIEW = { lines: "Functions", host: "Host counters", openmp: "OpenMP" };

/** @param {{view: string}} report */
export function tabOfReport({ view }) {
  return TAB_OF_VIEW[view] || view[0].toUpperCase() + view.slice(1).replace(/-/g, " ");
}

/** @param {Report} report */
function reportTable({ view, columns, rows, cut }) {
  /** @type {TableSpec<Report["rows"][number]>} */
  const spec = {
    columns: columns.map((title, index) => {
      const numeric = rows.some((row) => row[index][1] !== null);
      return {
        title,
        numeric,
        value: (row) => (numeric ? row[index][1] || 0 : row[index][0]),
        show: (row) => row[index][0],
      };
    }),
    rows: () => rows,
    note: () => (cut ? `These are the first ${rows.length}; for all, run unspool report --view ${view} --top 0.` : ""),
  };
  const table = new SortableTable(spec);
  table.refresh();
  return [table.element];
}

/** @param {Report} report */
export function showReport(report) {
  const { title, note, layout, columns, rows } = report;
  const heading = title ? [make("h3", "", title, make("span", "muted", note && ` · ${note}`))] : [];
  if (layout === "table") return [...heading, ...reportTable(report)];
  const lines = rows.map((row) => (layout === "lines"
    ? row[columns.indexOf("Text")][0]
    : columns.map((column, index) => `${column}: ${row[index][0]}`).join(" · ")));
  return [...heading, ...lines.map((line) => make("p", "", line))];
}
