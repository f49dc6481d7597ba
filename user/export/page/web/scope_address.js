// The selection and the timeline's view in the address. Times are seconds, as for --from and --to.

import { keepCheckbox, keepInAddress, onEscape } from "../../../output/page/kit/address.js";
import { groupBy } from "../../../output/page/kit/collections.js";
import { inputById } from "../../../output/page/kit/dom.js";

/** @param {Span} span */
function spanText({ start, end }) {
  return [start, end].map((ns) => (ns / 1e9).toFixed(9).replace(/\.?0+$/, "")).join("-");
}

/**
 * @param {Run} run
 * @param {string} text
 * @returns {Span | null}
 */
function parseSpan(run, text) {
  const [start, end] = text.split("-").map((seconds) => Math.min(run.duration, Math.round(1e9 * Number(seconds))));
  return start < end ? { start, end } : null;
}

/**
 * A thread's TID, with a number after it if an earlier row has the same.
 * @param {Run} run
 */
function threadKeys({ threads }) {
  const keys = threads.map(() => "");
  for (const [tid, same] of groupBy(threads, (thread) => thread.tid)) {
    same.forEach(({ index }, earlier) => (keys[index] = earlier ? `${tid}.${earlier}` : String(tid)));
  }
  return keys;
}

/** @param {Scope} scope */
export function keepScope(scope) {
  const { run } = scope;
  const keys = threadKeys(run);
  const allFrames = inputById("all-frames");
  keepCheckbox("runtime", allFrames, () => scope.showFrames(allFrames.checked));
  keepInAddress("threads", {
    read: () => Array.from(scope.threads, (index) => keys[index]).join(","),
    write: (text) => scope.select(scope.span, text.split(",").map((key) => keys.indexOf(key)).filter((at) => at >= 0)),
  });
  keepInAddress("span", {
    read: () => (scope.span ? spanText(scope.span) : ""),
    write: (text) => scope.selectSpan(parseSpan(run, text)),
  });
  onEscape(() => scope.narrowed() && scope.select(null, []));
}

/** @param {import("./timeline.js").Timeline} timeline */
export function keepTimeline(timeline) {
  const { run } = timeline;
  const keys = threadKeys(run);
  /** @type {(thread: Thread) => Item[]} */
  const itemsOf = (thread) => [...thread.waits, ...thread.marks, ...thread.stalls];
  keepInAddress("zoom", {
    read: () => (timeline.view.end - timeline.view.start < run.duration ? spanText(timeline.view) : ""),
    write: (text) => {
      const { start, end } = parseSpan(run, text) || { start: 0, end: run.duration };
      timeline.show(start, end - start);
    },
    gradual: true,
  });
  keepInAddress("pick", {
    read: () => {
      const { picked } = timeline;
      return picked ? `${keys[picked.thread]}-${itemsOf(run.threads[picked.thread]).indexOf(picked)}` : "";
    },
    write: (text) => {
      const [, key, index] = /^(.*)-(\d+)$/.exec(text) || [];
      const thread = run.threads[keys.indexOf(key)];
      timeline.pick((thread && itemsOf(thread)[Number(index)]) || null);
    },
  });
  onEscape(() => timeline.pick(null));
}
