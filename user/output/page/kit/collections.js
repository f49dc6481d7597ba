// Sums and searches in lists and maps.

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
 * @template Key
 * @param {Map<Key, number>} sums
 * @param {Key} key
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

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) entryOf(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** @param {string} text */
export function hashOf(text) {
  let hash = 7;
  for (let i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) >>> 0;
  return hash;
}
