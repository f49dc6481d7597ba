// Host counters, each with its course over the selected span.

import { sumOf } from "../../../output/page/kit/collections.js";
import { makeShape } from "../../../output/page/kit/dom.js";
import { formatNumber } from "../../../output/page/kit/format.js";
import { SortableTable } from "../../../output/page/kit/table.js";
import { overlap } from "./spans.js";

/** @typedef {Counter & {mean: number, min: number, max: number}} CounterRow */

/**
 * @param {number} value
 * @param {string} unit
 */
function formatCounter(value, unit) {
  if (!unit.startsWith("B")) return `${formatNumber(value)}${unit === "%" ? "" : " "}${unit}`;
  const power = Math.max(0, Math.min(4, Math.floor(Math.log10(Math.max(1, value)) / 3)));
  return `${formatNumber(value / 1000 ** power)} ${["", "k", "M", "G", "T"][power]}${unit}`;
}

/**
 * @param {CounterRow} row
 * @param {Span} span
 */
function sparkline({ points, max }, { start, end }) {
  const course = points.flatMap((point) => [point.start, point.end].map((time) =>
    `${(time - start) / (end - start)},${1 - point.mean / (max || 1)}`));
  return makeShape("svg", { class: "sparkline", viewBox: "0 -0.05 1 1.1", preserveAspectRatio: "none" },
    makeShape("polyline", { points: course.join(" ") }));
}

/**
 * @param {Scope} scope
 * @returns {CounterRow[]}
 */
function counterRows(scope) {
  /** @param {CounterPoint} point */
  const weight = ({ start, end }) => overlap(scope.extent(), start, end);
  return scope.run.counters.flatMap((counter) => {
    const points = counter.points.filter((point) => weight(point) > 0);
    if (points.length === 0) return [];
    return [{
      ...counter,
      points,
      mean: sumOf(points, (point) => point.mean * weight(point)) / sumOf(points, weight),
      min: Math.min(...points.map(({ min }) => min)),
      max: Math.max(...points.map(({ max }) => max)),
    }];
  });
}

/**
 * @param {Scope} scope
 * @param {string} key
 */
export function counterTable(scope, key) {
  /** @type {(title: string, field: "min" | "mean" | "max") => Column<CounterRow>} */
  const figure = (title, field) =>
    ({ title, numeric: true, value: (row) => row[field], show: (row) => formatCounter(row[field], row.unit) });
  /** @type {TableSpec<CounterRow>} */
  const spec = {
    key,
    columns: [
      { title: "Counter", value: (row) => row.name },
      { title: "Over time", value: (row) => row.name, show: (row) => sparkline(row, scope.extent()) },
      figure("Lowest", "min"),
      figure("Mean", "mean"),
      figure("Highest", "max"),
    ],
    rows: () => counterRows(scope),
  };
  return new SortableTable(spec);
}
