// Stacks merged by function. Nodes are made only when they are wide enough to draw.

import { entryOf } from "./spans.js";
import { GROUPS } from "./states.js";

/**
 * @param {number} id of its function
 * @param {FlameNode | null} parent
 * @returns {FlameNode}
 */
function newFlameNode(id, parent) {
  const groups = new Float64Array(GROUPS.length);
  return { function: id, parent, total: 0, groups, members: [], children: null };
}

export class FlameTree {
  /**
   * @param {Scope} scope
   * @param {number[]} groups whose time counts
   * @param {boolean} bottomUp
   */
  constructor(scope, groups, bottomUp) {
    this.stacks = scope.run.stacks;
    this.groups = groups;
    this.bottomUp = bottomUp;
    this.self = scope.weights.self;
    this.weights = bottomUp ? scope.weights.self : scope.weights.total;
    this.root = newFlameNode(-1, null);
    for (const child of this.childrenOf(this.root)) {
      this.root.total += child.total;
      for (const group of groups) this.root.groups[group] += child.groups[group];
    }
  }

  /**
   * @param {Float64Array} weights
   * @param {number} node
   */
  timeOf(weights, node) {
    return this.groups.reduce((sum, group) => sum + weights[node * GROUPS.length + group], 0);
  }

  /**
   * Visits the stack nodes one step on from a flame node.
   * @param {FlameNode} from
   * @param {(at: number, carried: number) => void} visit
   */
  step(from, visit) {
    const { size, roots, parent, firstChild, nextSibling } = this.stacks;
    if (from === this.root && this.bottomUp) {
      for (let node = 0; node < size; node++) visit(node, node);
    } else if (from === this.root) {
      for (const node of roots) visit(node, node);
    }
    for (let i = 0; i < from.members.length; i += 2) {
      const at = from.members[i];
      if (!this.bottomUp) {
        for (let node = firstChild[at]; node >= 0; node = nextSibling[node]) visit(node, node);
      } else if (parent[at] >= 0) {
        visit(parent[at], from.members[i + 1]);
      }
    }
  }

  /**
   * Widest first.
   * @param {FlameNode} node
   */
  childrenOf(node) {
    if (node.children) return node.children;
    /** @type {Map<number, FlameNode>} */
    const children = new Map();
    this.step(node, (at, carried) => {
      const time = this.timeOf(this.weights, carried);
      if (time <= 0) return;
      const id = this.stacks.functionOf(at);
      const child = entryOf(children, id, () => newFlameNode(id, node));
      child.members.push(at, carried);
      child.total += time;
      for (const group of this.groups) child.groups[group] += this.weights[carried * GROUPS.length + group];
    });
    return (node.children = Array.from(children.values()).sort((a, b) => b.total - a.total));
  }

  /**
   * The time on stacks that hold any of these functions, each stack counted once.
   * @param {boolean[]} matches by function
   */
  timeMatching(matches) {
    const { stacks } = this;
    const under = new Uint8Array(stacks.size);
    let time = 0;
    for (let node = 0; node < stacks.size; node++) {
      const parent = stacks.parent[node];
      if (!matches[stacks.functionOf(node)] && (parent < 0 || !under[parent])) continue;
      under[node] = 1;
      time += this.timeOf(this.self, node);
    }
    return time;
  }
}
