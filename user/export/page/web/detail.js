// What is known of one wait or mark.

import { button, byId, make } from "./dom.js";
import { formatInstant, formatTime, threadLabel } from "./format.js";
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
 * @param {Wait | Mark} item
 */
export function describe(run, item) {
  const length = item.end - item.start;
  const thread = threadLabel(run.threads[item.thread]);
  const when = `${thread}, at ${formatInstant(item.start, (length || 1e5) / 100)}`;
  if ("lane" in item) {
    return [length ? `${item.name}: ${formatTime(length)}` : item.name, when, item.domain];
  }
  if (item.kind === "runnable") return [`Ready, with no CPU, for ${formatTime(length)}`, when];

  const waker = wakerOf(run, item);
  const call = item.call ? ` in ${item.call}` : "";
  const object = item.object ? ` on ${item.object}` : "";
  return [
    `Waited ${formatTime(item.woken - item.start)}${call}${object} (${item.kind})`,
    when,
    item.owner >= 0 ? `held by ${threadLabel(run.threads[item.owner])}` : "",
    waker && `woken by ${waker}`,
    item.end > item.woken ? `then ${formatTime(item.end - item.woken)} until it had a CPU` : "",
    item.unfinished ? "still waiting when the recording ended" : "",
  ];
}

/**
 * @param {Stacks} stacks
 * @param {string} id
 * @param {string} title
 * @param {number} stack
 */
function stackList(stacks, id, title, stack) {
  const list = make("ol", "stack", ...stacks.framesOf(stack).map((frame) => {
    const { name, module } = stacks.functions[frame.function];
    const place = frame.line ? `${frame.file.replace(/.*\//, "")}:${frame.line}` : module;
    const item = make("li", frame.kernel ? "muted" : "", make("code", "", name),
      make("span", "muted", frame.inlined ? `inlined, ${place}` : place));
    item.title = `${name}\n${frame.file || module}`;
    return item;
  }));
  list.id = id;
  list.tabIndex = 0;
  return make("div", "", make("h3", "", title), list);
}

/**
 * @param {Scope} scope
 * @param {Wait | Mark | null} item
 */
export function showDetail(scope, item) {
  const { run } = scope;
  const panel = byId("detail");
  panel.hidden = !item;
  if (!item) return;

  const [headline, ...facts] = describe(run, item);
  const colour = "lane" in item ? [] : [make("i", `swatch ${GROUPS[groupOf(item.kind)].id}`)];
  const narrow = button("", () => scope.selectSpan({ start: item.start, end: item.end }), "Select its span");
  narrow.hidden = item.end === item.start;
  panel.replaceChildren(
    make("div", "toolbar", make("b", "grow", ...colour, headline), narrow),
    make("p", "muted", facts.filter(Boolean).join(" · ")),
  );
  if ("lane" in item) return;
  const stacks = [stackList(run.stacks, "waiter-stack", "Its stack", item.stack)];
  if (item.wakerStack >= 0) {
    stacks.push(stackList(run.stacks, "waker-stack", `Its waker's: ${wakerOf(run, item)}`, item.wakerStack));
  }
  panel.append(make("div", "pair", ...stacks));
}
