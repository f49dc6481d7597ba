// Turns the page's JSON into objects. The order of a row's fields is that of ../page_*.c.

import { counted } from "./format.js";
import { StackTree } from "./stacks.js";
import { MAX_LANES } from "./timeline_paint.js";

/**
 * @param {RawTotals} raw
 * @param {string[]} strings
 * @returns {Totals}
 */
function decodeTotals({ cells, whole }, strings) {
  /** @type {(row: number[]) => Cell} */
  const decode = ([thread, start, length, name, detail, stack, total, count = 0, max = 0, errors = 0]) =>
    ({
      thread, start, end: start + length, name: strings[name], detail: strings[detail],
      stack, total, count, max, errors,
    });
  return { cells: cells.map(decode), whole: whole ? whole.map(decode) : null };
}

/**
 * @param {RawRun} raw
 * @returns {Thread[]}
 */
function decodeThreads({ threads, otherThreads, duration, strings }) {
  const rows = threads.map(([pid, tid, name, process, start, end]) =>
    ({ pid, tid, name: strings[name], process: strings[process], start, end, pooled: false, count: 1 }));
  if (otherThreads !== null) {
    const name = otherThreads ? counted(otherThreads, "other thread") : "(no thread)";
    rows.push({ pid: 0, tid: 0, name, process: "", start: 0, end: duration, pooled: true, count: otherThreads });
  }
  return rows.map((row, index) =>
    ({ ...row, index, waits: [], waitedBefore: [0], marks: [], states: [], samples: [] }));
}

/**
 * @param {RawRun} raw
 * @param {Thread[]} threads
 */
function addWaits({ waits, strings }, threads) {
  for (const row of waits) {
    const [thread, start, waited, queued, kind, call, object, stack] = row;
    const [waker, wakerName, wakerStack, owner, unfinished, idle] = row.slice(8);
    threads[thread].waits.push({
      thread, start, woken: start + waited, end: start + waited + queued, kind: strings[kind],
      call: strings[call], object: strings[object], stack, waker, wakerName: strings[wakerName],
      wakerStack, owner, unfinished: !!unfinished, idle: !!idle,
    });
  }
  for (const thread of threads) {
    thread.waits.sort((a, b) => a.start - b.start);
    thread.waits.forEach((wait, index) => {
      thread.waitedBefore.push(thread.waitedBefore[index] + wait.end - wait.start);
    });
  }
}

/**
 * Each mark gets the first lane in which it overlaps no other.
 * @param {RawRun} raw
 * @param {Thread[]} threads
 */
function addMarks({ marks, strings }, threads) {
  for (const [thread, start, length, name, domain] of marks) {
    threads[thread].marks.push({
      thread, start, end: start + length, name: strings[name], domain: strings[domain], lane: 0,
    });
  }
  for (const thread of threads) {
    /** @type {number[]} */
    const laneEnds = [];
    thread.marks.sort((a, b) => a.start - b.start || b.end - a.end);
    for (const mark of thread.marks) {
      const free = laneEnds.findIndex((end) => end <= mark.start);
      mark.lane = free < 0 ? Math.min(laneEnds.length, MAX_LANES) : free;
      laneEnds[mark.lane] = mark.end;
    }
  }
}

/** @param {RawRun} raw */
export function decodeRun(raw) {
  const threads = decodeThreads(raw);
  /** @param {keyof RawRun["totals"]} name */
  const totals = (name) => decodeTotals(raw.totals[name], raw.strings);

  addWaits(raw, threads);
  addMarks(raw, threads);
  for (const cell of totals("states").cells) threads[cell.thread].states.push(cell);
  for (const [thread, time, stack] of raw.samples) threads[thread].samples.push({ time, stack });
  return {
    duration: raw.duration,
    findings: raw.findings,
    reports: raw.reports,
    threads,
    stacks: new StackTree(raw),
    /** @type {PathStep[]} */
    path: raw.path
      .map(([thread, start, length]) => ({ thread, start, end: start + length }))
      .sort((a, b) => a.start - b.start),
    /** @type {Counter[]} */
    counters: raw.counters.map(({ name, unit, points }) => ({
      name, unit,
      points: points.map(([start, length, mean, min, max]) => ({ start, end: start + length, mean, min, max })),
    })),
    profile: totals("profile"),
    switches: totals("switches"),
    waits: totals("waits"),
    idle: totals("idle"),
    locks: totals("locks"),
    syscalls: totals("syscalls"),
    marks: totals("marks"),
    calls: totals("calls"),
  };
}
