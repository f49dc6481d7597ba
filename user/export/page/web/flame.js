// The flame graph. Each frame has the colour of the state that most of its time was in.

import { byId, choice, inputById, make, showTip } from "./dom.js";
import { FlameTree } from "./flame_tree.js";
import { formatShare, formatTime } from "./format.js";
import { sumOf } from "./spans.js";
import { GROUPS, RUNNABLE, RUNNING } from "./states.js";
import { hashOf } from "./timeline_paint.js";

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME_PIXELS = 2;
const MAX_FRAMES = 4000;

/** @param {string} weight */
function groupsOfWeight(weight) {
  const all = GROUPS.map((_, index) => index);
  if (weight === "wall") return all;
  return weight === "cpu" ? [RUNNING] : all.filter((group) => group > RUNNABLE);
}

/**
 * @param {HTMLElement} element
 * @param {number} depth
 * @param {number} left of the whole width, which is 1
 * @param {number} width
 */
function positioned(element, depth, left, width) {
  element.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${depth * FRAME_HEIGHT}px`;
  return element;
}

export class FlameGraph {
  /** @param {Scope} scope */
  constructor(scope) {
    this.scope = scope;
    this.area = byId("flame");
    this.search = inputById("flame-search");
    this.weight = "wall";
    this.bottomUp = false;
    this.tree = this.grow();
    this.zoomed = this.tree.root;
    /** @type {Map<FlameNode, HTMLElement>} */
    this.elements = new Map();
    /** @type {WeakMap<EventTarget, FlameNode>} */
    this.nodes = new WeakMap();
    this.followInput();
    scope.watch(() => this.rebuild());
  }

  grow() {
    return new FlameTree(this.scope, groupsOfWeight(this.weight), this.bottomUp);
  }

  rebuild() {
    this.tree = this.grow();
    this.zoom(this.tree.root);
  }

  followInput() {
    /** @param {Event} event */
    const nodeOf = ({ target }) => (target ? this.nodes.get(target) : undefined);
    choice(byId("flame-weight"), (weight) => {
      this.weight = weight;
      this.rebuild();
    });
    choice(byId("flame-direction"), (direction) => {
      this.bottomUp = direction === "bottom-up";
      this.rebuild();
    });
    this.search.addEventListener("input", () => this.highlight());
    byId("flame-reset").addEventListener("click", () => this.zoom(this.tree.root));
    addEventListener("resize", () => this.zoom(this.zoomed));
    this.area.addEventListener("click", (event) => {
      const node = nodeOf(event);
      if (!node) return;
      this.zoom(node);
      this.focus(node);
    });
    this.area.addEventListener("mousemove", (event) => {
      const node = nodeOf(event);
      showTip(event, node ? this.describe(node) : []);
    });
    this.area.addEventListener("mouseleave", (event) => showTip(event, []));
    this.area.addEventListener("keydown", (event) => {
      const node = nodeOf(event);
      if (!node || !/^(Arrow|Escape)/.test(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") this.zoom(this.tree.root);
      this.focus(this.neighbour(node, event.key));
    });
  }

  /**
   * @param {FlameNode} node
   * @param {string} key
   */
  neighbour(node, key) {
    if (key === "Escape") return this.tree.root;
    if (key === "ArrowUp") return node.parent;
    if (key === "ArrowDown") return this.tree.childrenOf(node)[0];
    const siblings = node.parent ? this.tree.childrenOf(node.parent) : [];
    return siblings[siblings.indexOf(node) + (key === "ArrowLeft" ? -1 : 1)];
  }

  /** @param {FlameNode | null | undefined} node */
  focus(node) {
    const element = node && this.elements.get(node);
    if (!element) return;
    element.focus();
    byId("flame-status").textContent = this.describe(node).join(" · ");
  }

  /** @param {FlameNode} node */
  nameOf(node) {
    return node.function < 0 ? "all" : this.tree.stacks.functions[node.function].name;
  }

  /** @param {FlameNode} node */
  describe(node) {
    const module = node.function < 0 ? "" : this.tree.stacks.functions[node.function].module;
    return [
      this.nameOf(node),
      `~${formatTime(node.total)}, ${formatShare(node.total, this.tree.root.total)} of all`,
      ...GROUPS.flatMap(({ title }, group) =>
        node.groups[group] >= node.total / 200 ? [`${title}: ${formatShare(node.groups[group], node.total)}`] : []),
      module,
    ].filter(Boolean);
  }

  /**
   * @param {FlameNode} node
   * @param {number} depth
   * @param {number} left
   * @param {number} width
   */
  place(node, depth, left, width) {
    const name = this.nameOf(node);
    const group = GROUPS[node.groups.indexOf(Math.max(...node.groups))];
    const kernel = node.function >= 0 && this.tree.stacks.functions[node.function].kernel;
    const element = make("button", `frame ${group.id} shade-${hashOf(name) % 3}`, name);
    element.classList.toggle("kernel", kernel);
    element.tabIndex = node === this.zoomed ? 0 : -1;
    this.elements.set(node, positioned(element, depth, left, width));
    this.nodes.set(element, node);
  }

  /** @param {FlameNode} zoomed gets the whole width */
  zoom(zoomed) {
    const narrowest = (zoomed.total * NARROWEST_FRAME_PIXELS) / Math.max(320, this.area.clientWidth);
    /** @type {FlameNode[]} */
    const above = [];
    for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
    this.zoomed = zoomed;
    this.elements.clear();
    above.forEach((node, depth) => this.place(node, depth, 0, 1));

    const queue = zoomed.total > 0 ? [{ node: zoomed, depth: above.length, before: 0 }] : [];
    /** @type {HTMLElement[]} they stand for frames that are too narrow to draw */
    const fillers = [];
    let rows = 1;
    for (const { node, depth, before } of queue) {
      this.place(node, depth, before / zoomed.total, node.total / zoomed.total);
      let offset = before;
      for (const child of this.tree.childrenOf(node)) {
        if (child.total < narrowest || queue.length >= MAX_FRAMES) break;
        queue.push({ node: child, depth: depth + 1, before: offset });
        offset += child.total;
      }
      const undrawn = before + sumOf(this.tree.childrenOf(node), ({ total }) => total) - offset;
      if (undrawn >= narrowest) {
        fillers.push(positioned(make("span", "narrower"), depth + 1, offset / zoomed.total, undrawn / zoomed.total));
      }
      rows = Math.max(rows, depth + (undrawn >= narrowest ? 2 : 1));
    }
    this.area.style.height = `${rows * FRAME_HEIGHT}px`;
    this.area.replaceChildren(...this.elements.values(), ...fillers);
    if (queue.length === 0) this.area.append(make("span", "muted", "There is no such time in the selection."));
    byId("flame-reset").hidden = zoomed === this.tree.root;
    byId("flame-status").textContent = queue.length >= MAX_FRAMES ? "Zoom in to see deeper frames." : "";
    this.highlight();
  }

  highlight() {
    const wanted = this.search.value.toLowerCase();
    const { stacks, root } = this.tree;
    const matches = wanted ? stacks.functions.map(({ name }) => name.toLowerCase().includes(wanted)) : [];
    const time = wanted ? this.tree.timeMatching(matches) : 0;
    for (const [node, element] of this.elements) element.classList.toggle("match", !!matches[node.function]);
    this.area.classList.toggle("searching", wanted !== "");
    byId("flame-matches").textContent =
      wanted && (time ? `~${formatTime(time)}, ${formatShare(time, root.total)}` : "No match");
  }

  /** @param {string} name */
  find(name) {
    this.search.value = name;
    this.zoom(this.tree.root);
    byId("flame-card").scrollIntoView();
  }
}
