// The picture of who waits for whom: places of waiting on the left, their causes on the right, and
// between them bands as wide as their time.

import { keepInAddress, onEscape } from "../../../output/page/kit/address.js";
import { groupBy, sumOf } from "../../../output/page/kit/collections.js";
import { button, byId, goTo, make, makeShape, showTip } from "../../../output/page/kit/dom.js";
import { counted, formatShare, formatTime } from "../../../output/page/kit/format.js";
import { causeEdges } from "./causes.js";
import { chainSteps } from "./chain.js";
import { threadsLabel } from "./labels.js";
import { GROUPS, groupOf } from "./states.js";

const MOST_PARTIES = 5;
/** What has less than this part of the widest is left to the table. */
const LEAST_PARTY_SHARE = 0.01;
/** Of the busy time. A picture of less would only mislead. */
const LEAST_BLOCKED_SHARE = 0.01;
const ALL_BANDS_PIXELS = 130;
const PARTY_PIXELS = 42;
const PARTY_GAP_PIXELS = 4;
/** Waits for the end of a thread or a child are no news, unless the rest are under this part of them. */
const LEAST_NEWS_SHARE = 0.05;

/** @param {Edge[]} edges */
function timeOfEdges(edges) {
  return sumOf(edges, ({ total }) => total);
}

/**
 * The parties on one side that are worth drawing, each with its edges.
 * @param {Edge[]} edges
 * @param {"waiter" | "cause"} side
 */
function widestParties(edges, side) {
  const parties = Array.from(groupBy(edges, (edge) => edge[side]), ([party, own]) =>
    ({ party, edges: own, total: timeOfEdges(own) })).sort((a, b) => b.total - a.total);
  return parties.slice(0, MOST_PARTIES).filter(({ total }) => total >= LEAST_PARTY_SHARE * parties[0].total);
}

/** @param {Edge[]} all */
function edgesToDraw(all) {
  const news = all.filter(({ waiter }) => waiter.state !== "join" && waiter.state !== "child");
  const chosen = timeOfEdges(news) >= LEAST_NEWS_SHARE * timeOfEdges(all) ? news : all;
  const fromWidest = widestParties(chosen, "waiter").flatMap(({ edges }) => edges);
  return widestParties(fromWidest, "cause").flatMap(({ edges }) => edges);
}

/**
 * The stacks of waiter and cause that have most of an edge's time, whichever threads were in them.
 * @param {Scope} scope
 * @param {Edge} edge
 */
function heaviestStacks({ run, stacks }, edge) {
  const sets = Array.from(groupBy(edge.chains, ({ chain }) =>
    `${stacks.leafOf(chain.stack)} ${stacks.leafOf(chain.cause.stack)}`).values(), (alike) =>
    ({ alike, total: sumOf(alike, (part) => part.total) }));
  const { alike, total } = sets.reduce((a, b) => (b.total > a.total ? b : a));
  const { chain } = alike.reduce((a, b) => (b.total > a.total ? b : a));
  /** @param {number[]} indexes */
  const distinct = (indexes) => Array.from(new Set(indexes)).filter((at) => at >= 0).map((at) => run.threads[at]);
  const ends = distinct(alike.map((part) => part.chain.cause.thread));
  return {
    chain: ends.length > 1 ? { ...chain, cause: { ...chain.cause, thread: -1, name: threadsLabel(ends) } } : chain,
    waiters: threadsLabel(distinct(alike.flatMap((part) => Array.from(part.threads)))),
    total,
    sets: sets.length,
  };
}

export class CausePicture {
  /** @param {Scope} scope */
  constructor(scope) {
    this.scope = scope;
    /** @type {Edge[]} */
    this.edges = [];
    this.chosen = "";
    /** @type {Map<Element, string>} each band, and its edge's id */
    this.bands = new Map();
    byId("causes-card").hidden = scope.run.causes.length === 0;
    scope.watch(() => this.draw());
    keepInAddress("cause", { read: () => this.chosen, write: (id) => this.choose(id) });
    onEscape(() => this.choose(""));
  }

  /** @param {number} time */
  timeText(time) {
    return this.scope.approximate(formatTime(time));
  }

  /**
   * One side's labels. Also notes where each band meets that side.
   * @param {Edge[]} drawn
   * @param {"waiter" | "cause"} side
   * @param {number} scale pixels for a nanosecond
   */
  column(drawn, side, scale) {
    const order = widestParties(drawn, side === "waiter" ? "cause" : "waiter").map(({ party }) => party);
    /** @type {(edge: Edge) => number} */
    const position = (edge) => order.indexOf(side === "waiter" ? edge.cause : edge.waiter);
    /** @type {Map<Edge, number>} */
    const tops = new Map();
    let height = 0;
    const labels = Array.from(groupBy(drawn, (edge) => edge[side]))
      .sort((a, b) => timeOfEdges(b[1]) - timeOfEdges(a[1]))
      .map(([party, edges]) => {
        const total = timeOfEdges(edges);
        const widest = edges.reduce((a, b) => (b.total > a.total ? b : a));
        const room = Math.max(PARTY_PIXELS, total * scale);
        const label = button(`party ${GROUPS[groupOf(party.state)].id}`, () => this.open(widest),
          make("b", "", party.who), make("span", "number", this.timeText(side === "waiter" ? party.total : total)),
          make("span", "doing", party.doing));
        let top = height + (room - total * scale) / 2;
        for (const edge of edges.sort((a, b) => position(a) - position(b))) {
          tops.set(edge, top);
          top += edge.total * scale;
        }
        label.title = `${party.who}: ${party.doing}`;
        label.style.cssText = `height:${room}px;margin-bottom:${PARTY_GAP_PIXELS}px`;
        height += room + PARTY_GAP_PIXELS;
        return label;
      });
    return { element: make("div", `${side}s`, ...labels), tops, height };
  }

  /**
   * @param {Edge} edge
   * @param {number} left the top of its left end
   * @param {number} right
   * @param {number} width
   */
  band(edge, left, right, width) {
    const { waiter, cause, total } = edge;
    const lines = [`${this.timeText(total)}, ${formatShare(total, waiter.total)} of this wait`,
      `${waiter.who}: ${waiter.doing}`, `${cause.who}: ${cause.doing}`];
    const band = makeShape("path", {
      d: `M0 ${left}C50 ${left} 50 ${right} 100 ${right}v${width}` +
        `C50 ${right + width} 50 ${left + width} 0 ${left + width}z`,
      class: `band ${GROUPS[groupOf(cause.state)].id}`,
      role: "button",
      tabindex: "0",
      "aria-label": lines.join(". "),
      "data-ns": String(Math.round(total)),
    });
    band.addEventListener("click", () => this.open(edge));
    band.addEventListener("keydown", ({ key }) => key === "Enter" && this.open(edge));
    band.addEventListener("mousemove", (event) => showTip(event, lines));
    band.addEventListener("mouseleave", (event) => showTip(event, []));
    this.bands.set(band, edge.id);
    return band;
  }

  draw() {
    this.edges = causeEdges(this.scope);
    const blocked = timeOfEdges(this.edges);
    const busy = sumOf(this.scope.shares, ({ total, idle }) => (idle ? 0 : total));
    const drawn = blocked >= LEAST_BLOCKED_SHARE * busy ? edgesToDraw(this.edges) : [];
    const scale = ALL_BANDS_PIXELS / timeOfEdges(drawn);
    const [left, right] = [this.column(drawn, "waiter", scale), this.column(drawn, "cause", scale)];
    const height = Math.max(left.height, right.height, 1);
    const rest = blocked - timeOfEdges(drawn);
    this.bands.clear();
    const bands = makeShape("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", height: `${height}` },
      ...drawn.map((edge) => this.band(edge, left.tops.get(edge) || 0, right.tops.get(edge) || 0, edge.total * scale)));
    byId("cause-picture").replaceChildren(left.element, bands, right.element);
    byId("cause-note").textContent = drawn.length === 0
      ? `Threads were blocked for ${formatShare(blocked, busy)} of their busy time, which is too little to draw.`
      : `Click a band for its stacks.${rest >= 1 ? ` Not drawn: ${this.timeText(rest)} in ` +
        `${counted(this.edges.length - drawn.length, "other chain")}.` : ""}`;
    this.choose(this.chosen);
  }

  /** @param {string} id of an edge, or "" */
  choose(id) {
    const edge = this.edges.find((one) => one.id === id);
    const panel = byId("cause-detail");
    this.chosen = id;
    for (const [band, own] of this.bands) band.classList.toggle("chosen", own === id);
    panel.hidden = !edge;
    if (!edge) return;
    const { chain, waiters, total, sets } = heaviestStacks(this.scope, edge);
    const others = sets === 1 ? "" : `These are the heaviest of ${counted(sets, "set")} of stacks, ` +
      `with ${formatShare(total, edge.total)} of that time.`;
    panel.replaceChildren(
      make("p", "", make("b", "", `${this.timeText(edge.total)}, ${formatShare(edge.total, edge.waiter.total)} ` +
        "of this wait. "), make("span", "muted", others)),
      chainSteps(this.scope, chain, waiters));
  }

  /** @param {Edge} edge */
  open(edge) {
    this.choose(edge.id);
    goTo(byId("cause-detail"));
  }
}
