// Fits a thread's time by state and stack to a span, in the best way that the page's data allows.

import { entryOf, groupBy, sumOf } from "../../../output/page/kit/collections.js";
import { intervalsIn, intervalsOf, spreadShare } from "./clock.js";
import { sharesFromEvents } from "./span_from_events.js";
import { covers, fractionIn, overlap, waitsIn } from "./spans.js";
import { NO_STACK } from "./stacks.js";

/** @type {Map<Thread, Map<string, Cell[]>>} */
const knownRests = new Map();

/**
 * @param {Cell} cell of the profile
 * @param {number} total
 * @returns {Share}
 */
export function shareOf({ thread, name, detail, stack }, total) {
  return { thread, state: name, stack, total, idle: detail.endsWith("idle") };
}

/**
 * A thread's profile less the waits that the page holds, as running, runnable and waiting.
 * @param {Thread} thread
 */
function restOf(thread) {
  return entryOf(knownRests, thread, () => groupBy(thread.profile
    .map((cell) => {
      if (!cell.detail.startsWith("listed")) return cell;
      const same = waitsIn(thread, cell).filter(({ stack }) => stack === cell.stack);
      const listed = cell.name === "runnable"
        ? sumOf(same, ({ woken, end }) => overlap(cell, woken, end))
        : sumOf(same, ({ kind, start, woken }) => (kind === cell.name ? overlap(cell, start, woken) : 0));
      return { ...cell, total: cell.total - listed };
    })
    .filter((cell) => cell.total > 0), ({ name }) => (name === "running" || name === "runnable" ? name : "waiting")));
}

/**
 * For a large run. The waits that the page holds are cut exactly, and the rest goes to the stacks
 * that were seen about then, or failing that at any time.
 * @param {Thread} thread
 * @param {Span} span
 */
function sharesFromTotals(thread, span) {
  const intervals = intervalsIn(thread, span);
  const exact = waitsIn(thread, span).flatMap(({ kind, stack, start, woken, end, idle }) => [
    { thread: thread.index, state: kind, stack, total: overlap(span, start, woken), idle },
    { thread: thread.index, state: "runnable", stack, total: overlap(span, woken, end), idle: false },
  ]);
  return exact.concat(.../** @type {const} */ (["running", "runnable", "waiting"]).map((state) => {
    const time = sumOf(intervals, (interval) => interval[state] * spreadShare(thread, interval, span));
    const cells = restOf(thread).get(state) || [];
    const near = cells.map((cell) => shareOf(cell, cell.total * fractionIn(span, cell))).filter(({ total }) => total);
    const likely = near.length ? near : cells.map((cell) => shareOf(cell, cell.total));
    const weight = sumOf(likely, ({ total }) => total);
    if (weight > 0) return likely.map((share) => ({ ...share, total: (time * share.total) / weight }));
    const unknown = state === "waiting" ? "other" : state;
    return [{ thread: thread.index, state: unknown, stack: NO_STACK, total: time, idle: false }];
  }));
}

/**
 * @param {Run} run
 * @param {Thread} thread
 * @param {Span} span
 * @returns {Share[]}
 */
export function sharesInSpan(run, thread, span) {
  if (covers(span, thread) || thread.pooled || intervalsOf(thread).length === 0) {
    return thread.profile.map((cell) => shareOf(cell, cell.total * fractionIn(span, cell)));
  }
  return run.hasAllEvents ? sharesFromEvents(thread, span) : sharesFromTotals(thread, span);
}
