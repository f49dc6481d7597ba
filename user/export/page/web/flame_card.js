// The recording's flame graph, with its weight, its direction and the switch for folded frames.

import { keepChoice } from "../../../output/page/kit/address.js";
import { byId, goTo } from "../../../output/page/kit/dom.js";
import { FlameGraph } from "../../../output/page/kit/flame.js";
import { FlameTree } from "./flame_tree.js";
import { GROUPS, RESTING, RUNNABLE, RUNNING } from "./states.js";

/** @param {string} weight */
function groupsOfWeight(weight) {
  const all = GROUPS.map((_, index) => index);
  if (weight === "wall") return all;
  if (weight === "cpu") return [RUNNING];
  return all.filter((group) => group > RUNNABLE && (weight === "wait" || group !== RESTING));
}

/**
 * Returns what leads to a function's time of one weight.
 * @param {Scope} scope
 */
export function startFlameCard(scope) {
  const card = byId("flame-card");
  const view = { weight: "wall", bottomUp: false };
  const grow = () => new FlameTree(scope, groupsOfWeight(view.weight), view.bottomUp);
  /** @type {FlameGraph<FlameNode>} */
  const graph = new FlameGraph(byId("flame-toolbar"), grow());
  /** @param {Partial<typeof view>} change */
  const turn = (change) => {
    Object.assign(view, change);
    graph.show(grow());
  };

  card.hidden = scope.run.profile.cells.length === 0;
  const weigh = keepChoice("weight", byId("flame-weight"), (weight) => turn({ weight }));
  keepChoice("direction", byId("flame-direction"), (direction) => turn({ bottomUp: direction === "bottom-up" }));
  scope.listeners.push(() => turn({}));
  graph.start();
  return (/** @type {string} */ name, /** @type {string} */ weight) => {
    weigh(weight);
    graph.zoom(graph.source.root);
    goTo(card, graph.search);
    graph.focus(graph.find(name));
  };
}
