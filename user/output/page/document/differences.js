// The differential flame graph. By default a frame is as wide as in the run where it is wider, so
// that what vanished shows too.

import { keepCheckbox, keepChoice } from "../kit/address.js";
import { entryOf, sumOf } from "../kit/collections.js";
import { make } from "../kit/dom.js";
import { FlameGraph } from "../kit/flame.js";
import { formatShare, formatTime } from "../kit/format.js";

/**
 * @typedef {[caller: number, name: string, now: number, before: number, kind: number]} WrittenFrame
 * @typedef {{id: number, parent: Difference | null, total: number, name: string, now: number, before: number,
 *   children: Difference[]}} Difference
 */

/** As in output/call_tree.h. */
const [CALL_USER, CALL_RUNTIME, CALL_KERNEL] = [0, 1, 2];

/**
 * Folds the frames of runtimes and the kernel into their callers. Stacks with none of the program's
 * own frames keep theirs.
 * @param {WrittenFrame[]} written
 */
function withOwnFrames(written) {
  const leadsToOwn = written.map(([, , , , kind]) => kind === CALL_USER);
  const underOwn = leadsToOwn.slice();
  for (let index = written.length - 1; index > 0; index--) if (leadsToOwn[index]) leadsToOwn[written[index][0]] = true;
  /** @type {WrittenFrame[]} */
  const kept = [];
  /** @type {Map<string, number>} */
  const known = new Map();
  /** @type {number[]} */
  const keptAs = [];
  written.forEach(([caller, name, now, before, kind], index) => {
    const above = caller < 0 ? -1 : keptAs[caller];
    if (underOwn[caller]) underOwn[index] = true;
    if ((kind === CALL_RUNTIME || kind === CALL_KERNEL) && (underOwn[index] || leadsToOwn[index])) {
      keptAs.push(above);
      return;
    }
    keptAs.push(entryOf(known, `${above} ${name}`, () => kept.push([above, name, 0, 0, kind]) - 1));
    kept[keptAs[index]][2] += now;
    kept[keptAs[index]][3] += before;
  });
  return kept;
}

/** @param {{now: number, before: number}} times */
function changeText({ now, before }) {
  if (now === before) return "no change";
  const sign = now > before ? "+" : "-";
  const change = Math.abs(now - before);
  return `${sign}${formatTime(change)} (${!now ? "vanished" : !before ? "new" : sign + formatShare(change, before)})`;
}

class Differences {
  /**
   * @param {WrittenFrame[]} written each after its caller
   * @param {string} widths "both", "new" or "base"
   */
  constructor(written, widths) {
    /** @type {Difference[]} */
    const frames = [];
    for (const [caller, name, now, before] of written) {
      const frame = { id: frames.length, parent: frames[caller] || null, total: 0, name, now, before, children: [] };
      if (frame.parent) frame.parent.children.push(frame);
      frames.push(frame);
    }
    for (const frame of frames.slice().reverse()) {
      const { children } = frame;
      const now = widths === "base" ? 0 : frame.now - sumOf(children, (child) => child.now);
      const before = widths === "new" ? 0 : frame.before - sumOf(children, (child) => child.before);
      frame.total = Math.max(0, now, before) + sumOf(children, ({ total }) => total);
      children.sort((a, b) => b.total - a.total);
    }
    this.root = frames[0];
  }

  /** @param {Difference} frame */
  childrenOf({ children }) {
    return children.filter(({ total }) => total > 0);
  }

  /** @param {Difference} frame */
  nameOf({ name }) {
    return name;
  }

  /** @param {Difference} frame */
  describe(frame) {
    return [frame.name, changeText(frame), `${formatTime(frame.before)} in the baseline, ${formatTime(frame.now)} now`];
  }

  /**
   * Twice or half is the full colour.
   * @param {HTMLElement} element
   * @param {Difference} frame
   */
  paint(element, { now, before }) {
    element.classList.add("change", !now ? "vanished" : !before ? "appeared" : now > before ? "longer" : "shorter");
    element.style.setProperty("--strength", String(Math.min(1, (2 * Math.abs(now - before)) / Math.max(now, before))));
  }

  /** @param {(name: string) => boolean} matches */
  measure(matches) {
    const sum = { now: 0, before: 0 };
    const work = this.childrenOf(this.root);
    for (const frame of work) {
      if (matches(frame.name)) {
        sum.now += frame.now;
        sum.before += frame.before;
      } else {
        for (const child of this.childrenOf(frame)) work.push(child);
      }
    }
    return sum.now || sum.before ? changeText(sum) : "";
  }
}

/**
 * @param {Element} place
 * @param {WrittenFrame[]} written
 */
export function showDifferences(place, written) {
  const widths = make("span", "joined", ...[["both", "Both runs"], ["new", "New"], ["base", "Baseline"]]
    .map(([value, title]) => Object.assign(make("button", "", title), { value })));
  const own = withOwnFrames(written);
  const allFrames = Object.assign(make("input"), { type: "checkbox", id: "all-frames" });
  const toolbar = make("div", "toolbar", make("span", "muted", "Widths"), widths,
    own.length < written.length ? make("label", "", allFrames, " Runtime and kernel frames") : "");
  let chosen = "both";
  const grow = () => new Differences(allFrames.checked ? written : own, chosen);
  const legend = make("div", "legend", ...[
    ["longer", "Longer: full colour is twice as long"], ["same", "The same"], ["shorter", "Shorter"],
    ["appeared", "New"], ["vanished", "Vanished"],
  ].map(([kind, title]) => make("span", "", make("i", `swatch change ${kind}`), title)));
  widths.id = "flame-widths";
  place.replaceWith(toolbar, legend);
  /** @type {FlameGraph<Difference>} */
  const graph = new FlameGraph(toolbar, grow());
  keepCheckbox("runtime", allFrames, () => {
    graph.show(grow());
    // The frames are numbered anew, so the zoom would lead elsewhere.
    graph.zoom(graph.source.root);
  });
  keepChoice("widths", widths, (value) => {
    chosen = value;
    graph.show(grow());
  });
  graph.start();
}
