// What the pointer, the keys and the buttons do to the timeline.

import { keepCheckbox, keepField } from "../../../output/page/kit/address.js";
import { byId, showTip } from "../../../output/page/kit/dom.js";
import { formatShare } from "../../../output/page/kit/format.js";
import { Density } from "./density.js";
import { describe } from "./detail.js";
import { threadLabel } from "./labels.js";
import { GROUPS } from "./states.js";

/** @typedef {import("./timeline.js").Timeline} TimelineView */

const DRAG_PIXELS = 4;

/**
 * @param {TimelineView} timeline
 * @param {number} x
 * @param {number} y
 */
function tipAt(timeline, x, y) {
  const item = timeline.itemAt(x, y);
  const row = timeline.rowAt(y);
  if (item) return describe(timeline.run, item);
  if (!row) return [];
  const { thread } = row;
  if (x < timeline.gutter) return [threadLabel(thread), `${thread.process}, PID ${thread.pid}`, thread.command];
  if (y > timeline.yOf(row) + row.band) return [];
  const { values } = new Density({ start: timeline.timeAt(x), end: timeline.timeAt(x + 1) }, 1).add(thread);
  const parts = GROUPS.flatMap(({ title }, group) =>
    values[group] >= 0.005 ? [`${title}: ~${formatShare(values[group], 1)}`] : []);
  return parts.length ? [threadLabel(thread), ...parts] : [];
}

/**
 * A drag selects a span, or with Shift moves the view. A click picks what is under it.
 * @param {TimelineView} timeline
 */
function followPointer(timeline) {
  const { canvas, scope } = timeline;
  /** @type {{x: number, lastX: number, moved: boolean} | null} */
  let press = null;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    press = { x: event.offsetX, lastX: event.offsetX, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const x = event.offsetX;
    showTip(event, press ? [] : tipAt(timeline, x, event.offsetY));
    if (!press || (!press.moved && Math.abs(x - press.x) < DRAG_PIXELS)) return;
    press.moved = true;
    if (event.shiftKey) {
      timeline.pan((press.lastX - x) / (timeline.width - timeline.gutter));
    } else {
      const [start, end] = [Math.min(x, press.x), Math.max(x, press.x)].map((at) => timeline.timeAt(at));
      timeline.dragged = end > start ? { start, end } : null;
      timeline.draw();
    }
    press.lastX = x;
  });
  canvas.addEventListener("pointerup", ({ offsetX, offsetY }) => {
    const span = timeline.dragged;
    const row = timeline.rowAt(offsetY);
    const clicked = press && !press.moved;
    press = timeline.dragged = null;
    if (span) scope.selectSpan(span);
    else if (clicked && row && offsetX < timeline.gutter) scope.toggleThreads([row.thread.index]);
    else if (clicked) timeline.pick(timeline.itemAt(offsetX, offsetY));
    if (clicked && offsetX >= timeline.gutter) byId("detail").scrollIntoView({ block: "nearest" });
  });
  canvas.addEventListener("pointercancel", () => {
    press = timeline.dragged = null;
    timeline.draw();
  });
  canvas.addEventListener("pointerleave", (event) => showTip(event, []));
  canvas.addEventListener("wheel", (event) => {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      timeline.zoom(2 ** (-Math.max(-100, Math.min(100, event.deltaY)) / 150), timeline.timeAt(event.offsetX));
    } else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) {
      timeline.pan(sideways / timeline.width);
    } else {
      return;
    }
    event.preventDefault();
  }, { passive: false });
}

/**
 * Picks the next or the previous of what was found, or else of the cursor's thread.
 * @param {TimelineView} timeline
 * @param {1 | -1} direction
 */
function stepThrough(timeline, direction) {
  const { cursor, picked, view } = timeline;
  if (!cursor) return;
  const { waits, marks, stalls } = cursor.thread;
  const items = timeline.found.size
    ? Array.from(timeline.found)
    : [...waits, ...marks, ...stalls].sort((a, b) => a.start - b.start);
  const at = picked ? items.indexOf(picked) : -1;
  const item = at < 0 ? items.find(({ end }) => end >= view.start) : items[at + direction];
  if (!item) return;
  timeline.reveal(item);
  byId("detail").scrollIntoView({ block: "nearest" });
}

/** @param {TimelineView} timeline */
function followKeys(timeline) {
  const { scope } = timeline;
  /** @param {number} by */
  const moveBy = (by) =>
    timeline.cursor && timeline.moveCursor(timeline.rows[timeline.rows.indexOf(timeline.cursor) + by]);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "+": () => timeline.zoom(2),
    "=": () => timeline.zoom(2),
    "-": () => timeline.zoom(0.5),
    0: () => timeline.show(0, Infinity),
    ArrowLeft: () => timeline.pan(-0.2),
    ArrowRight: () => timeline.pan(0.2),
    ArrowUp: () => moveBy(-1),
    ArrowDown: () => moveBy(1),
    Enter: () => timeline.cursor && scope.toggleThreads([timeline.cursor.thread.index]),
    s: () => scope.selectSpan(timeline.view),
    n: () => stepThrough(timeline, 1),
    p: () => stepThrough(timeline, -1),
  };
  timeline.canvas.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/** @param {TimelineView} timeline */
export function followInput(timeline) {
  const redraw = () => timeline.draw();
  followPointer(timeline);
  followKeys(timeline);
  byId("zoom-in").addEventListener("click", () => timeline.zoom(2));
  byId("zoom-out").addEventListener("click", () => timeline.zoom(0.5));
  byId("zoom-all").addEventListener("click", () => timeline.show(0, Infinity));
  byId("zoom-selection").addEventListener("click", () => {
    const { start, end } = timeline.scope.extent();
    timeline.show(start, end - start);
  });
  keepField("rows", timeline.filter, () => {
    timeline.arrange();
    redraw();
  });
  keepField("find", timeline.wanted, () => timeline.markFound());
  timeline.wanted.addEventListener("keydown", ({ key }) => key === "Enter" && stepThrough(timeline, 1));
  keepCheckbox("path", timeline.showPath, redraw);
  keepCheckbox("wakeups", timeline.showWakeUps, redraw);
  timeline.scroller.addEventListener("scroll", redraw);
  timeline.canvas.addEventListener("focus", redraw);
  timeline.canvas.addEventListener("blur", redraw);
  addEventListener("resize", redraw);
  addEventListener("theme", redraw);
}
