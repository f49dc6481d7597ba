// Starts the page of advisor, compare or cluster: turns its data into the kit's tables and flame graph.

import { button, byId, goTo, make } from "../kit/dom.js";
import { respelled } from "../kit/format.js";
import { sectionTable } from "../kit/section.js";
import { startShell } from "../kit/shell.js";
import { showDifferences } from "./differences.js";
import { heatTable } from "./heat.js";

const LEAST_CARDS_FOR_CONTENTS = 5;

/** The address holds the view, so these links are buttons. */
function showContents() {
  const headings = Array.from(document.querySelectorAll("h2")).filter((heading) => heading.matches("section > *"));
  if (headings.length < LEAST_CARDS_FOR_CONTENTS) return;
  const contents = make("nav", "", ...headings.map((heading) => button("link", () => {
    heading.tabIndex = -1;
    heading.scrollIntoView();
    goTo(heading);
  }, heading.textContent || "")));
  contents.setAttribute("aria-label", "Contents");
  (document.querySelector("body > section") || byId("head")).before(contents);
}

function startDocument() {
  startShell();
  for (const prose of document.querySelectorAll("h2, p:not(.muted), .cost")) {
    prose.textContent = respelled(prose.textContent || "");
  }
  document.querySelectorAll("table.heat").forEach((table, index) => {
    if (table.parentElement) table.parentElement.replaceWith(heatTable(table, `heat${index + 1}`));
  });
  document.querySelectorAll(".table-data").forEach((data, index) => data.replaceWith(
    sectionTable(JSON.parse(data.textContent || ""), String(index + 1), "the files beside this page have them")));
  const flame = document.querySelector(".flame-data");
  if (flame) showDifferences(flame, JSON.parse(flame.textContent || ""));
  showContents();
}

startDocument();
