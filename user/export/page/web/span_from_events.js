// A thread's time in a span by state and stack, from all its waits and samples. The steps are those
// of model/span/ and model/derive/stack_time.c, so the figures are those of `report --from --to`.

import { addTo, entryOf, largestOf, sumOf } from "../../../output/page/kit/collections.js";
import { intervalsIn, shortWaitShare, spreadShare } from "./clock.js";
import { firstWhere, overlap, waitsIn } from "./spans.js";
import { NO_STACK } from "./stacks.js";

/** A longer interval is taken in pieces. */
const PIECE_NS = 1e9;

/** @typedef {{time: number, stack: number, weight: number, idle: boolean}} Observation */

/** @param {Wait} wait */
function queuesOnItsStack(wait) {
  return wait.listed && wait.stack !== NO_STACK;
}

class SpanDerivation {
  /**
   * @param {Thread} thread
   * @param {Span} span
   */
  constructor(thread, span) {
    this.thread = thread;
    this.span = span;
    /** @type {Share[]} */
    this.shares = [];
    /** @type {Map<string, Observation[]>} by state, in order of time */
    this.observations = new Map();
    /** @type {Map<string, number>} short waits by kind, which may have begun in an earlier interval */
    this.unplaced = new Map();
    this.usualKind = "other";
  }

  /**
   * @param {string} state
   * @param {number} stack
   * @param {number} total
   * @param {boolean} idle
   */
  add(state, stack, total, idle) {
    if (total > 0) this.shares.push({ thread: this.thread.index, state, stack, total, idle });
  }

  /**
   * @param {string} state
   * @param {Observation} observation
   */
  observe(state, observation) {
    if (observation.weight > 0) entryOf(this.observations, state, () => []).push(observation);
  }

  /** @param {Wait} wait */
  takeWait(wait) {
    const { span } = this;
    const { kind, stack, idle } = wait;
    const time = Math.max(wait.start, span.start);
    const waited = overlap(span, wait.start, wait.woken);
    const queued = overlap(span, wait.woken, wait.end);
    let queueWeight = wait.end <= span.end ? wait.queueWeight : 0;
    if (wait.listed) {
      this.add(kind, stack, waited, idle);
    } else if (waited > 0) {
      const weight = (wait.woken <= span.end && wait.waitWeight) || Number(stack !== NO_STACK);
      this.observe(kind, { time, stack, weight, idle });
    }
    if (queuesOnItsStack(wait)) {
      this.add("runnable", stack, queued, false);
      if (queueWeight > 0) queueWeight = Math.max(queueWeight - queued, 1);
    }
    this.observe("runnable", { time, stack, weight: queueWeight, idle: false });
  }

  /**
   * With no observation in the piece, the one before it and the one after it stand in.
   * @param {Span} piece
   * @param {string} state
   * @param {number} amount
   */
  spread(piece, state, amount) {
    const all = this.observations.get(state) || [];
    const first = firstWhere(all, ({ time }) => time >= piece.start);
    const end = firstWhere(all, ({ time }) => time >= piece.end);
    const seen = first < end ? all.slice(first, end) : all.slice(Math.max(0, first - 1), end + 1);
    const weights = sumOf(seen, ({ weight }) => weight);
    for (const { stack, weight, idle } of seen) this.add(state, stack, (amount * weight) / weights, idle);
    if (seen.length > 0) return;
    this.add(state, NO_STACK, amount, this.thread.profile.some((cell) =>
      cell.name === state && cell.stack === NO_STACK && cell.detail.endsWith("idle")));
  }

  /**
   * Notes an interval's short waits in the span, and the kind that it waits for most.
   * @param {Interval} interval
   */
  takeTotals(interval) {
    const { thread, span } = this;
    const waits = waitsIn(thread, interval);
    /** @type {(wait: Wait) => number} */
    const kept = ({ start, woken }) => overlap(span, start, woken);
    /** @type {Map<string, number>} */
    const listed = new Map();
    /** @type {[string, number][]} */
    const totals = [];
    for (const [kind, total] of interval.short) {
      const placed = waits.filter((wait) => !wait.listed && wait.kind === kind && wait.start >= interval.start);
      const share = shortWaitShare(thread, interval, span, kind);
      const short = sumOf(placed, kept) + share * Math.max(0, total - sumOf(placed, (wait) => wait.woken - wait.start));
      addTo(this.unplaced, kind, short);
      totals.push([kind, short]);
    }
    for (const wait of waits) {
      if (wait.listed && Math.min(wait.woken, span.end) <= interval.end) addTo(listed, wait.kind, kept(wait));
    }
    const usual = largestOf([...totals, ...listed], ([, total]) => total);
    if (usual && usual[1] > 0) this.usualKind = usual[0];
  }

  /**
   * @param {Interval} interval
   * @param {Span} piece of it
   */
  derivePiece(interval, piece) {
    const share = spreadShare(this.thread, interval, piece);
    const waits = waitsIn(this.thread, piece);
    let left = interval.waiting * share +
      sumOf(waits, (wait) => (wait.listed ? 0 : overlap(piece, wait.start, wait.woken)));
    // The largest total is the likeliest to have begun earlier, so it is placed last.
    for (const [kind, total] of Array.from(this.unplaced).sort((a, b) => a[1] - b[1])) {
      const amount = Math.min(total, left);
      this.unplaced.set(kind, total - amount);
      this.spread(piece, kind, amount);
      left -= amount;
    }
    if (left >= 1) this.spread(piece, this.usualKind, left);
    this.spread(piece, "runnable", interval.runnable * share +
      sumOf(waits, (wait) => (queuesOnItsStack(wait) ? 0 : overlap(piece, wait.woken, wait.end))));
    this.spread(piece, "running", interval.running * share);
  }

  derive() {
    const { thread, span } = this;
    for (const wait of waitsIn(thread, span)) this.takeWait(wait);
    for (const { time, stack, weight } of thread.samples) {
      if (time >= span.start && time < span.end) this.observe("running", { time, stack, weight, idle: false });
    }
    for (const interval of intervalsIn(thread, span).reverse()) {
      const start = Math.max(interval.start, span.start);
      this.takeTotals(interval);
      for (let end = Math.min(interval.end, span.end); end > start;) {
        const piece = { start: start + (Math.ceil((end - start) / PIECE_NS) - 1) * PIECE_NS, end };
        this.derivePiece(interval, piece);
        end = piece.start;
      }
    }
    return this.shares;
  }
}

/**
 * @param {Thread} thread
 * @param {Span} span
 */
export function sharesFromEvents(thread, span) {
  return new SpanDerivation(thread, span).derive();
}
