// What is selected, and the run's figures narrowed to it.

import { addTo, entryOf, groupBy, sumOf } from "../../../output/page/kit/collections.js";
import { shareOf, sharesInSpan } from "./apportion.js";
import { covers, fractionIn } from "./spans.js";

export class Selected {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    /** @type {Span | null} */
    this.span = null;
    /** @type {Set<number>} */
    this.threads = new Set();
    /** With the program's own frames only, or with all. */
    this.stacks = run.ownStacks;
    /** @type {(() => void)[]} */
    this.listeners = [];
    /** @type {Share[]} the span's time, of every thread */
    this.sharesOfAll = [];
    /** @type {Share[]} */
    this.shares = [];
    /** @type {Blame[]} */
    this.causes = [];
    /** @type {Map<number, Map<string, {idle: number, total: number}>>} by thread and state */
    this.idleness = new Map();
    this.weights = this.stacks.weigh([]);
    this.select(null, []);
  }

  /** @param {() => void} listener is called now, and after each change */
  watch(listener) {
    this.listeners.push(listener);
    listener();
  }

  /**
   * @param {Span | null} span
   * @param {Iterable<number>} threads none means all
   */
  select(span, threads) {
    const { run } = this;
    /** @type {(cell: Cell) => Share} */
    const whole = (cell) => shareOf(cell, cell.total);

    this.span = span && { start: Math.floor(span.start), end: Math.ceil(span.end) };
    this.threads = new Set(threads);
    const cutting = this.cutting();
    this.sharesOfAll = cutting
      ? run.threads.flatMap((thread) => sharesInSpan(run, thread, cutting))
      : run.profile.cells.map(whole);
    this.shares = run.profile.whole && this.isAll()
      ? run.profile.whole.map(whole)
      : this.sharesOfAll.filter((share) => this.includes(share.thread));
    this.causes = run.causes
      .filter(({ thread }) => this.includes(thread))
      .map((blame) => (cutting ? { ...blame, total: blame.total * this.fraction(blame) } : blame))
      .filter(({ total }) => total > 0);
    this.idleness = new Map();
    for (const { thread, state, total, idle } of this.sharesOfAll) {
      if (state === "running" || state === "runnable") continue;
      for (const key of [thread, -1]) {
        const sum = entryOf(entryOf(this.idleness, key, () => new Map()), state, () => ({ idle: 0, total: 0 }));
        sum.total += total;
        sum.idle += idle ? total : 0;
      }
    }
    this.showFrames(this.stacks === run.allStacks);
  }

  /** @param {boolean} all */
  showFrames(all) {
    this.stacks = all ? this.run.allStacks : this.run.ownStacks;
    this.weights = this.stacks.weigh(this.sharesByLock());
    for (const listener of this.listeners) listener();
  }

  /** The shares, with each wait for a lock divided among the frames that name its locks. */
  sharesByLock() {
    const { lockLeaves } = this.run;
    /** @type {Map<number, Map<string, number>>} */
    const selected = new Map();
    for (const [stack, blames] of groupBy(this.causes.filter(({ chain }) => chain.lock), ({ chain }) => chain.stack)) {
      for (const { chain, total } of blames) addTo(entryOf(selected, stack, () => new Map()), chain.lock, total);
    }
    return this.shares.flatMap((share) => {
      const leaves = share.state === "lock" && lockLeaves.get(share.stack);
      if (!leaves) return [share];
      const times = selected.get(share.stack);
      /** @type {(leaf: LockLeaf) => number} */
      const weight = ({ lock, total }) => (times ? times.get(lock) || 0 : total);
      const all = sumOf(leaves, weight);
      return all > 0
        ? leaves.map((leaf) => ({ ...share, stack: leaf.node, total: (share.total * weight(leaf)) / all }))
        : [share];
    });
  }

  /** @param {Span | null} span */
  selectSpan(span) {
    this.select(span, this.threads);
  }

  /** @param {number[]} chosen are all selected, or if they were, none is */
  toggleThreads(chosen) {
    const others = Array.from(this.threads).filter((thread) => !chosen.includes(thread));
    this.select(this.span, chosen.every((thread) => this.threads.has(thread)) ? others : [...others, ...chosen]);
  }

  narrowed() {
    return this.span !== null || this.threads.size > 0;
  }

  /** The span, if it leaves any time out. */
  cutting() {
    return this.span && !covers(this.span, { start: 0, end: this.run.duration }) ? this.span : null;
  }

  isAll() {
    return !this.cutting() && this.threads.size === 0;
  }

  /** @param {number} thread */
  includes(thread) {
    return this.threads.size === 0 || this.threads.has(thread);
  }

  extent() {
    return this.span || { start: 0, end: this.run.duration };
  }

  /**
   * Marks a figure as an estimate if it was fitted to a span.
   * @param {string} figure
   */
  approximate(figure) {
    return this.cutting() && figure !== "0" ? `~${figure}` : figure;
  }

  /** @param {Span} stretch */
  fraction(stretch) {
    return fractionIn(this.extent(), stretch);
  }

  /**
   * The part of a thread's waits of one kind in which it had nothing to do.
   * @param {number} thread -1 for all
   * @param {string} kind
   */
  idleShare(thread, kind) {
    const byKind = this.idleness.get(thread);
    const sum = byKind && byKind.get(kind);
    return sum && sum.total > 0 ? sum.idle / sum.total : 0;
  }

  stalls() {
    return this.run.stalls.filter((stall) => this.includes(stall.thread) && this.fraction(stall) > 0);
  }
}
