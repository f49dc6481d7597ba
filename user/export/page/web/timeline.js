// The timeline's state: which rows there are, what is in view, and what was picked.

import { largestOf } from "../../../output/page/kit/collections.js";
import { byId, inputById, make } from "../../../output/page/kit/dom.js";
import { formatCount, formatSpan } from "../../../output/page/kit/format.js";
import { Density } from "./density.js";
import { showDetail } from "./detail.js";
import { threadLabel } from "./labels.js";
import { firstWhere, overlap, waitsIn } from "./spans.js";
import { GROUPS, groupOf } from "./states.js";
import { LANE_HEIGHT, MAX_LANES, RULER_HEIGHT, TimelinePainter, headHeight } from "./timeline_paint.js";

const BAND_HEIGHT = 20;
const TIMELINE_MAX_HEIGHT = 480;
const NARROWEST_VIEW_NS = 200;

export class Timeline {
  /** @param {Scope} scope */
  constructor(scope) {
    this.scope = scope;
    this.run = scope.run;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline-canvas"));
    this.scroller = byId("timeline-scroller");
    this.filter = inputById("thread-filter");
    this.wanted = inputById("timeline-find");
    /** @type {Set<Item>} what has the wanted name, in order of time */
    this.found = new Set();
    this.showPath = inputById("show-path");
    this.showWakeUps = inputById("show-wake-ups");
    this.crowdedNote = byId("crowded");
    this.view = { start: 0, end: this.run.duration };
    this.head = headHeight(this.run);
    this.width = this.height = this.gutter = 0;
    /** @type {TimelineRow[]} */
    this.rows = [];
    /** @type {Map<number, TimelineRow>} */
    this.rowOf = new Map();
    /** @type {TimelineRow | undefined} the row that keys act on */
    this.cursor = undefined;
    /** @type {Item | null} */
    this.picked = null;
    /** @type {Span | null} */
    this.dragged = null;
    /** @type {Density | null} */
    this.allThreads = null;

    this.showLegend();
    this.arrange();
    scope.watch(() => {
      this.allThreads = null;
      showDetail(scope, this.picked);
      this.draw();
    });
  }

  showLegend() {
    const { threads, path, stalls } = this.run;
    const present = new Set();
    for (const { profile, waits } of threads) {
      for (const { name, detail } of profile) present.add(groupOf(name, detail === "listed idle"));
      for (const { kind, idle } of waits) present.add(groupOf(kind, idle));
    }
    byId("legend").replaceChildren(...GROUPS.filter((_, index) => present.has(index)).map((group) =>
      make("span", "", make("i", `swatch ${group.id}`), group.title)));
    if (stalls.length) byId("legend").append(make("span", "", make("i", "swatch stall"), "Stall"));
    byId("path-option").hidden = path.length === 0;
    byId("wake-ups-option").hidden = !threads.some(({ waits }) => waits.some((wait) => wait.waker >= 0));
    byId("deep-marks").hidden = !threads.some(({ marks }) => marks.some((mark) => mark.lane >= MAX_LANES));
  }

  /** Gives a row to each thread that passes the filter. */
  arrange() {
    const wanted = this.filter.value.toLowerCase();
    let top = 0;
    this.rows = this.run.threads
      .filter((thread) => `${thread.process} ${threadLabel(thread)} ${thread.command}`.toLowerCase().includes(wanted))
      .map((thread) => {
        const lanes = thread.marks.reduce((most, mark) => Math.max(most, mark.lane + 1), 0);
        const band = thread.states.length || !lanes ? BAND_HEIGHT : 0;
        const row = { thread, top, band, height: band + Math.min(lanes, MAX_LANES) * LANE_HEIGHT + 4 };
        top += row.height;
        return row;
      });
    this.rowOf = new Map(this.rows.map((row) => [row.thread.index, row]));
    this.cursor = this.rows[0];
    this.height = Math.min(TIMELINE_MAX_HEIGHT, this.head + top);
    this.scroller.style.height = this.canvas.style.height = `${this.height}px`;
    byId("timeline-content").style.height = `${this.head + top}px`;
  }

  draw() {
    const pen = this.canvas.getContext("2d");
    this.width = this.scroller.clientWidth;
    this.gutter = this.width < 640 ? 100 : 180;
    if (!pen || this.width <= this.gutter) return;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(this.height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    new TimelinePainter(this, pen).paint();
    byId("view").textContent = formatSpan(this.view);
    byId("zoom-selection").hidden = !this.scope.span;
  }

  /** The selected threads together. */
  activity() {
    const known = this.allThreads;
    if (known && known.view === this.view && known.width === this.width - this.gutter) return known;
    const density = new Density(this.view, this.width - this.gutter);
    for (const thread of this.run.threads) {
      if (this.scope.includes(thread.index)) density.add(thread);
    }
    return (this.allThreads = density);
  }

  /** @param {number} time */
  xOf(time) {
    const { start, end } = this.view;
    return this.gutter + ((time - start) / (end - start)) * (this.width - this.gutter);
  }

  /** @param {number} x */
  timeAt(x) {
    const { start, end } = this.view;
    const part = (x - this.gutter) / (this.width - this.gutter);
    return start + Math.max(0, Math.min(1, part)) * (end - start);
  }

  /** @param {TimelineRow} row */
  yOf(row) {
    return this.head + row.top - Math.round(this.scroller.scrollTop);
  }

  /** @param {number} y */
  rowIndexAt(y) {
    const offset = y - this.head + this.scroller.scrollTop;
    return firstWhere(this.rows, (row) => row.top + row.height > offset);
  }

  /**
   * @param {number} y
   * @returns {TimelineRow | undefined}
   */
  rowAt(y) {
    return y < this.head ? undefined : this.rows[this.rowIndexAt(y)];
  }

  visibleRows() {
    return this.rows.slice(this.rowIndexAt(this.head), this.rowIndexAt(this.height) + 1);
  }

  /**
   * The wait, mark or stall under a point, or failing that within two pixels of it.
   * @param {number} x
   * @param {number} y
   * @returns {Item | null}
   */
  itemAt(x, y) {
    const row = this.rowAt(y);
    if (x < this.gutter) return null;
    const time = this.timeAt(x);
    const near = { start: this.timeAt(x - 2), end: this.timeAt(x + 2) };
    /** @param {Stall} stall */
    const isHere = (stall) => overlap(stall, this.timeAt(x - 5), this.timeAt(x + 5)) > 0;
    if (!row) return (y < RULER_HEIGHT && this.run.stalls.find(isHere)) || null;
    const lane = Math.floor((y - this.yOf(row) - row.band) / LANE_HEIGHT);
    /** @type {(Wait | Mark)[]} */
    const items = lane < 0
      ? waitsIn(row.thread, near)
      : row.thread.marks.filter((mark) =>
        mark.lane === lane && mark.start <= near.end && mark.end >= near.start);
    return items.find(({ start, end }) => start <= time && time <= end) || items[0] ||
      (lane < 0 && row.thread.stalls.find(isHere)) || null;
  }

  /**
   * @param {number} start
   * @param {number} length
   */
  show(start, length) {
    const { duration } = this.run;
    const shown = Math.round(Math.min(duration, Math.max(NARROWEST_VIEW_NS, length)));
    const from = Math.round(Math.max(0, Math.min(duration - shown, start)));
    this.view = { start: from, end: from + shown };
    this.draw();
  }

  /**
   * @param {number} factor above 1 to zoom in
   * @param {number} fixed the instant that stays in place
   */
  zoom(factor, fixed = (this.view.start + this.view.end) / 2) {
    const { start, end } = this.view;
    const length = Math.max(NARROWEST_VIEW_NS, (end - start) / factor);
    this.show(fixed - ((fixed - start) * length) / (end - start), length);
  }

  /** @param {number} part of the view's length */
  pan(part) {
    const length = this.view.end - this.view.start;
    this.show(this.view.start + part * length, length);
  }

  /** @param {TimelineRow | undefined} row */
  moveCursor(row) {
    if (!row) return;
    const lowest = row.top + row.height - (this.height - this.head);
    this.cursor = row;
    this.scroller.scrollTop = Math.min(row.top, Math.max(lowest, this.scroller.scrollTop));
    byId("timeline-status").textContent = threadLabel(row.thread);
    this.draw();
  }

  /** @param {Item | null} item */
  pick(item) {
    this.picked = item;
    if (item) this.moveCursor(this.rowOf.get(item.thread));
    showDetail(this.scope, item);
    this.draw();
  }

  /**
   * Picks an item, and brings it into view.
   * @param {Item} item
   */
  reveal(item) {
    const length = item.end - item.start;
    const shown = this.view.end - this.view.start;
    if (length > 0 && length < shown / 100) this.show(item.start - 10 * length, 21 * length);
    else if (item.end < this.view.start || item.start > this.view.end) this.show(item.start - shown / 3, shown);
    if (!this.rowOf.has(item.thread)) {
      this.filter.value = "";
      this.arrange();
    }
    this.pick(item);
  }

  /** Marks what has exactly the wanted name, or failing that what has it in its name. */
  markFound() {
    const wanted = this.wanted.value.toLowerCase();
    /** @type {(Wait | Mark)[]} */
    const items = wanted ? this.run.threads.flatMap(({ waits, marks }) => [...waits, ...marks]) : [];
    /** @param {(name: string) => boolean} matches */
    const having = (matches) => items.filter((item) =>
      ("lane" in item ? [item.name] : [item.call || item.kind, item.object, item.syscall])
        .some((name) => matches(name.toLowerCase())));
    const exact = having((name) => name === wanted);
    const found = exact.length ? exact : having((name) => name.includes(wanted));
    this.found = new Set(found.sort((a, b) => a.start - b.start));
    byId("found").textContent = wanted && `${formatCount(found.length)} found`;
    this.draw();
  }

  /**
   * Marks all of a name, and picks the longest in the selection. If the page holds none singly, it
   * shows where most of their time is.
   * @param {string} name
   * @param {Cell[]} cells of that name
   */
  find(name, cells) {
    const { scope } = this;
    /** @param {Span & {thread: number}} item */
    const isSelected = (item) => scope.includes(item.thread) && scope.fraction(item) > 0;
    this.wanted.value = name;
    this.markFound();
    const longest = largestOf(Array.from(this.found).filter(isSelected), ({ start, end }) => end - start);
    const cell = largestOf(cells.filter(isSelected), ({ total }) => total);
    if (longest) {
      this.reveal(longest);
    } else if (cell) {
      this.pick(null);
      this.show(cell.start, cell.end - cell.start);
      this.moveCursor(this.rowOf.get(cell.thread));
      byId("found").textContent = "Too short to draw singly; most are in view";
    }
  }
}
