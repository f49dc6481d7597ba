// Starts the page of advisor, compare or cluster: turns its data into the kit's tables and flame graph.

import { respelled } from "../kit/format.js";
import { sectionTable } from "../kit/section.js";
import { startShell } from "../kit/shell.js";
import { showDifferences } from "./differences.js";
import { heatTable } from "./heat.js";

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
}

startDocument();
