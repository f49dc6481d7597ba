// Time by function and by line.

import { entryOf } from "../../../output/page/kit/collections.js";
import { GROUPS, RUNNABLE, RUNNING } from "./states.js";

/**
 * @typedef {{self: number, cpu: number, waiting: number, wall: number}} Times
 * @typedef {Times & {id: number, name: string, module: string}} FunctionTimes
 * @typedef {Times & {place: string}} LineTimes
 */

/**
 * @param {Times} times
 * @param {Scope} scope
 * @param {number} node
 * @param {boolean} withCallees
 */
function addNodeTimes(times, { weights }, node, withCallees) {
  const at = node * GROUPS.length;
  times.self += weights.ownCpu[node];
  if (!withCallees) return;
  times.cpu += weights.total[at + RUNNING];
  for (let group = 0; group < GROUPS.length; group++) {
    times.wall += weights.total[at + group];
    if (group > RUNNABLE) times.waiting += weights.total[at + group];
  }
}

/**
 * @param {Scope} scope
 * @returns {FunctionTimes[]}
 */
export function functionTimes(scope) {
  const { stacks } = scope;
  const rows = stacks.functions.map(({ name, module }, id) =>
    ({ id, name, module, self: 0, cpu: 0, waiting: 0, wall: 0 }));
  for (let node = 0; node < stacks.size; node++) {
    addNodeTimes(rows[stacks.functionOf(node)], scope, node, stacks.outermost[node] === 1);
  }
  return rows.filter((row) => row.wall > 0 && !stacks.functions[row.id].isLock);
}

/**
 * @param {Scope} scope
 * @param {number} id of a function
 * @returns {LineTimes[]}
 */
export function lineTimes(scope, id) {
  const { stacks } = scope;
  /** @type {Map<string, LineTimes>} */
  const lines = new Map();
  for (let node = 0; node < stacks.size; node++) {
    const { function: own, file, line } = stacks.frames[stacks.frame[node]];
    if (own !== id || !line) continue;
    let above = stacks.outermost[node] ? -1 : stacks.parent[node];
    while (above >= 0 && stacks.frame[above] !== stacks.frame[node]) above = stacks.parent[above];
    const place = `${file}:${line}`;
    const times = entryOf(lines, place, () => ({ place, self: 0, cpu: 0, waiting: 0, wall: 0 }));
    addNodeTimes(times, scope, node, above < 0);
  }
  return Array.from(lines.values()).filter((times) => times.wall > 0);
}
