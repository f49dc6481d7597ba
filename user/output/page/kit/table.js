// A table that sorts and filters. It holds all its rows, and draws more as it is scrolled.

import { keepField, keepInAddress } from "./address.js";
import { button, make, searchField } from "./dom.js";
import { counted, formatCount } from "./format.js";

const ROWS_AT_A_TIME = 50;

/** @template Row */
export class SortableTable {
  /** @param {TableSpec<Row>} spec */
  constructor(spec) {
    this.spec = spec;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Row[]} those that pass the filter, in order */
    this.chosen = [];
    this.drawn = this.largest = 0;
    this.main = spec.columns.find((column) => column.main);
    this.sortedBy = this.main;
    this.descending = true;
    this.filter = searchField("Filter rows");
    this.headers = spec.columns.map((column) =>
      make("th", column.numeric ? "number" : "", button("sort", () => this.sortBy(column), column.title)));
    this.body = make("tbody");
    this.note = make("span", "muted grow");
    this.scroller = make("div", "scroll",
      make("table", "", make("thead", "", make("tr", "", ...this.headers)), this.body));
    this.scroller.tabIndex = 0;
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.scroller;
      if (scrollHeight - scrollTop < 3 * clientHeight) this.drawMore(ROWS_AT_A_TIME + this.drawn / 4);
    });
    this.element = make("div", "table", make("div", "toolbar", this.note, this.filter), this.scroller);
    if (spec.key) this.keep(spec.key);
    else this.filter.addEventListener("input", () => this.restart());
  }

  /** @param {string} key */
  keep(key) {
    const { columns } = this.spec;
    keepField(`filter.${key}`, this.filter, () => this.restart());
    keepInAddress(`sort.${key}`, {
      read: () => (!this.sortedBy || (this.sortedBy === this.main && this.descending)
        ? "" : `${this.descending ? "-" : ""}${this.sortedBy.title}`),
      write: (value) => {
        const named = columns.find(({ title }) => title === value.replace(/^-/, ""));
        this.sortedBy = named || this.main;
        this.descending = !named || value.startsWith("-");
        this.restart();
      },
    });
  }

  refresh() {
    this.rows = this.spec.rows();
    this.render();
    return this;
  }

  /** @param {Column<Row>} column */
  sortBy(column) {
    this.descending = column === this.sortedBy ? !this.descending : !!column.numeric;
    this.sortedBy = column;
    this.restart();
  }

  restart() {
    this.drawn = this.scroller.scrollTop = 0;
    this.render();
  }

  chosenRows() {
    const wanted = this.filter.value.toLowerCase();
    const by = this.sortedBy;
    const sign = this.descending ? -1 : 1;
    const rows = this.rows.filter((row) => !wanted || this.spec.columns.some((column) =>
      String(column.numeric && column.show ? column.show(row) : column.value(row)).toLowerCase().includes(wanted)));
    if (!by) return rows;
    if (!by.numeric) {
      const { compare } = new Intl.Collator("en", { numeric: true });
      return rows.sort((a, b) => sign * compare(String(by.value(a)), String(by.value(b))));
    }
    // A row with no number comes last, either way.
    /** @type {(row: Row) => number} */
    const lacks = (row) => Number(Number.isNaN(by.value(row)));
    return rows.sort((a, b) => lacks(a) - lacks(b) || sign * (Number(by.value(a)) - Number(by.value(b))) || 0);
  }

  render() {
    const { columns, note } = this.spec;
    const { main, drawn } = this;
    const rows = (this.chosen = this.chosenRows());
    const focused = Array.from(this.body.rows).findIndex((row) => row.contains(document.activeElement));

    this.largest = main ? rows.reduce((most, row) => Math.max(most, Number(main.value(row))), 0) : 0;
    columns.forEach((column, index) => {
      const order = this.descending ? "descending" : "ascending";
      this.headers[index].setAttribute("aria-sort", column === this.sortedBy ? order : "none");
    });
    this.drawn = 0;
    this.body.replaceChildren();
    this.drawMore(Math.max(drawn, ROWS_AT_A_TIME));
    const refocused = this.body.rows[focused] && this.body.rows[focused].querySelector("button");
    if (refocused) refocused.focus({ preventScroll: true });
    this.filter.hidden = this.rows.length < 2 && !this.filter.value;
    const part = rows.length < this.rows.length ? `${formatCount(rows.length)} of ` : "";
    const count = part || rows.length !== 1 ? `${part}${counted(this.rows.length, "row")}. ` : "";
    this.note.textContent = count + (note ? note() : "");
  }

  /** @param {number} count */
  drawMore(count) {
    for (const row of this.chosen.slice(this.drawn, this.drawn + count)) {
      this.body.append(this.renderRow(row));
      this.drawn++;
    }
  }

  /**
   * @param {Column<Row>} column
   * @param {Row} row
   */
  renderCell(column, row) {
    const content = column.show ? column.show(row) : String(column.value(row));
    const cell = make("td", column.numeric ? "number" : "text", content);
    if (column.numeric) cell.dataset.value = String(column.value(row));
    else if (typeof content === "string") cell.title = content;
    if (column.main && this.largest > 0) {
      cell.classList.add("bar");
      cell.style.setProperty("--part", `${(100 * Number(column.value(row))) / this.largest}%`);
    }
    if (column.decorate) column.decorate(cell, row);
    return cell;
  }

  /** @param {Row} row */
  renderRow(row) {
    const { columns, activate, pressed, tone } = this.spec;
    const line = make("tr", tone ? tone(row) : "", ...columns.map((column) => this.renderCell(column, row)));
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
