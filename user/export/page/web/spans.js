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
 * @template Key, Value
 * @param {Map<Key, Value>} map
 * @param {Key} key
 * @param {() => Value} create
 */
export function entryOf(map, key, create) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = create()));
  return value;
}

/**
 * @param {Map<string, number>} sums
 * @param {string} key
 * @param {number} amount
 */
export function addTo(sums, key, amount) {
  sums.set(key, (sums.get(key) || 0) + amount);
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} value
 */
export function sumOf(items, value) {
  return items.reduce((sum, item) => sum + value(item), 0);
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number} value
 * @returns {Item | undefined}
 */
export function largestOf(items, value) {
  return items.reduce((best, item) => (value(item) > value(best) ? item : best), items[0]);
}
