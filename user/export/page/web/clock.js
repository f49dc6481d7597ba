// Splits a thread's life by state, as model/state_clock.c does. The waits that the page holds count
// exactly. The rest of an interval is known by its totals, which are spread evenly between them.

import { addTo, entryOf, sumOf } from "../../../output/page/kit/collections.js";
import { firstWhere, overlap, unlistedTime, waitsIn } from "./spans.js";

/** @type {Map<Thread, Interval[]>} */
const knownIntervals = new Map();
/** @type {Map<Thread, Rate[]>} */
const knownRates = new Map();

/** @param {Thread} thread */
export function intervalsOf(thread) {
  return entryOf(knownIntervals, thread, () => {
    /** @type {Interval[]} */
    const intervals = thread.states.filter(({ name }) => name === "running").sort((a, b) => a.start - b.start)
      .map(({ start, end, total }) => ({
        start, end, room: unlistedTime(thread, start, end), running: total, runnable: 0, waiting: 0,
        listed: new Map(), short: new Map(),
      }));
    for (const { start, name, detail, total } of thread.states) {
      const interval = intervals[firstWhere(intervals, (one) => one.start > start) - 1];
      if (!interval || name === "running") continue;
      if (name === "runnable") interval.runnable += total;
      else if (name === "untraced") interval.waiting -= total;
      else addTo(detail ? interval.short : interval.listed, name, total);
    }
    for (const interval of intervals) {
      const queued = sumOf(waitsIn(thread, interval), ({ woken, end }) => overlap(interval, woken, end));
      interval.runnable = Math.max(0, interval.runnable - queued);
      interval.waiting = Math.max(0, interval.waiting + interval.room - interval.running - interval.runnable);
    }
    return intervals;
  });
}

/**
 * @param {Thread} thread
 * @param {Span} span
 */
export function intervalsIn(thread, span) {
  const intervals = intervalsOf(thread);
  return intervals.slice(
    firstWhere(intervals, ({ end }) => end > span.start),
    firstWhere(intervals, ({ start }) => start >= span.end),
  );
}

/**
 * The part, from 0 to 1, that a span has of the time that is spread over a stretch.
 * @param {Thread} thread
 * @param {Span} stretch
 * @param {Span} span
 */
export function spreadShare(thread, { start, end }, span) {
  const room = unlistedTime(thread, start, end);
  if (room > 0) return unlistedTime(thread, Math.max(start, span.start), Math.min(end, span.end)) / room;
  return end >= span.start && end <= span.end ? 1 : 0;
}

/**
 * The same for short waits of one kind. Where a process gets its second thread, no wait for a lock
 * is put before that.
 * @param {Thread} thread
 * @param {Span} stretch
 * @param {Span} span
 * @param {string} kind
 */
export function shortWaitShare(thread, stretch, span, kind) {
  const isAlone = thread.secondBorn < stretch.end && span.end <= thread.secondBorn;
  return kind === "lock" && isAlone ? 0 : spreadShare(thread, stretch, span);
}

/**
 * Each state's share of the time outside the page's waits, interval by interval.
 * @param {Thread} thread
 */
export function unlistedRates(thread) {
  return entryOf(knownRates, thread, () => {
    /** @type {Rate[]} */
    const rates = [];
    // A wait is totalled where it ends, so an interval inside a long one takes the next one's kinds.
    let kinds = [{ kind: "other", total: 1 }];
    for (const interval of intervalsOf(thread).slice().reverse()) {
      const { start, end, room } = interval;
      const ended = new Map(interval.listed);
      /** @type {(state: string, time: number) => void} */
      const add = (state, time) => {
        if (time > 0 && room > 0) rates.push({ start, end, state, rate: time / room });
      };
      for (const [kind, total] of interval.short) addTo(ended, kind, total);
      for (const wait of waitsIn(thread, interval)) {
        if (wait.end <= end) addTo(ended, wait.kind, wait.start - wait.woken);
      }
      const own = Array.from(ended, ([kind, total]) => ({ kind, total })).filter(({ total }) => total > 0);
      if (own.length) kinds = own;
      const all = sumOf(kinds, ({ total }) => total);
      add("running", interval.running);
      add("runnable", interval.runnable);
      for (const { kind, total } of kinds) add(kind, (interval.waiting * total) / all);
    }
    return rates;
  });
}
