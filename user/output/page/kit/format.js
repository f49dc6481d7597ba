// Numbers as people read them.

/** @param {number} ns */
export function timeUnit(ns) {
  if (ns >= 999.5e6) return { size: 1e9, name: "s" };
  if (ns >= 999.5e3) return { size: 1e6, name: "ms" };
  if (ns >= 999.5) return { size: 1e3, name: "µs" };
  return { size: 1, name: "ns" };
}

/** @param {number} value */
export function formatNumber(value) {
  return value >= 99.95 || Number.isInteger(value) ? formatCount(value) : value.toPrecision(3);
}

/** @param {number} count */
export function formatCount(count) {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} ns */
export function formatTime(ns) {
  if (ns < 0.5) return "0";
  const unit = timeUnit(ns);
  const value = ns / unit.size;
  return `${value >= 99.95 || unit.size === 1 ? formatCount(value) : value.toPrecision(3)} ${unit.name}`;
}

/**
 * An instant, with the digits that tell it from one `step` away.
 * @param {number} ns
 * @param {number} step
 * @param {number} largest of the instants shown with it
 */
export function formatInstant(ns, step, largest = ns) {
  const unit = timeUnit(largest);
  const digits = Math.ceil(Math.log10(unit.size / Math.max(step, 1)) - 1e-9);
  return `${(ns / unit.size).toFixed(Math.max(0, digits))} ${unit.name}`;
}

/** @param {{start: number, end: number}} span */
export function formatSpan({ start, end }) {
  const step = (end - start) / 100;
  return `${formatInstant(start, step, end)} – ${formatInstant(end, step)}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${formatCount(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}

/**
 * Text that was written for a terminal spells microseconds "us".
 * @param {string} text
 */
export function respelled(text) {
  return text.replace(/(\d) us\b/g, "$1 µs");
}
