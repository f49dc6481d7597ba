// Sections of `unspool report`, which come finished and are about the whole run.

import { make } from "../../../output/page/kit/dom.js";
import { cellText, sectionTable } from "../../../output/page/kit/section.js";

/** @type {Record<string, string | undefined>} */
const TAB_OF_VIEW = { lines: "Functions", host: "Host counters", openmp: "OpenMP", io: "I/O", mpi: "MPI" };

/** @param {{view: string}} report */
export function tabOfReport({ view }) {
  return TAB_OF_VIEW[view] || view[0].toUpperCase() + view.slice(1).replace(/-/g, " ");
}

/**
 * @param {Section} report
 * @param {string} key
 */
export function showReport(report, key) {
  const { view, title, note, layout, columns, rows } = report;
  const heading = title ? [make("h3", "", title, make("span", "muted", note && ` · ${note}`))] : [];
  if (layout === "table") return [...heading, sectionTable(report, key, `run unspool report --view ${view} --top 0`)];
  const lines = rows.map((row) => (layout === "lines"
    ? cellText(report, columns.findIndex((column) => column.title === "Text"), row)
    : columns.map((column, index) => `${column.title}: ${cellText(report, index, row)}`).join(" · ")));
  return [...heading, ...lines.map((line) => make("p", "", line))];
}
