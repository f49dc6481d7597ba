// Fits a thread's time to a span. Listed waits are cut exactly. The rest is known only by
// interval, and is spread over the part of each interval that those waits leave.

import { addTo, entryOf, firstWhere, overlap, sumOf, unlistedTime, waitsIn } from "./spans.js";
import { NO_STACK } from "./stacks.js";

/**
 * The waiting and the runnable time that listed waits have in a span.
 * @param {Thread} thread
 * @param {Span} span
 * @returns {Share[]}
 */
function listedShares(thread, span) {
  return waitsIn(thread, span).flatMap(({ kind, stack, start, woken, end }) => [
    { thread: thread.index, state: kind, stack, total: overlap(span, start, woken) },
    { thread: thread.index, state: "runnable", stack, total: overlap(span, woken, end) },
  ]);
}

/**
 * An interval's time by state, less what listed waits account for.
 * @param {Thread} thread
 * @param {Span} interval
 * @param {Map<string, number>} totals as in totals/states.sql
 */
function unlistedStates(thread, interval, totals) {
  const room = unlistedTime(thread, interval.start, interval.end);
  for (const wait of waitsIn(thread, interval)) {
    addTo(totals, "runnable", -overlap(interval, wait.woken, wait.end));
    if (wait.end <= interval.end) addTo(totals, wait.kind, wait.start - wait.woken);
  }
  const running = totals.get("running") || 0;
  const runnable = Math.max(0, totals.get("runnable") || 0);
  const waiting = Math.max(0, room - running - runnable);
  const kinds = Array.from(totals).filter(([state, total]) => total > 0 && !/^runn/.test(state));
  const ended = sumOf(kinds, ([, total]) => total);
  return { room, running, runnable, waiting, kinds: kinds.map(([kind, total]) => ({ kind, part: total / ended })) };
}

/** @type {Map<Thread, Rate[]>} */
const knownRates = new Map();

/**
 * Each state's share of the time outside listed waits, interval by interval.
 * @param {Thread} thread
 */
export function unlistedRates(thread) {
  return entryOf(knownRates, thread, () => {
    const intervals = thread.states.filter(({ name }) => name === "running").sort((a, b) => a.start - b.start);
    /** @type {Map<string, number>[]} */
    const totals = intervals.map(() => new Map());
    for (const { start, name, total } of thread.states) {
      const index = firstWhere(intervals, (interval) => interval.start > start) - 1;
      if (index >= 0) addTo(totals[index], name, total);
    }

    /** @type {Rate[]} */
    const rates = [];
    // A wait is totalled where it ends, so an interval inside a long one takes the next one's kinds.
    let laterKinds = [{ kind: "other", part: 1 }];
    for (let index = intervals.length - 1; index >= 0; index--) {
      const { start, end } = intervals[index];
      const { room, running, runnable, waiting, kinds } = unlistedStates(thread, { start, end }, totals[index]);
      /** @type {(state: string, time: number) => void} */
      const add = (state, time) => {
        if (time > 0 && room > 0) rates.push({ start, end, state, rate: time / room });
      };
      if (kinds.length) laterKinds = kinds;
      add("running", running);
      add("runnable", runnable);
      for (const { kind, part } of laterKinds) add(kind, waiting * part);
    }
    return rates;
  });
}

/**
 * A thread's time by stack, less its listed waits.
 * @param {Thread} thread
 * @param {Cell[]} cells
 */
export function withoutListed(thread, cells) {
  return cells
    .map((cell) => {
      if (cell.detail !== "listed") return cell;
      const same = waitsIn(thread, cell).filter(({ stack }) => stack === cell.stack);
      const listed = cell.name === "runnable"
        ? sumOf(same, ({ woken, end }) => overlap(cell, woken, end))
        : sumOf(same, ({ kind, start, woken }) => (kind === cell.name ? overlap(cell, start, woken) : 0));
      return { ...cell, total: cell.total - listed };
    })
    .filter((cell) => cell.total > 0);
}

/**
 * The stacks that a state's time in a span was likely on: those sampled in the span, or failing
 * that, those seen about then, or at any time.
 * @param {Thread} thread
 * @param {Cell[]} cells of that state
 * @param {string} state
 * @param {Span} span
 */
function likelyStacks(thread, cells, state, span) {
  const samples = state === "running" ? thread.samples : [];
  const sampled = samples
    .filter(({ time }) => time >= span.start && time < span.end)
    .map(({ stack }) => ({ stack, total: 1 }));
  const near = cells
    .filter((cell) => overlap(span, cell.start, cell.end) > 0)
    .map(({ stack, start, end, total }) => ({ stack, total: (total * overlap(span, start, end)) / (end - start) }));
  return [sampled, near, cells].find((stacks) => stacks.length) || [{ stack: NO_STACK, total: 1 }];
}

/**
 * @param {Thread} thread
 * @param {Cell[]} cells from withoutListed()
 * @param {Span} span
 * @returns {Share[]}
 */
export function sharesInSpan(thread, cells, span) {
  /** @type {Map<string, number>} */
  const times = new Map();
  for (const { start, end, state, rate } of unlistedRates(thread)) {
    const inside = unlistedTime(thread, Math.max(start, span.start), Math.min(end, span.end));
    if (inside > 0) addTo(times, state, rate * inside);
  }
  return Array.from(times).flatMap(([state, time]) => {
    /** @type {{stack: number, total: number}[]} */
    const stacks = likelyStacks(thread, cells.filter(({ name }) => name === state), state, span);
    const weight = sumOf(stacks, ({ total }) => total);
    return stacks.map(({ stack, total }) => ({ thread: thread.index, state, stack, total: (time * total) / weight }));
  }).concat(listedShares(thread, span));
}
