// A table that sorts, filters, and shows its rows a page at a time.

import { button, make } from "./dom.js";
import { counted } from "./format.js";

const FIRST_ROWS = 25;

/** @template Row */
export class SortableTable {
  /** @param {TableSpec<Row>} spec */
  constructor(spec) {
    this.spec = spec;
    /** @type {Row[]} */
    this.rows = [];
    this.sortedBy = spec.columns.find((column) => column.main);
    this.descending = true;
    this.limit = FIRST_ROWS;
    this.filter = make("input");
    this.filter.type = "search";
    this.filter.placeholder = "Filter rows";
    this.filter.setAttribute("aria-label", "Filter rows");
    this.filter.addEventListener("input", () => this.render());
    this.headers = spec.columns.map((column) =>
      make("th", column.numeric ? "number" : "", button("sort", () => this.sortBy(column), column.title)));
    this.body = make("tbody");
    this.note = make("span", "muted grow");
    this.more = button("", () => {
      this.limit *= 4;
      this.render();
    }, "Show more");
    this.element = make("div", "table",
      make("div", "scroll", make("table", "", make("thead", "", make("tr", "", ...this.headers)), this.body)),
      make("div", "toolbar", this.note, this.more, this.filter));
  }

  refresh() {
    this.rows = this.spec.rows();
    this.render();
  }

  /** @param {Column<Row>} column */
  sortBy(column) {
    this.descending = column === this.sortedBy ? !this.descending : !!column.numeric;
    this.sortedBy = column;
    this.render();
  }

  chosenRows() {
    const wanted = this.filter.value.toLowerCase();
    const by = this.sortedBy;
    const sign = this.descending ? -1 : 1;
    const rows = this.rows.filter((row) => !wanted || this.spec.columns.some((column) =>
      !column.numeric && String(column.value(row)).toLowerCase().includes(wanted)));
    if (!by) return rows;
    const { compare } = new Intl.Collator("en", { numeric: true });
    return rows.sort((a, b) => sign * (by.numeric
      ? Number(by.value(a)) - Number(by.value(b))
      : compare(String(by.value(a)), String(by.value(b)))));
  }

  render() {
    const { columns, note } = this.spec;
    const rows = this.chosenRows();
    const main = columns.find((column) => column.main);
    const largest = main ? rows.reduce((most, row) => Math.max(most, Number(main.value(row))), 0) : 0;
    const focused = Array.from(this.body.rows).findIndex((row) => row.contains(document.activeElement));

    columns.forEach((column, index) => {
      const order = this.descending ? "descending" : "ascending";
      this.headers[index].setAttribute("aria-sort", column === this.sortedBy ? order : "none");
    });
    this.body.replaceChildren(...rows.slice(0, this.limit).map((row) => this.renderRow(row, largest)));
    const refocused = this.body.rows[focused] && this.body.rows[focused].querySelector("button");
    if (refocused) refocused.focus({ preventScroll: true });
    this.more.hidden = rows.length <= this.limit;
    this.filter.hidden = this.rows.length <= 10 && !this.filter.value;
    const shown = this.more.hidden ? "" : `${this.limit} of ${counted(rows.length, "row")}. `;
    this.note.textContent = rows.length ? shown + (note ? note() : "") : "No row matches.";
  }

  /**
   * @param {Row} row
   * @param {number} largest value of the main column
   */
  renderRow(row, largest) {
    const { columns, activate, pressed } = this.spec;
    const line = make("tr", "", ...columns.map((column) => {
      const content = column.show ? column.show(row) : String(column.value(row));
      const cell = make("td", column.numeric ? "number" : "text", content);
      if (!column.numeric && typeof content === "string") cell.title = content;
      if (column.main && largest > 0) {
        cell.classList.add("bar");
        cell.style.setProperty("--part", `${(100 * Number(column.value(row))) / largest}%`);
      }
      return cell;
    }));
    if (!activate) return line;

    /** @type {HTMLElement | null} */
    let opened = null;
    const first = line.cells[0];
    const opener = button("link", () => {
      const content = opened ? opened.remove() : activate(row);
      opened = null;
      if (!content) return;
      const cell = make("td", "", content);
      cell.colSpan = columns.length;
      line.after((opened = make("tr", "opened", cell)));
    }, ...Array.from(first.childNodes));
    if (pressed) opener.setAttribute("aria-pressed", String(pressed(row)));
    line.classList.toggle("chosen", !!pressed && pressed(row));
    first.replaceChildren(opener);
    return line;
  }
}
