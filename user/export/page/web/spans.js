// Arithmetic on stretches of time, and on lists that are sorted by time.

/**
 * @param {Span} span
 * @param {number} start
 * @param {number} end
 */
export function overlap(span, start, end) {
  return Math.max(0, Math.min(span.end, end) - Math.max(span.start, start));
}

/**
 * The index of the first item that passes, where all after it pass too.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} passes
 */
export function firstWhere(items, passes) {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {Thread} thread
 * @param {Span} span
 */
export function waitsIn({ waits }, span) {
  return waits.slice(
    firstWhere(waits, (wait) => wait.end > span.start),
    firstWhere(waits, (wait) => wait.start >= span.end),
  );
}

/**
 * @param {Thread} thread
 * @param {number} time
 */
function waitedUntil({ waits, waitedBefore }, time) {
  const next = firstWhere(waits, (wait) => wait.end > time);
  return waitedBefore[next] + (next < waits.length ? Math.max(0, time - waits[next].start) : 0);
}

/**
 * How much of a stretch lies outside the thread's listed waits.
 * @param {Thread} thread
 * @param {number} start
 * @param {number} end
 */
export function unlistedTime(thread, start, end) {
  if (end <= start) return 0;
  return Math.max(0, end - start - waitedUntil(thread, end) + waitedUntil(thread, start));
}

/**
 * @param {Span} outer
 * @param {Span} inner
 */
export function covers(outer, inner) {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/**
 * The part of a stretch or an instant that lies in a span, from 0 to 1.
 * @param {Span} span
 * @param {Span} stretch
 */
export function fractionIn(span, { start, end }) {
  if (end > start) return overlap(span, start, end) / (end - start);
  return start >= span.start && start <= span.end ? 1 : 0;
}
