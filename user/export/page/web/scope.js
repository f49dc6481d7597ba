// What is selected, and the run's figures narrowed to it.

import { sharesInSpan, withoutListed } from "./apportion.js";
import { entryOf, overlap } from "./spans.js";

export class Selected {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** @type {Span | null} */
    this.span = null;
    /** @type {Set<number>} */
    this.threads = new Set();
    /** @type {(() => void)[]} */
    this.listeners = [];
    /** @type {Cell[][] | null} */
    this.unlisted = null;
    /** @type {Share[]} the span's time, of every thread */
    this.sharesOfAll = [];
    /** @type {Share[]} */
    this.shares = [];
    this.weights = run.stacks.weigh([]);
    this.select(null, []);
  }

  /** @param {() => void} listener is called now, and after each change */
  watch(listener) {
    this.listeners.push(listener);
    listener();
  }

  /**
   * @param {Span | null} span
   * @param {Iterable<number>} threads none means all
   */
  select(span, threads) {
    const { profile, stacks } = this.run;
    /** @type {(cell: Cell) => Share} */
    const asShare = ({ thread, name, stack, total }) => ({ thread, state: name, stack, total });

    this.span = span;
    this.threads = new Set(threads);
    this.sharesOfAll = span ? this.apportion(span) : profile.cells.map(asShare);
    this.shares = profile.whole && !this.narrowed()
      ? profile.whole.map(asShare)
      : this.sharesOfAll.filter((share) => this.includes(share.thread));
    this.weights = stacks.weigh(this.shares);
    for (const listener of this.listeners) listener();
  }

  /** @param {Span | null} span */
  selectSpan(span) {
    this.select(span, this.threads);
  }

  /** @param {number} thread */
  toggleThread(thread) {
    const threads = new Set(this.threads);
    if (!threads.delete(thread)) threads.add(thread);
    this.select(this.span, threads);
  }

  narrowed() {
    return this.span !== null || this.threads.size > 0;
  }

  /** @param {number} thread */
  includes(thread) {
    return this.threads.size === 0 || this.threads.has(thread);
  }

  extent() {
    return this.span || { start: 0, end: this.run.duration };
  }

  /**
   * Marks a figure as an estimate if it was fitted to a span.
   * @param {string} figure
   */
  approximate(figure) {
    return this.span && figure !== "0" ? `~${figure}` : figure;
  }

  /** @param {Span} span */
  apportion(span) {
    const { threads, profile } = this.run;
    if (!this.unlisted) {
      /** @type {Cell[][]} */
      const cells = threads.map(() => []);
      for (const cell of profile.cells) cells[cell.thread].push(cell);
      this.unlisted = threads.map((thread) => withoutListed(thread, cells[thread.index]));
    }
    const unlisted = this.unlisted;
    return threads.flatMap((thread) => sharesInSpan(thread, unlisted[thread.index], span));
  }

  /**
   * The part of a cell that lies in the span, from 0 to 1.
   * @param {Span} cell
   */
  fraction({ start, end }) {
    if (!this.span) return 1;
    if (end > start) return overlap(this.span, start, end) / (end - start);
    return start >= this.span.start && start <= this.span.end ? 1 : 0;
  }

  /**
   * One cell for each name, summed over the selection.
   * @param {Totals} totals
   */
  sum({ cells, whole }) {
    /** @type {Map<string, Cell>} */
    const sums = new Map();
    const all = !this.narrowed();
    for (const cell of whole && all ? whole : cells) {
      const part = all || this.includes(cell.thread) ? this.fraction(cell) : 0;
      if (part === 0) continue;
      const sum = entryOf(sums, `${cell.name}\n${cell.detail}`, () =>
        ({ ...cell, count: 0, errors: 0, total: 0, max: 0 }));
      sum.count += cell.count * part;
      sum.errors += cell.errors * part;
      sum.total += cell.total * part;
      sum.max = Math.max(sum.max, Math.min(cell.max, cell.total * part));
    }
    return Array.from(sums.values());
  }
}
