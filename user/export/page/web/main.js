// Starts the page. The scripts of this folder are joined into one, with this one last.

import { byId, make } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { startOverview } from "./overview.js";
import { decodeRun } from "./run.js";
import { Selected } from "./scope.js";
import { startTabs } from "./tabs.js";
import { Timeline } from "./timeline.js";
import { followInput } from "./timeline_input.js";

/**
 * @param {string} id
 * @param {string[]} lines
 */
function showNotice(id, lines) {
  byId(id).hidden = lines.length === 0;
  byId(id).append(make("ul", "", ...lines.map((line) => make("li", "", line))));
}

/** @param {RawRun} raw */
function showHeader(raw) {
  byId("title").textContent = raw.title;
  byId("command").textContent = byId("command").title = raw.command;
  byId("facts").replaceChildren(...raw.facts.map(([label, value]) =>
    make("span", "", make("span", "muted", `${label} `), value)));
  showNotice("warnings", raw.warnings.flat());
  byId("caveats").textContent = raw.caveats.flat().join(" ");
  showNotice("summarised", raw.summarised);
}

/** @param {() => void} changed */
function followTheme(changed) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  system.addEventListener("change", changed);
  byId("theme").addEventListener("click", () => {
    const dark = root.className ? root.className === "dark" : system.matches;
    root.className = dark ? "light" : "dark";
    changed();
  });
}

/** @param {Run} run */
function showRun(run) {
  const scope = new Selected(run);
  byId("run").hidden = false;
  byId("timeline-card").hidden = byId("answer").hidden = run.threads.length === 0;
  byId("flame-card").hidden = run.profile.cells.length === 0;

  const timeline = new Timeline(scope);
  const flame = new FlameGraph(scope);
  followInput(timeline);
  followTheme(() => timeline.draw());
  startOverview(scope, {
    searchFlame: (name) => flame.find(name),
    ...startTabs(scope),
    reveal: (wait) => {
      timeline.reveal(wait);
      byId("timeline-card").scrollIntoView();
    },
  });
}

function startPage() {
  /** @type {RawRun} */
  const raw = JSON.parse(byId("data").textContent || "");
  showHeader(raw);
  if (raw.empty.length) {
    byId("empty").hidden = false;
    byId("empty-reason").textContent = raw.empty[0][0];
    followTheme(() => undefined);
  } else {
    showRun(decodeRun(raw));
  }
}

startPage();
