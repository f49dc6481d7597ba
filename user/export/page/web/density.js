// How a thread's time divides among the groups of states, pixel by pixel.

import { unlistedRates } from "./clock.js";
import { overlap, waitsIn } from "./spans.js";
import { GROUPS, RUNNABLE, groupOf } from "./states.js";

export class Density {
  /**
   * @param {Span} view
   * @param {number} width
   */
  constructor(view, width) {
    this.view = view;
    this.width = width;
    this.perPixel = (view.end - view.start) / width;
    /** At [x * GROUPS.length + group]; one thread's groups add up to 1 while it lives. */
    this.values = new Float32Array(width * GROUPS.length);
    /** The part of each pixel that the current thread's listed waits cover. */
    this.listed = new Float32Array(width);
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {number} group
   * @param {number | null} rate null for a listed wait
   */
  spread(start, end, group, rate) {
    const from = Math.max(0, (start - this.view.start) / this.perPixel);
    const to = Math.min(this.width, (end - this.view.start) / this.perPixel);
    for (let x = Math.floor(from); x < to; x++) {
      const part = Math.min(to, x + 1) - Math.max(from, x);
      if (rate === null) this.listed[x] += part;
      this.values[x * GROUPS.length + group] +=
        rate === null ? part : part * rate * Math.max(0, 1 - this.listed[x]);
    }
  }

  /** @param {Thread} thread */
  add(thread) {
    if (overlap(this.view, thread.start, thread.end) === 0) return this;
    this.listed.fill(0);
    for (const wait of waitsIn(thread, this.view)) {
      this.spread(wait.start, wait.woken, groupOf(wait.kind, wait.idle), null);
      this.spread(wait.woken, wait.end, RUNNABLE, null);
    }
    for (const { start, end, state, rate } of unlistedRates(thread)) this.spread(start, end, groupOf(state), rate);
    return this;
  }
}
