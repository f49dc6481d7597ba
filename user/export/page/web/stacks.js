// All stacks as one tree: a stack is its leaf's node, and a node comes after its parent.

import { entryOf } from "./spans.js";
import { GROUPS, RUNNING, groupOf } from "./states.js";

/** The first node is "[no stack]". */
export const NO_STACK = 0;

export class StackTree {
  /** @param {RawRun} raw */
  constructor({ frames, nodes, spinning, strings }) {
    /** The stacks that are busy waits. */
    this.spinning = new Set(spinning.flat());
    /** @type {{name: string, module: string, kernel: boolean}[]} */
    this.functions = [];
    /** @type {Map<string, number>} */
    const known = new Map();
    /** @type {Frame[]} */
    this.frames = frames.map(([name, module, file, line, inlined, kernel]) => ({
      function: entryOf(known, `${name} ${module}`, () =>
        this.functions.push({ name: strings[name], module: strings[module], kernel: !!kernel }) - 1),
      file: strings[file],
      line,
      inlined: !!inlined,
      kernel: !!kernel,
    }));

    this.size = nodes.length / 2;
    this.parent = new Int32Array(this.size);
    this.frame = new Int32Array(this.size);
    this.firstChild = new Int32Array(this.size).fill(-1);
    this.nextSibling = new Int32Array(this.size).fill(-1);
    /** The node whose own time a node's is: its real function's, inlined and kernel frames aside. */
    this.owner = new Int32Array(this.size);
    /** @type {number[]} */
    this.roots = [];
    for (let node = 0; node < this.size; node++) {
      const parent = (this.parent[node] = nodes[2 * node]);
      this.frame[node] = nodes[2 * node + 1];
      const { inlined, kernel } = this.frames[this.frame[node]];
      const above = parent < 0 ? null : this.frames[this.frame[this.owner[parent]]];
      this.owner[node] = above && (inlined || (kernel && !above.kernel)) ? this.owner[parent] : node;
      if (parent < 0) {
        this.roots.push(node);
      } else {
        this.nextSibling[node] = this.firstChild[parent];
        this.firstChild[parent] = node;
      }
    }
    this.outermost = this.findOutermost();
  }

  /** @param {number} node */
  functionOf(node) {
    return this.frames[this.frame[node]].function;
  }

  /**
   * Leaf first.
   * @param {number} stack
   */
  framesOf(stack) {
    const frames = [];
    for (let node = stack; node >= 0; node = this.parent[node]) {
      frames.push(this.frames[this.frame[node]]);
    }
    return frames;
  }

  /** Marks the nodes whose function is not also above them, so that recursion counts once. */
  findOutermost() {
    const outermost = new Uint8Array(this.size);
    const open = new Int32Array(this.functions.length);
    const work = this.roots.slice();
    for (let node = work.pop(); node !== undefined; node = work.pop()) {
      if (node < 0) {
        open[this.functionOf(~node)]--;
        continue;
      }
      outermost[node] = open[this.functionOf(node)]++ === 0 ? 1 : 0;
      work.push(~node);
      for (let child = this.firstChild[node]; child >= 0; child = this.nextSibling[child]) {
        work.push(child);
      }
    }
    return outermost;
  }

  /**
   * The time at and under each node, at [node * GROUPS.length + group], and its own CPU time.
   * @param {Share[]} shares
   */
  weigh(shares) {
    const width = GROUPS.length;
    const self = new Float64Array(this.size * width);
    for (const share of shares) self[share.stack * width + groupOf(share.state)] += share.total;
    const total = self.slice();
    const ownCpu = new Float64Array(this.size);
    for (let node = this.size - 1; node >= 0; node--) {
      const parent = this.parent[node];
      ownCpu[this.owner[node]] += self[node * width + RUNNING];
      if (parent < 0) continue;
      for (let group = 0; group < width; group++) {
        total[parent * width + group] += total[node * width + group];
      }
    }
    return { self, total, ownCpu };
  }
}
