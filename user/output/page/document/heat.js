// A heat map, as one of the kit's tables.

import { respelled } from "../kit/format.js";
import { SortableTable } from "../kit/table.js";

/**
 * @param {Element} written the table of output/table/html.c
 * @param {string} key
 */
export function heatTable(written, key) {
  const [headings, ...rows] = Array.from(written.querySelectorAll("tr"), (row) => Array.from(row.cells));
  /** @type {Column<HTMLElement[]>[]} */
  const columns = headings.map((heading, index) => (index === 0
    ? { title: "Rank", value: (row) => row[0].textContent || "" }
    : {
      title: heading.textContent || "",
      numeric: true,
      value: (row) => Number(row[index].dataset.value),
      show: (row) => respelled(row[index].textContent || ""),
      decorate: (cell, row) => {
        cell.style.cssText = row[index].style.cssText;
        cell.title = respelled(row[index].title);
      },
    }));
  const { element } = new SortableTable({ key, columns, rows: () => rows }).refresh();
  element.classList.add("heat");
  return element;
}
