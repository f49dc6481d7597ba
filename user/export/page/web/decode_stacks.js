// Turns the page's frames and nodes into trees, with a frame for its lock on top of each wait for one.

import { addTo, entryOf } from "../../../output/page/kit/collections.js";
import { ownFramesOf } from "./own_frames.js";
import { StackTree } from "./stacks.js";

/**
 * The locks that each stack waits for, with their times. A database may have no causes.
 * @param {Thread[]} threads
 * @param {Blame[]} causes
 */
function locksByStack(threads, causes) {
  /** @type {Map<number, Map<string, number>>} */
  const locks = new Map();
  for (const { chain, total } of causes) {
    if (chain.lock) addTo(entryOf(locks, chain.stack, () => new Map()), chain.lock, total);
  }
  const known = new Set(locks.keys());
  for (const { waits } of threads) {
    for (const { kind, stack, object, start, woken } of waits) {
      if (kind !== "lock" || !object || known.has(stack)) continue;
      addTo(entryOf(locks, stack, () => new Map()), object, woken - start);
    }
  }
  return locks;
}

/**
 * @param {RawRun} raw
 * @param {Thread[]} threads
 * @param {Blame[]} causes
 */
export function decodeStacks({ frames: rows, nodes: pairs, strings }, threads, causes) {
  /** @type {Callee[]} */
  const functions = [];
  /** @type {Map<string, number>} */
  const known = new Map();
  /** @type {Frame[]} */
  const frames = rows.map(([name, module, file, line, inlined, role]) => {
    const kernel = strings[role] === "kernel";
    const id = entryOf(known, `${name} ${module}`, () =>
      functions.push({ name: strings[name], module: strings[module], kernel, isLock: false }) - 1);
    return { function: id, file: strings[file], line, inlined: !!inlined, kernel, role: strings[role] };
  });
  /** @type {StackNodes} */
  const nodes = { parent: [], frame: [], inlined: [] };
  /** @type {(parent: number, frame: number) => number} */
  const addNode = (parent, frame) => {
    nodes.frame.push(frame);
    nodes.inlined.push(frames[frame].inlined);
    return nodes.parent.push(parent) - 1;
  };
  for (let at = 0; at < pairs.length; at += 2) addNode(pairs[at], pairs[at + 1]);

  /** @type {Map<string, number>} */
  const lockFrames = new Map();
  /** @param {string} lock */
  const frameOf = (lock) => entryOf(lockFrames, lock, () => {
    const id = functions.push({ name: `[${lock}]`, module: "", kernel: false, isLock: true }) - 1;
    return frames.push({ function: id, file: "", line: 0, inlined: false, kernel: false, role: "" }) - 1;
  });
  /** @type {Map<number, LockLeaf[]>} */
  const lockLeaves = new Map(Array.from(locksByStack(threads, causes), ([stack, locks]) =>
    [stack, Array.from(locks, ([lock, total]) => ({ lock, total, node: addNode(stack, frameOf(lock)) }))]));
  const allStacks = new StackTree(functions, frames, nodes, null);
  return { allStacks, ownStacks: ownFramesOf(allStacks), lockLeaves };
}
