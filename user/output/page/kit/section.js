// The table of a section that comes finished from its query.

import { formatCount, respelled } from "./format.js";
import { SortableTable } from "./table.js";

/** The titles of columns that hold the traced program's own words, which are left as they are. */
const QUOTED_COLUMN = /name|function|thread|command|object|lock|place|domain|source|stack|input|file/i;
/** Longer text is given room, so that a narrow window does not break it at every word. */
const LONG_TEXT = 30;

/**
 * @param {Section} section
 * @param {number} index of a column
 * @param {Section["rows"][number]} row
 */
export function cellText({ columns }, index, row) {
  const cell = row[index];
  if (typeof cell === "string") return QUOTED_COLUMN.test(columns[index].title) ? cell : respelled(cell);
  const text = respelled(cell[0]);
  return columns[index].signed && cell[1] > 0 ? text.replace(/^[~<]?/, "$&+") : text;
}

/**
 * @param {Section} section
 * @param {string} key
 * @param {string} rest says where the rows are that did not fit
 */
export function sectionTable(section, key, rest) {
  const { columns, rows, leftOut } = section;
  /** @type {TableSpec<Section["rows"][number]>} */
  const spec = {
    key,
    columns: columns.flatMap(({ title }, index) => {
      if (rows.every((row) => row[index] === "")) return [];
      const numeric = rows.some((row) => typeof row[index] !== "string");
      return {
        title,
        numeric,
        value: (row) => {
          const cell = row[index];
          return typeof cell !== "string" ? cell[1] : numeric ? NaN : cell;
        },
        show: (row) => cellText(section, index, row),
        decorate: (cell, row) => cell.classList.toggle("long", !numeric && row[index].length > LONG_TEXT),
      };
    }),
    rows: () => rows,
    tone: (row) => String(row[columns.length] || ""),
    note: () => (leftOut ? `${formatCount(leftOut)} more did not fit; ${rest}.` : ""),
  };
  const { element } = new SortableTable(spec).refresh();
  element.classList.add("wrapping");
  return element;
}
