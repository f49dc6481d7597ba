// Draws the timeline: the ruler, the activity of all threads, a row for each, and what links them.

import { hashOf } from "../../../output/page/kit/collections.js";
import { formatInstant, formatNumber } from "../../../output/page/kit/format.js";
import { Density } from "./density.js";
import { waitsIn } from "./spans.js";
import { FIRST_IDLE, GROUPS } from "./states.js";

export const RULER_HEIGHT = 22;
export const LANE_HEIGHT = 16;
export const MAX_LANES = 12;
const ACTIVITY_HEIGHT = 48;
/** More arrows than this hide what they point at. */
const MAX_ARROWS = 120;

/** @param {Run} run */
export function headHeight(run) {
  return RULER_HEIGHT + (run.profile.cells.length ? ACTIVITY_HEIGHT + 8 : 2);
}

/** Lives for one drawing. */
export class TimelinePainter {
  /**
   * @param {import("./timeline.js").Timeline} timeline
   * @param {CanvasRenderingContext2D} pen
   */
  constructor(timeline, pen) {
    const style = getComputedStyle(timeline.canvas);
    this.timeline = timeline;
    this.pen = pen;
    /** @param {string} name */
    this.colour = (name) => style.getPropertyValue(`--${name}`).trim();
    this.groupColours = GROUPS.map((group) => this.colour(group.id));
    pen.font = `12px ${style.fontFamily}`;
    pen.textBaseline = "middle";
  }

  paint() {
    const { timeline, pen } = this;
    const { width, height, head, gutter } = timeline;
    const rows = timeline.visibleRows();

    this.paintRuler();
    if (timeline.run.profile.cells.length) this.paintActivity();
    this.clipped(0, head, width, height, () => {
      for (const row of rows) this.paintLabel(row);
    });
    this.clipped(gutter, head, width, height, () => {
      for (const row of rows) {
        pen.globalAlpha = timeline.scope.includes(row.thread.index) ? 1 : 0.3;
        if (row.band) this.paintStates(row);
        this.paintMarks(row);
      }
      pen.globalAlpha = 1;
      if (timeline.showPath.checked) this.paintPath();
      this.paintWakeUps(rows);
      this.paintFound();
      for (const row of rows) this.paintStalls(row.thread.stalls, timeline.yOf(row));
      this.paintPicked();
    });
    this.clipped(gutter, 0, width, height, () => {
      this.paintSpan();
      this.paintStalls(timeline.run.stalls, RULER_HEIGHT - 4);
    });
  }

  /**
   * @param {number} left
   * @param {number} top
   * @param {number} right
   * @param {number} bottom
   * @param {() => void} draw
   */
  clipped(left, top, right, bottom, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(left, top, right - left, bottom - top);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  /**
   * Text that is cut to fit.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   * @param {string} colour
   */
  text(text, x, y, room, colour) {
    const width = this.pen.measureText(text).width;
    const keep = Math.floor((text.length * room) / width) - 2;
    this.pen.fillStyle = this.colour(colour);
    if (width <= room) this.pen.fillText(text, x, y);
    else if (keep > 1) this.pen.fillText(`${text.slice(0, keep)}…`, x, y, room);
  }

  paintRuler() {
    const { view, width, height, gutter } = this.timeline;
    const least = Math.max(1, ((view.end - view.start) * 100) / (width - gutter));
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) || 10);
    for (let tick = Math.ceil(view.start / step); tick * step <= view.end; tick++) {
      const x = Math.round(this.timeline.xOf(tick * step));
      const label = formatInstant(tick * step, step, view.end);
      this.pen.fillStyle = this.colour("line");
      this.pen.fillRect(x, 4, 1, height);
      if (x + 4 + this.pen.measureText(label).width < width) this.text(label, x + 4, 11, width, "muted");
    }
  }

  /**
   * Stacks the first `groups` groups up from `bottom`, joining columns that look the same.
   * @param {Density} density
   * @param {number} groups
   * @param {number} bottom
   * @param {number} scale pixels for one thread
   */
  paintColumns({ values, width }, groups, bottom, scale) {
    const below = new Float32Array(width);
    for (let group = 0; group < groups; group++) {
      let [from, low, high] = [0, 0, 0];
      this.pen.fillStyle = this.groupColours[group];
      for (let x = 0; x <= width; x++) {
        const nextLow = x < width ? Math.round(below[x] * scale) : -1;
        if (x < width) below[x] += values[x * GROUPS.length + group];
        const nextHigh = x < width ? Math.round(below[x] * scale) : -1;
        if (nextLow === low && nextHigh === high) continue;
        if (high > low) this.pen.fillRect(this.timeline.gutter + from, bottom - high, x - from, high - low);
        [from, low, high] = [x, nextLow, nextHigh];
      }
    }
  }

  paintActivity() {
    const density = this.timeline.activity();
    const { gutter, width, head } = this.timeline;
    const bottom = RULER_HEIGHT + ACTIVITY_HEIGHT;
    let peak = 1;
    for (let at = 0; at < density.values.length; at += GROUPS.length) {
      const busy = density.values.subarray(at, at + FIRST_IDLE).reduce((a, b) => a + b);
      peak = Math.max(peak, Math.ceil(busy - 0.05));
    }
    this.paintColumns(density, FIRST_IDLE, bottom, ACTIVITY_HEIGHT / peak);
    this.text("Active threads", 6, bottom - 30, gutter - 10, "text");
    this.text(`0 to ${formatNumber(peak)}`, 6, bottom - 14, gutter - 10, "muted");
    this.pen.fillStyle = this.colour("line");
    this.pen.fillRect(0, head - 5, width, 1);
  }

  /** @param {TimelineRow} row */
  paintLabel(row) {
    const { timeline, pen } = this;
    const { thread } = row;
    const y = timeline.yOf(row);
    const middle = y + (row.band || LANE_HEIGHT) / 2 + 1;
    const number = thread.pooled || timeline.gutter < 140 ? "" : String(thread.tid);
    const numberLeft = timeline.gutter - 8 - pen.measureText(number).width;
    if (timeline.scope.threads.has(thread.index)) {
      pen.fillStyle = this.colour("tint");
      pen.fillRect(0, y - 1, timeline.gutter - 2, row.height - 2);
    }
    if (row === timeline.cursor && timeline.canvas.matches(":focus-visible")) {
      pen.strokeStyle = this.colour("accent");
      pen.strokeRect(1.5, y + 0.5, timeline.gutter - 5, row.height - 4);
    }
    this.text(thread.name, 6, middle, numberLeft - 12, "text");
    this.text(number, numberLeft, middle, timeline.gutter, "muted");
  }

  /** @param {TimelineRow} row */
  paintStates(row) {
    const { view, width, gutter } = this.timeline;
    const top = this.timeline.yOf(row);
    const density = new Density(view, width - gutter).add(row.thread);
    this.clipped(gutter, top, width, top + row.band, () =>
      this.paintColumns(density, GROUPS.length, top + row.band, row.band));
  }

  /** @param {TimelineRow} row */
  paintMarks(row) {
    const { timeline, pen } = this;
    const top = timeline.yOf(row) + row.band + 1;
    const shades = [0, 1, 2, 3].map((shade) => this.colour(`mark-${shade}`));
    const paintedTo = new Float64Array(MAX_LANES);
    for (const mark of row.thread.marks) {
      if (mark.start > timeline.view.end) break;
      if (mark.end < timeline.view.start || mark.lane >= MAX_LANES) continue;
      const left = Math.max(timeline.gutter, timeline.xOf(mark.start));
      const right = Math.max(left + 1, Math.min(timeline.width, timeline.xOf(mark.end)));
      if (right <= paintedTo[mark.lane] + 0.5) continue;
      const y = top + mark.lane * LANE_HEIGHT;
      const instant = mark.end === mark.start;
      paintedTo[mark.lane] = right;
      pen.fillStyle = instant ? this.colour("text") : shades[hashOf(mark.name) % shades.length];
      pen.fillRect(left, y, right - left - (right - left > 3 ? 1 : 0), LANE_HEIGHT - 1);
      if (right - left > 28) this.text(mark.name, left + 4, y + LANE_HEIGHT / 2, right - left - 8, "text");
    }
  }

  /**
   * The middle of a thread's row, or null if it is filtered out.
   * @param {number} thread
   */
  middleOf(thread) {
    const row = this.timeline.rowOf.get(thread);
    return row ? this.timeline.yOf(row) + row.band / 2 : null;
  }

  paintPath() {
    const { timeline, pen } = this;
    const [steps, jumps] = [new Path2D(), new Path2D()];
    const { view, gutter, width } = timeline;
    const visible = timeline.run.path.filter(({ start, end }) => end > view.start && start < view.end);
    /** @type {number | null} */
    let before = null;
    let jumpCount = 0;
    for (const step of visible) {
      const y = this.middleOf(step.thread);
      const left = Math.max(gutter - 1, timeline.xOf(step.start));
      if (y !== null) steps.rect(left, y - 1.5, Math.min(width, timeline.xOf(step.end)) - left, 3);
      if (y !== null && before !== null && before !== y) {
        jumps.rect(left - 0.5, Math.min(before, y), 1, Math.abs(y - before));
        jumpCount++;
      }
      before = y;
    }
    pen.fillStyle = this.colour("text");
    pen.fill(steps);
    pen.globalAlpha = 0.55;
    if (jumpCount <= MAX_ARROWS) pen.fill(jumps);
    pen.globalAlpha = 1;
  }

  /**
   * From the waker's row to the waiter's.
   * @param {Wait} wait
   * @param {number} weight
   */
  paintArrow(wait, weight) {
    const { pen } = this;
    const [from, to] = [this.middleOf(wait.waker), this.middleOf(wait.thread)];
    if (from === null || to === null || from === to) return;
    const x = Math.round(this.timeline.xOf(wait.woken));
    const tail = to - Math.sign(to - from) * (4 + 2 * weight);
    pen.fillRect(x - weight / 2, Math.min(from, tail), weight, Math.abs(tail - from));
    pen.beginPath();
    pen.arc(x, from, 1 + weight, 0, 2 * Math.PI);
    pen.moveTo(x, to);
    pen.lineTo(x - 2 - weight, tail);
    pen.lineTo(x + 2 + weight, tail);
    pen.fill();
  }

  /** @param {TimelineRow[]} rows */
  paintWakeUps(rows) {
    const { timeline, pen } = this;
    const woken = rows
      .flatMap((row) => waitsIn(row.thread, timeline.view))
      .filter((wait) => wait.waker >= 0);
    const crowded = woken.length > MAX_ARROWS;
    timeline.crowdedNote.hidden = !crowded || !timeline.showWakeUps.checked;
    if (crowded || !timeline.showWakeUps.checked) return;
    pen.fillStyle = this.colour("text");
    pen.globalAlpha = 0.5;
    for (const wait of woken) this.paintArrow(wait, 1);
    pen.globalAlpha = 1;
  }

  /**
   * An item's left edge and its width, kept near the canvas.
   * @param {Span} item
   * @param {number} least width
   */
  extentOf({ start, end }, least) {
    const { timeline } = this;
    const left = Math.max(-9, timeline.xOf(start));
    return [left, Math.max(least, Math.min(timeline.width + 9, timeline.xOf(end)) - left)];
  }

  /**
   * @param {Stall[]} stalls
   * @param {number} top
   */
  paintStalls(stalls, top) {
    this.pen.fillStyle = this.colour("stall");
    for (const stall of stalls) {
      const [left, width] = this.extentOf(stall, 4);
      this.pen.fillRect(left, top, width, 4);
    }
  }

  paintFound() {
    const { timeline, pen } = this;
    pen.fillStyle = this.colour("accent");
    pen.beginPath();
    for (const item of timeline.found) {
      const row = timeline.rowOf.get(item.thread);
      if (!row || item.end < timeline.view.start || item.start > timeline.view.end) continue;
      const [left, width] = this.extentOf(item, 2);
      const bottom = timeline.yOf(row) + row.band + ("lane" in item ? (item.lane + 1) * LANE_HEIGHT : 2);
      if (bottom > 0 && bottom < timeline.height + LANE_HEIGHT) pen.rect(left, bottom - 4, width, 4);
    }
    pen.fill();
  }

  paintPicked() {
    const { timeline, pen } = this;
    const { picked } = timeline;
    const row = picked && timeline.rowOf.get(picked.thread);
    if (!picked || !row) return;
    const [left, width] = this.extentOf(picked, 2);
    pen.strokeStyle = pen.fillStyle = this.colour("text");
    pen.lineWidth = 2;
    if ("lane" in picked) {
      pen.strokeRect(left, timeline.yOf(row) + row.band + 1 + picked.lane * LANE_HEIGHT, width, LANE_HEIGHT - 1);
    } else {
      pen.strokeRect(left, timeline.yOf(row), width, row.band);
      if ("kind" in picked) this.paintArrow(picked, 2);
    }
  }

  paintSpan() {
    const { timeline, pen } = this;
    const span = timeline.dragged || timeline.scope.span;
    if (!span) return;
    const [left, right] = [span.start, span.end].map((time) =>
      Math.max(0, Math.min(timeline.width + 2, timeline.xOf(time))));
    pen.fillStyle = this.colour("card");
    pen.globalAlpha = 0.65;
    pen.fillRect(0, RULER_HEIGHT, left, timeline.height);
    pen.fillRect(right, RULER_HEIGHT, timeline.width, timeline.height);
    pen.globalAlpha = 1;
    pen.fillStyle = this.colour("accent");
    pen.fillRect(left - 1, 0, 2, timeline.height);
    pen.fillRect(right - 1, 0, 2, timeline.height);
    pen.fillRect(left, 0, right - left, 3);
  }
}
