// A flame graph that zooms and searches, by pointer or by keys. A FlameSource gives its frames.

import { keepField, keepInAddress, onEscape } from "./address.js";
import { sumOf } from "./collections.js";
import { button, make, searchField, showTip } from "./dom.js";

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME_PIXELS = 2;
const MAX_FRAMES = 4000;
/** A search zooms in until its widest match has this part of the width. */
const LEAST_MATCH_WIDTH = 0.03;
const MAX_FRAMES_SEARCHED = 200000;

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

/** @template {FlameFrame<Item>} Item */
export class FlameGraph {
  /**
   * Adds its controls to the toolbar, and itself after that. Call start() next.
   * @param {HTMLElement} toolbar
   * @param {FlameSource<Item>} source
   */
  constructor(toolbar, source) {
    this.source = source;
    this.zoomed = source.root;
    /** @type {Map<Item, HTMLElement>} */
    this.elements = new Map();
    /** @type {WeakMap<EventTarget, Item>} */
    this.frames = new WeakMap();
    this.area = Object.assign(make("div"), { id: "flame" });
    this.area.setAttribute("role", "group");
    this.area.setAttribute("aria-label", "Flame graph: arrows move, Enter zooms, Escape resets");
    this.scroller = Object.assign(make("div", "", this.area), { id: "flame-scroller" });
    this.search = Object.assign(searchField("Search"), { id: "flame-search" });
    this.matches = Object.assign(make("span", "muted grow number"), { id: "flame-matches" });
    this.status = Object.assign(make("p", "muted"), { id: "flame-status" });
    this.reset = Object.assign(button("", () => this.enter(this.source.root), "Reset zoom"), { id: "flame-reset" });
    for (const spoken of [this.matches, this.status]) spoken.setAttribute("aria-live", "polite");
    toolbar.append(this.reset, this.matches, this.search);
    toolbar.after(this.scroller, this.status);
  }

  start() {
    this.followInput();
    this.zoom(this.zoomed);
    keepInAddress("frame", {
      read: () => this.pathTo(this.zoomed).slice(1).map(({ id }) => id).join("."),
      write: (path) => this.zoom(this.follow(path ? path.split(".").map(Number) : [])),
    });
    keepField("search", this.search, (typed) => (typed ? this.find(this.search.value) : this.highlight()));
  }

  /**
   * Turns to other frames, and keeps as much of the zoom as they have.
   * @param {FlameSource<Item>} source
   */
  show(source) {
    const path = this.pathTo(this.zoomed).slice(1).map(({ id }) => id);
    this.source = source;
    this.zoom(this.follow(path));
  }

  /** @param {Item} frame */
  pathTo(frame) {
    const path = [frame];
    for (let above = frame.parent; above; above = above.parent) path.unshift(above);
    return path;
  }

  /** @param {number[]} ids */
  follow(ids) {
    let frame = this.source.root;
    for (const id of ids) {
      const child = this.source.childrenOf(frame).find((one) => one.id === id);
      if (!child) break;
      frame = child;
    }
    return frame;
  }

  followInput() {
    /** @param {Event} event */
    const frameOf = ({ target }) => (target ? this.frames.get(target) : undefined);
    addEventListener("resize", () => this.zoom(this.zoomed));
    onEscape(() => {
      if (this.area.contains(document.activeElement)) this.enter(this.source.root);
      else if (this.zoomed.parent) this.zoom(this.source.root);
    });
    this.search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.focus(this.find(this.search.value));
    });
    this.area.addEventListener("click", (event) => {
      const frame = frameOf(event);
      if (frame) this.enter(frame);
    });
    this.area.addEventListener("mousemove", (event) => {
      const frame = frameOf(event);
      showTip(event, frame ? this.source.describe(frame) : []);
    });
    this.area.addEventListener("mouseleave", (event) => showTip(event, []));
    this.area.addEventListener("keydown", (event) => {
      const frame = frameOf(event);
      if (!frame || !event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      this.focus(this.neighbour(frame, event.key));
    });
  }

  /**
   * @param {Item} frame
   * @param {string} key
   */
  neighbour(frame, key) {
    if (key === "ArrowUp") return frame.parent;
    const drawn = Array.from(this.elements.keys());
    if (key === "ArrowDown") return drawn.find(({ parent }) => parent === frame);
    // Frames are drawn level by level, from the left.
    const next = drawn[drawn.indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)];
    return next && this.pathTo(next).length === this.pathTo(frame).length ? next : null;
  }

  /** @param {Item | null | undefined} frame */
  focus(frame) {
    const element = frame && this.elements.get(frame);
    if (!element) return;
    element.focus();
    this.status.textContent = this.source.describe(frame).join(" · ");
  }

  /** @param {Item} frame */
  enter(frame) {
    this.zoom(frame);
    this.focus(frame);
  }

  /**
   * @param {Item} frame
   * @param {number} depth
   * @param {number} left
   * @param {number} width
   */
  place(frame, depth, left, width) {
    const element = positioned(make("button", "frame", this.source.nameOf(frame)), depth, left, width);
    this.source.paint(element, frame);
    element.tabIndex = frame === this.zoomed ? 0 : -1;
    this.elements.set(frame, element);
    this.frames.set(element, frame);
  }

  /** @param {Item} zoomed gets the whole width */
  zoom(zoomed) {
    const narrowest = (zoomed.total * NARROWEST_FRAME_PIXELS) / Math.max(320, this.area.clientWidth);
    const above = this.pathTo(zoomed).slice(0, -1);
    this.zoomed = zoomed;
    this.elements.clear();
    above.forEach((frame, depth) => this.place(frame, depth, 0, 1));

    const queue = zoomed.total > 0 ? [{ frame: zoomed, depth: above.length, before: 0 }] : [];
    /** @type {HTMLElement[]} they stand for frames that are too narrow to draw */
    const fillers = [];
    let rows = 1;
    for (const { frame, depth, before } of queue) {
      const children = this.source.childrenOf(frame);
      this.place(frame, depth, before / zoomed.total, frame.total / zoomed.total);
      let offset = before;
      for (const child of children) {
        if (child.total < narrowest || queue.length >= MAX_FRAMES) break;
        queue.push({ frame: child, depth: depth + 1, before: offset });
        offset += child.total;
      }
      const undrawn = before + sumOf(children, ({ total }) => total) - offset;
      if (undrawn >= narrowest) {
        fillers.push(positioned(make("span", "narrower"), depth + 1, offset / zoomed.total, undrawn / zoomed.total));
      }
      rows = Math.max(rows, depth + (undrawn >= narrowest ? 2 : 1));
    }
    this.area.style.height = `${rows * FRAME_HEIGHT}px`;
    this.area.replaceChildren(...this.elements.values(), ...fillers);
    if (queue.length === 0) this.area.append(make("span", "muted", "There is no such time in the selection."));
    this.reset.disabled = zoomed === this.source.root;
    this.status.textContent = queue.length >= MAX_FRAMES ? "Zoom in to see deeper frames." : "";
    this.highlight();
  }

  matcher() {
    const wanted = this.search.value.toLowerCase();
    return (/** @type {string} */ name) => wanted !== "" && name.toLowerCase().includes(wanted);
  }

  highlight() {
    const { source } = this;
    const matches = this.matcher();
    for (const [frame, element] of this.elements) {
      element.classList.toggle("match", !!frame.parent && matches(source.nameOf(frame)));
    }
    this.area.classList.toggle("searching", this.search.value !== "");
    this.matches.textContent = this.search.value && (source.measure(matches) ||
      (source.explainNoMatch ? source.explainNoMatch(matches) : "No match"));
  }

  /** @param {Item} top */
  widestMatchUnder(top) {
    const matches = this.matcher();
    const work = [top];
    /** @type {Item | null} */
    let best = null;
    for (let frame = work.pop(), seen = 0; frame && seen < MAX_FRAMES_SEARCHED; frame = work.pop(), seen++) {
      if (best && frame.total <= best.total) continue;
      if (frame.parent && matches(this.source.nameOf(frame))) best = frame;
      else for (const child of this.source.childrenOf(frame).slice().reverse()) work.push(child);
    }
    return best;
  }

  /**
   * Searches, and brings the widest match into view. Returns that.
   * @param {string} text
   */
  find(text) {
    this.search.value = text;
    this.highlight();
    if (!text || !this.source.measure(this.matcher())) return null;
    const match = this.widestMatchUnder(this.source.root);
    if (!match) return null;
    /** @param {Item} frame */
    const showsIt = (frame) => match.total >= LEAST_MATCH_WIDTH * frame.total;
    const path = this.pathTo(match);
    if (!this.elements.has(match) || !showsIt(this.zoomed)) this.zoom(path.find(showsIt) || match);
    if (!this.elements.has(match)) this.zoom(match);
    this.scroller.scrollTop = path.length * FRAME_HEIGHT - this.scroller.clientHeight / 2;
    const element = this.elements.get(match);
    if (element) element.scrollIntoView({ block: "nearest" });
    return match;
  }
}
