// Counts and times by name, for any selection. The events that the page holds are cut exactly, and
// what is left of each total is apportioned.

import { entryOf, groupBy } from "../../../output/page/kit/collections.js";
import { shortWaitShare } from "./clock.js";
import { covers, firstWhere, fractionIn, overlap } from "./spans.js";

/**
 * @typedef {Span & {key: string, countedAt: number[]}} Counted an event, and the instants that may lie in its cell
 * @typedef {{events: Counted[], total: number, count: number}} Split a cell's own events, and what they leave
 */

/** An event's length and its share of a total are measured apart. */
const LENGTH_TOLERANCE = 0.999;

/**
 * @param {string} name
 * @param {string} detail
 */
function tallyKey(name, detail) {
  return `${name}\n${detail}`;
}

export class Tally {
  /**
   * @param {Thread[]} threads
   * @param {Totals} totals
   * @param {(thread: Thread) => Counted[]} eventsOf
   * @param {(cell: Cell) => string} kindOf a cell of waits; "" for one whose events may be at any time
   * @param {(cell: Cell) => string} keyOf
   */
  constructor(threads, totals, eventsOf, kindOf, keyOf = ({ name, detail }) => tallyKey(name, detail)) {
    this.threads = threads;
    this.cells = totals.cells;
    this.whole = totals.whole;
    this.eventsOf = eventsOf;
    this.kindOf = kindOf;
    this.keyOf = keyOf;
    /** @type {Map<Cell, Split> | null} */
    this.splits = null;
  }

  /** An event that fits no cell stays in whichever holds it, so that nothing counts twice. */
  split() {
    /** @type {Map<Cell, Split>} */
    const splits = new Map();
    for (const [thread, own] of groupBy(this.cells, (cell) => cell.thread)) {
      const byKey = groupBy(own.sort((a, b) => a.start - b.start), this.keyOf);
      for (const event of this.eventsOf(this.threads[thread])) {
        const cells = byKey.get(event.key) || [];
        for (const time of event.countedAt) {
          const cell = cells[firstWhere(cells, ({ start }) => start > time) - 1];
          if (!cell || cell.end < time) continue;
          const split = entryOf(splits, cell, () => ({ events: [], total: cell.total, count: cell.count }));
          if (split.count < 1 || split.total < LENGTH_TOLERANCE * (event.end - event.start)) continue;
          split.events.push(event);
          split.total -= event.end - event.start;
          split.count--;
          break;
        }
      }
    }
    return splits;
  }

  /**
   * @param {Cell} cell
   * @param {Span} span
   */
  cut(cell, span) {
    const thread = this.threads[cell.thread];
    if (covers(span, thread) && covers(span, cell)) return cell;
    this.splits = this.splits || this.split();
    const { events, total, count } = this.splits.get(cell) || { events: [], total: cell.total, count: cell.count };
    const kind = this.kindOf(cell);
    const share = count < 1 ? 0 : kind ? shortWaitShare(thread, cell, span, kind) : fractionIn(span, cell);
    const kept = { total: Math.max(0, total) * share, count: count * share, errors: cell.errors * share, max: 0 };
    if (events.length === 0) kept.max = Math.min(cell.max, kept.total);
    for (const event of events) {
      if (fractionIn(span, event) === 0) continue;
      kept.total += overlap(span, event.start, event.end);
      kept.max = Math.max(kept.max, overlap(span, event.start, event.end));
      kept.count++;
    }
    return kept;
  }

  /**
   * One row for each name in the selection.
   * @param {Scope} scope
   * @param {boolean} byDetail
   */
  sum(scope, byDetail = true) {
    /** @type {Map<string, TallyRow>} */
    const rows = new Map();
    const span = scope.cutting();
    for (const cell of this.whole && scope.isAll() ? this.whole : this.cells) {
      if (!scope.includes(cell.thread)) continue;
      const { count, errors, total, max } = span ? this.cut(cell, span) : cell;
      if (count === 0) continue;
      const { name, detail } = cell;
      const row = entryOf(rows, byDetail ? tallyKey(name, detail) : name, () =>
        ({ name, detail, count: 0, errors: 0, total: 0, max: 0, idle: 0 }));
      row.count += count;
      row.errors += errors;
      row.total += total;
      row.max = Math.max(row.max, max);
      row.idle += total * scope.idleShare(cell.thread, detail);
    }
    return Array.from(rows.values(), (row) => {
      const count = Math.max(1, Math.round(row.count));
      return { ...row, count, max: Math.min(row.total, Math.max(row.max, row.total / count)) };
    });
  }
}

/**
 * @param {Thread[]} threads
 * @param {(name: keyof RawRun["totals"]) => Totals} totals
 */
export function makeTallies(threads, totals) {
  /** @type {(keyOf: (wait: Wait) => string) => (thread: Thread) => Counted[]} */
  const waitsBy = (keyOf) => ({ waits }) => waits.filter(({ kind }) => kind !== "runnable").map((wait) =>
    ({ start: wait.start, end: wait.woken, key: keyOf(wait), countedAt: [wait.end - 1, wait.woken - 1] }));
  /** @type {(keyOf: (mark: Mark) => string) => (thread: Thread) => Counted[]} */
  const marksBy = (keyOf) => ({ marks }) =>
    marks.map((mark) => ({ start: mark.start, end: mark.end, key: keyOf(mark), countedAt: [mark.start] }));
  const none = () => "";
  return {
    waits: new Tally(threads, totals("waits"), waitsBy(({ call, kind }) => tallyKey(call || kind, kind)),
      ({ detail }) => detail),
    locks: new Tally(threads, totals("locks"), waitsBy(({ object, lock }) => tallyKey(object, lock)), () => "lock"),
    syscalls: new Tally(threads, totals("syscalls"), waitsBy(({ syscall }) => tallyKey(syscall, "wait")),
      ({ detail }) => detail),
    marks: new Tally(threads, totals("marks"), marksBy(({ name, domain }) => tallyKey(name, domain)), none),
    ranges: new Tally(threads, totals("ranges"), marksBy(({ name }) => name), none, ({ name }) => name),
    calls: new Tally(threads, totals("calls"), () => [], none),
  };
}
