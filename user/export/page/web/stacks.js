// All stacks as one tree: a stack is its leaf's node, and a node comes after its parent.

import { GROUPS, RUNNING, groupOf } from "./states.js";

/** The first node is "[no stack]". */
export const NO_STACK = 0;

export class StackTree {
  /**
   * @param {Callee[]} functions
   * @param {Frame[]} frames
   * @param {StackNodes} nodes
   * @param {Int32Array | null} nodeOf each of the page's stacks, if this tree has fewer frames
   */
  constructor(functions, frames, nodes, nodeOf) {
    this.functions = functions;
    this.frames = frames;
    this.nodeOf = nodeOf;
    this.size = nodes.parent.length;
    this.parent = nodes.parent;
    this.frame = nodes.frame;
    this.firstChild = new Int32Array(this.size).fill(-1);
    this.nextSibling = new Int32Array(this.size).fill(-1);
    /** The node whose own time a node's is: its real function's, inlined and kernel frames aside. */
    this.owner = new Int32Array(this.size);
    /** @type {number[]} */
    this.roots = [];
    for (let node = 0; node < this.size; node++) {
      const parent = this.parent[node];
      const inlined = nodes.inlined[node];
      const { kernel } = this.frames[this.frame[node]];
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

  /** @param {number} stack */
  leafOf(stack) {
    return this.nodeOf ? this.nodeOf[stack] : stack;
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
    for (let node = this.leafOf(stack); node >= 0; node = this.parent[node]) {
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
    for (const { stack, state, idle, total } of shares) {
      self[this.leafOf(stack) * width + groupOf(state, idle)] += total;
    }
    const under = self.slice();
    const ownCpu = new Float64Array(this.size);
    for (let node = this.size - 1; node >= 0; node--) {
      const parent = this.parent[node];
      ownCpu[this.owner[node]] += self[node * width + RUNNING];
      if (parent < 0) continue;
      for (let group = 0; group < width; group++) {
        under[parent * width + group] += under[node * width + group];
      }
    }
    return { self, total: under, ownCpu };
  }
}
