// Folds away the frames of runtimes, interpreters and the kernel. Their time goes to their caller.

import { StackTree } from "./stacks.js";

/** A stack keeps the frames of the first rank that it has, so that none is left empty. */
const RANK_OF_ROLE = new Map([["runtime", 1], ["interpreter", 2], ["libc", 3], ["start", 3], ["kernel", 4]]);
const SCRIPT_MODULE = "[python]";

/** @param {Stacks} all */
export function ownFramesOf(all) {
  /** @type {StackNodes} */
  const own = { parent: [], frame: [], inlined: [] };
  /** @type {Map<number, number>} */
  const known = new Map();
  const nodeOf = new Int32Array(all.size);
  const best = new Float32Array(all.size);
  /** A made-up root, such as [truncated], which stays whatever is folded. */
  const base = new Int32Array(all.size);
  const [scripted, kept] = [new Uint8Array(all.size), new Uint8Array(all.size)];

  /** @type {(parent: number, frame: number, inlined: boolean) => number} */
  const childOf = (parent, frame, inlined) => {
    const key = (parent + 1) * all.frames.length + frame;
    const node = known.get(key);
    if (node !== undefined) return node;
    known.set(key, own.parent.length);
    own.frame.push(frame);
    own.inlined.push(inlined);
    return own.parent.push(parent) - 1;
  };

  for (let node = 0; node < all.size; node++) {
    const parent = all.parent[node];
    const { role, file, inlined } = all.frames[all.frame[node]];
    const isScript = all.functions[all.functionOf(node)].module === SCRIPT_MODULE;
    const above = parent < 0 ? Infinity : best[parent];
    // Under a script, native code with no source is somebody else's.
    const foreign = parent >= 0 && scripted[parent] && !isScript && !file;
    const rank = role ? RANK_OF_ROLE.get(role) || Number(foreign) : above;
    base[node] = parent < 0 ? -1 : base[parent];
    scripted[node] = Number(isScript) || (parent < 0 ? 0 : scripted[parent]);
    best[node] = Math.min(rank, above);
    kept[node] = Number(rank <= above);
    if (rank > above) nodeOf[node] = nodeOf[parent];
    else if (rank < above || parent < 0) nodeOf[node] = childOf(base[node], all.frame[node], false);
    else nodeOf[node] = childOf(nodeOf[parent], all.frame[node], inlined && kept[parent] === 1);
    if (parent < 0 && !role) base[node] = nodeOf[node];
  }
  return new StackTree(all.functions, all.frames, own, nodeOf);
}
