// What is known of one wait, mark or stall.

import { addTo, largestOf, sumOf } from "../../../output/page/kit/collections.js";
import { button, byId, make } from "../../../output/page/kit/dom.js";
import { formatInstant, formatShare, formatTime } from "../../../output/page/kit/format.js";
import { causeSteps, chainStep } from "./chain.js";
import { activityText, threadLabel } from "./labels.js";
import { fractionIn } from "./spans.js";
import { GROUPS, groupOf } from "./states.js";

/**
 * @param {Run} run
 * @param {Wait} wait
 */
function wakerOf(run, wait) {
  return wait.waker >= 0 ? threadLabel(run.threads[wait.waker]) : wait.wakerName;
}

/**
 * A headline, then further facts.
 * @param {Run} run
 * @param {Item} item
 */
export function describe(run, item) {
  const length = item.end - item.start;
  const thread = threadLabel(run.threads[item.thread]);
  const when = `${thread}, at ${formatInstant(item.start, (length || 1e5) / 100)}`;
  if ("lane" in item) {
    return [length ? `${item.name}: ${formatTime(length)}` : item.name, when, item.domain];
  }
  if ("usual" in item) {
    return [`Stalled for ${formatTime(item.length)}`, when, item.timeOfDay,
      item.usual ? `usually back in ${formatTime(item.usual)}` : ""];
  }
  if (item.kind === "runnable") return [`Ready, with no CPU, for ${formatTime(length)}`, when];

  const waker = wakerOf(run, item);
  const call = item.call ? ` in ${item.call}` : "";
  const object = item.object ? ` on ${item.object}` : "";
  return [
    `Waited ${formatTime(item.woken - item.start)}${call}${object} (${item.kind}${item.idle ? ", idle" : ""})`,
    when,
    item.owner >= 0 ? `held by ${threadLabel(run.threads[item.owner])}` : "",
    waker && `woken by ${waker}`,
    item.end > item.woken ? `then ${formatTime(item.end - item.woken)} until it had a CPU` : "",
    item.unfinished ? "still waiting when the recording ended" : "",
  ];
}

/**
 * The chain that explains most of a wait. Chains are known for all of a thread's waits at one stack
 * in one interval, so those that lead through this wait's waker are preferred.
 * @param {Run} run
 * @param {Wait} wait
 */
function mainChain(run, wait) {
  const waiting = { start: wait.start, end: wait.woken };
  const near = run.causes.filter((blame) => blame.thread === wait.thread && blame.chain.stack === wait.stack &&
    blame.chain.state === wait.kind && fractionIn(waiting, blame) > 0);
  const isAlone = near.every(({ start, end }) => start >= wait.start && end <= wait.woken);
  const through = isAlone ? [] : near.filter(({ chain }) => chain.next.thread === wait.waker);
  /** @type {Map<Chain, number>} */
  const times = new Map();
  for (const blame of through.length ? through : near) {
    addTo(times, blame.chain, blame.total * fractionIn(waiting, blame));
  }
  const main = largestOf(Array.from(times), ([, time]) => time);
  if (!main) return null;
  const [chain] = main;
  const alike = sumOf(Array.from(times), ([{ cause }, time]) =>
    (cause.thread === chain.cause.thread && cause.state === chain.cause.state && cause.place === chain.cause.place
      ? time : 0));
  const share = formatShare(alike, sumOf(Array.from(times.values()), (time) => time));
  return { chain, note: `This cause has ${share} of ${isAlone ? "the wait" : "the waits here at about this time"}.` };
}

/**
 * @param {Scope} scope
 * @param {Wait} wait
 */
function waitSteps(scope, wait) {
  const { run } = scope;
  const main = mainChain(run, wait);
  return [
    make("div", "chain",
      chainStep(scope, "waiter", threadLabel(run.threads[wait.thread]), activityText(run, wait.kind, ""), wait.stack),
      ...(main ? causeSteps(scope, main.chain) : []),
      wait.wakerStack < 0
        ? ""
        : chainStep(scope, "waker", `Woken by ${wakerOf(run, wait)}`, "from here", wait.wakerStack)),
    main ? make("p", "muted", main.note) : "",
  ];
}

/**
 * @param {Scope} scope
 * @param {Stall} stall
 */
function stallSteps(scope, stall) {
  return make("div", "chain",
    chainStep(scope, "waiter", threadLabel(scope.run.threads[stall.thread]), stall.doing, stall.stack),
    stall.cause && chainStep(scope, "cause", "Cause", stall.cause, stall.causeStack));
}

/**
 * @param {Scope} scope
 * @param {Item | null} item
 */
export function showDetail(scope, item) {
  const panel = byId("detail");
  panel.hidden = !item;
  if (!item) return;

  const [headline, ...facts] = describe(scope.run, item);
  const state = "kind" in item ? GROUPS[groupOf(item.kind, item.idle)].id : "stall";
  const colour = "lane" in item ? "" : make("i", `swatch ${state}`);
  const narrow = button("", () => {
    scope.selectSpan(item);
    panel.focus({ preventScroll: true });
  }, "Select its span");
  narrow.hidden = item.end === item.start;
  panel.replaceChildren(
    make("div", "toolbar", make("b", "grow", colour, headline), narrow),
    make("p", "muted", facts.filter(Boolean).join(" · ")),
  );
  if ("kind" in item) panel.append(...waitSteps(scope, item));
  else if ("usual" in item) panel.append(stallSteps(scope, item));
}
