// A chain of wakers, as a stack for each of its threads.

import { button, make } from "../../../output/page/kit/dom.js";
import { counted } from "../../../output/page/kit/format.js";
import { causeWords, waitText } from "./causes.js";
import { activityText, threadLabel } from "./labels.js";
import { NO_STACK } from "./stacks.js";

/**
 * @param {Stacks} stacks
 * @param {Frame} frame
 */
function frameItem(stacks, frame) {
  const { name, module } = stacks.functions[frame.function];
  const place = frame.line ? `${frame.file.replace(/.*\//, "")}:${frame.line}` : module;
  const item = make("li", frame.kernel ? "muted" : "", make("code", "", name),
    make("span", "muted", frame.inlined ? `inlined, ${place}` : place));
  item.title = `${name}\n${frame.file || module}`;
  return item;
}

/**
 * One step: a heading over a stack, whose folded frames are a click away.
 * @param {Scope} scope
 * @param {string} role of the step, which names its list
 * @param {string} who
 * @param {string} doing
 * @param {number} stack
 */
export function chainStep({ run, stacks }, role, who, doing, stack) {
  const step = make("div", "step", make("h3", "", who), make("p", "", doing));
  if (stack === NO_STACK || stack < 0) return step;
  const [shown, all] = [stacks.framesOf(stack), run.allStacks.framesOf(stack)];
  const list = make("ol", `stack ${role}-stack`, ...shown.map((frame) => frameItem(stacks, frame)));
  const unfold = button("link", () => {
    list.replaceChildren(...all.map((frame) => frameItem(stacks, frame)));
    list.focus();
    unfold.remove();
  }, `Show ${counted(all.length - shown.length, "more frame")}`);
  list.tabIndex = 0;
  step.append(list, all.length > shown.length ? unfold : "");
  return step;
}

/**
 * The steps after the waiter's own.
 * @param {Scope} scope
 * @param {Chain} chain
 */
export function causeSteps(scope, chain) {
  const { run } = scope;
  const { links, next, cause } = chain;
  const [who, doing] = causeWords(run, chain);
  /** @type {(link: Link) => string} */
  const nameOf = ({ thread, name }) => (thread >= 0 ? threadLabel(run.threads[thread]) : name || "A thread");
  if (links === 0) return [chainStep(scope, "cause", who, doing, NO_STACK)];
  const last = chainStep(scope, "cause", `Cause: ${nameOf(cause)}`, doing, cause.stack);
  if (links === 1 || !next.state) return [last];
  const through = `Through ${nameOf(next)}${links > 2 ? ", and others" : ""}`;
  return [chainStep(scope, "next", through, activityText(run, next.state, ""), next.stack), last];
}

/**
 * @param {Scope} scope
 * @param {Chain} chain
 * @param {string} waiter
 */
export function chainSteps(scope, chain, waiter) {
  const { wakerStack } = chain;
  return make("div", "chain",
    chainStep(scope, "waiter", waiter, waitText(scope.run, chain), chain.stack),
    ...causeSteps(scope, chain),
    wakerStack === NO_STACK ? "" : chainStep(scope, "waker", "The wake-up", "came from here", wakerStack));
}
