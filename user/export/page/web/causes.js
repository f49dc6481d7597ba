// Who waits for whom: the selection's blocked time, from each place of waiting to each cause.
// They are grouped much as analyze/parts/chains.sql does.

import { addTo, entryOf, hashOf } from "../../../output/page/kit/collections.js";
import { activityText, poolName, threadsLabel } from "./labels.js";

/** Running is grouped by function, and those with less than this part of it are one. */
const LEAST_FUNCTION_SHARE = 0.1;

/**
 * @param {Run} run
 * @param {Chain} chain
 */
export function waitText(run, { state, lock, place }) {
  return !state ? "[summarised]" : lock ? `waiting for ${lock}` : activityText(run, state, place);
}

/**
 * Who is at the end of a chain, and what they did.
 * @param {Run} run
 * @param {Chain} chain
 */
export function causeWords(run, { state, links, endedBy, cause }, scattered = false) {
  if (!state) return ["[summarised]", "chains too light to keep"];
  if (!cause.state) return ["Unknown", "no waker was seen"];
  if (links === 0 && endedBy) return [endedBy.replace(/^a /, "A "), "ended the wait"];
  if (links === 0) return ["No other thread", state === "sleep" ? "it chose to sleep" : "it waited for none"];
  const doing = activityText(run, cause.state, scattered ? "many functions" : cause.place);
  const until = cause.idle && endedBy && endedBy !== "a timeout" ? `, until woken by ${endedBy}` : "";
  return [poolName(cause.name) || "A thread", `${cause.idle ? "idle, " : ""}${doing}${until}`];
}

/**
 * @param {Map<string, Party>} parties
 * @param {string} who
 * @param {string} doing
 * @param {string} state
 */
function partyOf(parties, who, doing, state) {
  const key = `${who}\n${doing}\n${state}`;
  return entryOf(parties, key, () => ({ key, who, doing, state, total: 0, threads: new Set() }));
}

/** @param {Chain} chain */
function runningKeys({ state, lock, place, cause }) {
  const all = `${state}\n${lock || place}\n${poolName(cause.name)}`;
  return [all, `${all}\n${cause.place}`];
}

/**
 * Widest first.
 * @param {Scope} scope
 */
export function causeEdges({ run, causes }) {
  /** @type {Map<string, Party>[]} */
  const [waiters, ends] = [new Map(), new Map()];
  /** @type {Map<string, Edge>} */
  const edges = new Map();
  /** @type {Map<Chain, {total: number, threads: Set<number>}>} */
  const sums = new Map();
  /** @type {Map<string, number>} */
  const running = new Map();
  for (const { chain, thread, total } of causes) {
    const sum = entryOf(sums, chain, () => ({ total: 0, threads: new Set() }));
    sum.total += total;
    sum.threads.add(thread);
  }
  for (const [chain, { total }] of sums) {
    if (chain.cause.state === "running") for (const key of runningKeys(chain)) addTo(running, key, total);
  }
  for (const [chain, { total, threads }] of sums) {
    const [all, here] = runningKeys(chain).map((key) => running.get(key) || 0);
    const [who, doing] = causeWords(run, chain, chain.cause.state === "running" && here < LEAST_FUNCTION_SHARE * all);
    const waiter = partyOf(waiters, "", waitText(run, chain), chain.state);
    const cause = partyOf(ends, who, doing, chain.links ? chain.cause.state : "");
    const key = `${waiter.key}\n${cause.key}`;
    const edge = entryOf(edges, key, () => ({ id: hashOf(key).toString(36), waiter, cause, total: 0, chains: [] }));
    for (const sum of [waiter, cause, edge]) sum.total += total;
    for (const thread of threads) waiter.threads.add(thread);
    if (chain.links && chain.cause.thread >= 0) cause.threads.add(chain.cause.thread);
    edge.chains.push({ chain, total, threads });
  }
  for (const party of [...waiters.values(), ...ends.values()]) {
    if (party.threads.size) party.who = threadsLabel(Array.from(party.threads, (index) => run.threads[index]));
  }
  return Array.from(edges.values()).sort((a, b) => b.total - a.total);
}
