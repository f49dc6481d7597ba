// Turns the page's JSON into objects. The order of a row's fields is that of the C files beside web/.

import { groupBy } from "../../../output/page/kit/collections.js";
import { counted } from "../../../output/page/kit/format.js";
import { decodeStacks } from "./decode_stacks.js";
import { makeTallies } from "./tally.js";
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
  const rows = threads.map(([pid, tid, name, process, start, end, command, processId]) => ({
    pid, tid, name: strings[name], process: strings[process], command: strings[command], processId,
    start, end, pooled: false, count: 1,
  }));
  if (otherThreads !== null) {
    rows.push({
      pid: 0, tid: 0, name: otherThreads ? counted(otherThreads, "other thread") : "(no thread)", process: "",
      command: "", processId: 0, start: 0, end: duration, pooled: true, count: otherThreads,
    });
  }
  const secondBirths = new Map(Array.from(groupBy(rows, ({ processId }) => processId), ([id, own]) =>
    [id, own.map(({ start }) => start).sort((a, b) => a - b)[1] || 0]));
  return rows.map((row, index) => ({
    ...row, index, secondBorn: secondBirths.get(row.processId) || 0,
    waits: [], waitedBefore: [0], marks: [], stalls: [], states: [], profile: [], samples: [],
  }));
}

/**
 * @param {RawRun} raw
 * @param {Thread[]} threads
 */
function addWaits({ waits, strings }, threads) {
  for (const row of waits) {
    const [thread, start, waited, queued, kind, call, object, stack] = row;
    const [waker, wakerName, wakerStack, owner, flags] = row.slice(8);
    const [syscall = 0, lock = 0, waitWeight = 0, queueWeight = 0] = row.slice(13);
    threads[thread].waits.push({
      thread, start, woken: start + waited, end: start + waited + queued, kind: strings[kind],
      call: strings[call], object: strings[object], stack, waker, wakerName: strings[wakerName],
      wakerStack, owner, unfinished: !!(flags & 1), listed: !!(flags & 2), idle: !!(flags & 4),
      syscall: strings[syscall], lock: strings[lock], waitWeight, queueWeight,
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

/**
 * @param {RawRun} raw
 * @returns {Blame[]}
 */
function decodeCauses({ chains: rows, causes, strings }) {
  /** @type {Chain[]} */
  const chains = rows.map((row) => {
    const [state = 0, stack = 0, place = 0, lock = 0, links = 0, endedBy = 0] = row;
    const [thread = -1, name = 0, causeState = 0, causeStack = 0, causePlace = 0, idle = 0] = row.slice(6);
    const [next = -1, nextName = 0, nextState = 0, nextStack = 0, wakerStack = 0] = row.slice(12);
    return {
      state: strings[state], stack, place: strings[place], lock: strings[lock], links, endedBy: strings[endedBy],
      wakerStack,
      next: { thread: next, name: strings[nextName], state: strings[nextState], stack: nextStack },
      cause: {
        thread, name: strings[name], state: strings[causeState], stack: causeStack, place: strings[causePlace],
        idle: !!idle,
      },
    };
  });
  return causes.map(([thread, start, length, total, chain]) =>
    ({ thread, start, end: start + length, total, chain: chains[chain] }));
}

/**
 * Longest first.
 * @param {RawRun} raw
 * @returns {Stall[]}
 */
function decodeStalls({ stalls, strings }) {
  return stalls.map(([thread, start, shown, length, usual, timeOfDay, doing, cause, stack, causeStack]) => ({
    thread, start, end: start + shown, length, usual, timeOfDay: strings[timeOfDay], doing: strings[doing],
    cause: strings[cause], stack, causeStack,
  }));
}

/** @param {RawRun} raw */
export function decodeRun(raw) {
  const threads = decodeThreads(raw);
  /** @param {keyof RawRun["totals"]} name */
  const totals = (name) => decodeTotals(raw.totals[name], raw.strings);
  const [profile, causes, stalls] = [totals("profile"), decodeCauses(raw), decodeStalls(raw)];

  addWaits(raw, threads);
  addMarks(raw, threads);
  for (const cell of totals("states").cells) threads[cell.thread].states.push(cell);
  for (const cell of profile.cells) threads[cell.thread].profile.push(cell);
  for (const stall of stalls) threads[stall.thread].stalls.push(stall);
  for (const [thread, time, stack, weight] of raw.samples) {
    threads[thread].samples.push({ time, stack, weight: Math.max(1, weight) });
  }
  for (const { samples } of threads) samples.sort((a, b) => a.time - b.time);
  return {
    duration: raw.duration,
    findings: raw.findings,
    reports: raw.reports,
    threads,
    hasAllEvents: raw.hasAllEvents,
    phrases: new Map(raw.phrases.map(([state, phrase]) => [state, phrase])),
    /** The stacks that are busy waits. */
    spinning: new Set(raw.spinning.flat()),
    ...decodeStacks(raw, threads, causes),
    causes,
    stalls,
    /** @type {PathStep[]} */
    path: raw.path
      .map(([thread, start, length]) => ({ thread, start, end: start + length }))
      .sort((a, b) => a.start - b.start),
    /** @type {Counter[]} */
    counters: raw.counters.map(({ name, unit, points }) => ({
      name, unit,
      points: points.map(([start, length, mean, min, max]) => ({ start, end: start + length, mean, min, max })),
    })),
    profile,
    switches: totals("switches"),
    tallies: makeTallies(threads, totals),
  };
}
