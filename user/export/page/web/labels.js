// What the page calls threads and states.

import { counted } from "../../../output/page/kit/format.js";

/** @param {Thread} thread */
export function threadLabel(thread) {
  return thread.pooled ? thread.name : `${thread.name} (${thread.tid})`;
}

/**
 * The name that the threads of a pool share.
 * @param {string} name
 */
export function poolName(name) {
  return name.replace(/[-_ #:/]+\d+$/, "");
}

/** @param {Thread[]} threads at least one */
export function threadsLabel(threads) {
  const names = new Set(threads.map(({ name }) => poolName(name)));
  if (threads.length === 1) return threadLabel(threads[0]);
  const first = Array.from(names).slice(0, 3).join(", ");
  return `${counted(threads.length, "thread")} of ${first}${names.size > 3 ? ", …" : ""}`;
}

/**
 * Such as "waiting for input in serve (main.c:12)".
 * @param {Run} run
 * @param {string} state
 * @param {string} place
 */
export function activityText(run, state, place) {
  return `${run.phrases.get(state) || state}${place && state !== "runnable" ? ` in ${place}` : ""}`;
}
