// Stacks merged by function, for the kit's flame graph. Nodes are made only when they are wide enough to draw.

import { entryOf, hashOf } from "../../../output/page/kit/collections.js";
import { formatShare, formatTime } from "../../../output/page/kit/format.js";
import { GROUPS } from "./states.js";

/**
 * @param {number} id of its function
 * @param {FlameNode | null} parent
 * @returns {FlameNode}
 */
function newFlameNode(id, parent) {
  const groups = new Float64Array(GROUPS.length);
  return { id, parent, total: 0, groups, members: [], children: null };
}

export class FlameTree {
  /**
   * @param {Scope} scope
   * @param {number[]} groups whose time counts
   * @param {boolean} bottomUp
   */
  constructor(scope, groups, bottomUp) {
    this.stacks = scope.stacks;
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

  /** @param {FlameNode} node */
  nameOf({ id }) {
    return id < 0 ? "all" : this.stacks.functions[id].name;
  }

  /** @param {FlameNode} node */
  describe(node) {
    return [
      this.nameOf(node),
      `~${formatTime(node.total)}, ${formatShare(node.total, this.root.total)} of all`,
      ...GROUPS.flatMap(({ title }, group) =>
        node.groups[group] >= node.total / 200 ? [`${title}: ${formatShare(node.groups[group], node.total)}`] : []),
      node.id < 0 ? "" : this.stacks.functions[node.id].module,
    ].filter(Boolean);
  }

  /**
   * A frame has the colour of the state that most of its time was in.
   * @param {HTMLElement} element
   * @param {FlameNode} node
   */
  paint(element, node) {
    const group = GROUPS[node.groups.indexOf(Math.max(...node.groups))];
    element.classList.add(group.id, `shade-${hashOf(this.nameOf(node)) % 3}`);
    element.classList.toggle("kernel", node.id >= 0 && this.stacks.functions[node.id].kernel);
  }

  /**
   * The time on stacks that hold any such function, each stack counted once.
   * @param {(name: string) => boolean} matches
   */
  measure(matches) {
    const { stacks } = this;
    const matching = stacks.functions.map(({ name }) => matches(name));
    const under = new Uint8Array(stacks.size);
    let time = 0;
    for (let node = 0; node < stacks.size; node++) {
      const parent = stacks.parent[node];
      if (!matching[stacks.functionOf(node)] && (parent < 0 || !under[parent])) continue;
      under[node] = 1;
      time += this.timeOf(this.self, node);
    }
    return time > 0 ? `~${formatTime(time)}, ${formatShare(time, this.root.total)}` : "";
  }

  /** @param {(name: string) => boolean} matches */
  explainNoMatch(matches) {
    const { stacks } = this;
    const shown = new Set(stacks.frame.map((frame) => stacks.frames[frame].function));
    const folded = stacks.functions.some(({ name }, id) => !shown.has(id) && matches(name));
    return folded ? "Only runtime or kernel frames match" : "No match";
  }
}
