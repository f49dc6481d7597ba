// Starts the page. The kit's scripts and this folder's are joined into one, with this one last.

import { byId, goTo, make } from "../../../output/page/kit/dom.js";
import { respelled } from "../../../output/page/kit/format.js";
import { startShell } from "../../../output/page/kit/shell.js";
import { CausePicture } from "./cause_picture.js";
import { startFlameCard } from "./flame_card.js";
import { startOverview } from "./overview.js";
import { decodeRun } from "./run.js";
import { Selected } from "./scope.js";
import { keepScope, keepTimeline } from "./scope_address.js";
import { startTabs } from "./tabs.js";
import { Timeline } from "./timeline.js";
import { followInput } from "./timeline_input.js";

/**
 * @param {string} id
 * @param {string[]} lines
 */
function showNotice(id, lines) {
  byId(id).hidden = lines.length === 0;
  byId(id).append(make("ul", "", ...lines.map((line) => make("li", "", respelled(line)))));
}

/** @param {RawRun} raw */
function showHeader(raw) {
  byId("title").textContent = raw.title;
  byId("command").textContent = byId("command").title = raw.command;
  byId("facts").replaceChildren(...raw.facts.map(([label, value]) =>
    make("span", "", make("span", "muted", `${label} `), value)));
  showNotice("warnings", raw.warnings.flat());
  byId("caveats").textContent = respelled(raw.caveats.flat().join(" "));
  showNotice("summarised", raw.summarised);
}

/** @param {Run} run */
function showRun(run) {
  const scope = new Selected(run);
  byId("run").hidden = false;
  byId("timeline-card").hidden = byId("answer").hidden = run.threads.length === 0;
  keepScope(scope);

  const timeline = new Timeline(scope);
  const picture = new CausePicture(scope);
  followInput(timeline);
  keepTimeline(timeline);
  /** @type {Guide} */
  const guide = {
    searchFlame: startFlameCard(scope),
    openCause: (edge) => picture.open(edge),
    hasTable: (title) => tabs.hasTable(title),
    openTable: (title) => tabs.openTable(title),
    reveal: (item) => {
      timeline.reveal(item);
      goTo(byId("timeline-card"), timeline.canvas);
    },
    findOnTimeline: (name, tally) => {
      timeline.find(name, tally.cells.filter((cell) => cell.name === name));
      goTo(byId("timeline-card"), timeline.canvas);
    },
  };
  const tabs = startTabs(scope, guide);
  startOverview(scope, guide);
}

function startPage() {
  /** @type {RawRun} */
  const raw = JSON.parse(byId("data").textContent || "");
  startShell();
  showHeader(raw);
  if (raw.empty.length) {
    byId("empty").hidden = false;
    byId("empty-reason").textContent = raw.empty[0][0];
  } else {
    showRun(decodeRun(raw));
  }
}

startPage();
