// Zoom and search for the SVG flame graph that this script is in.

(function () {
  const MARGIN = 10;
  const PLOT_WIDTH = 1180;
  const CHARACTER_WIDTH = 6.7;

  const graph = Array.from(document.querySelectorAll("svg.flamegraph")).pop();
  const search = graph && graph.querySelector(".search");
  if (!graph || !search) return;

  const frames = Array.from(graph.querySelectorAll("g"), (element) => {
    const [title, rect, text] = Array.from(element.children);
    const start = Number(element.dataset.before);
    const name = (title.textContent || "").replace(/ \([^(]*\)$/, "");
    return { element, rect, text, name, start, end: start + Number(element.dataset.ns) };
  });

  /** @param {{start: number, end: number}} zoomed */
  function zoom(zoomed) {
    const scale = PLOT_WIDTH / (zoomed.end - zoomed.start);
    for (const { element, rect, text, name, start, end } of frames) {
      const left = Math.max(start, zoomed.start);
      const width = Math.max(0, Math.min(end, zoomed.end) - left) * scale;
      const x = MARGIN + (left - zoomed.start) * scale;
      const room = Math.floor((width - 6) / CHARACTER_WIDTH);
      element.style.display = width > 0 ? "" : "none";
      rect.setAttribute("x", String(x));
      rect.setAttribute("width", String(width));
      text.setAttribute("x", String(x + 3));
      if (name.length <= room) text.textContent = name;
      else text.textContent = room < 3 ? "" : `${name.slice(0, room - 1)}…`;
    }
  }

  /**
   * Marks the frames that match, and says how much of the time they cover.
   * @param {string} wanted
   */
  function find(wanted) {
    let covered = 0;
    let reached = 0;
    for (const { element, name, start, end } of frames.slice().sort((a, b) => a.start - b.start)) {
      if (!element.classList.toggle("match", wanted !== "" && name.includes(wanted))) continue;
      covered += Math.max(0, end - Math.max(start, reached));
      reached = Math.max(reached, end);
    }
    return wanted ? `Search (${((100 * covered) / frames[0].end).toFixed(1)}% matched)` : "Search";
  }

  for (const frame of frames) frame.element.addEventListener("click", () => zoom(frame));
  search.textContent = frames.length ? "Search" : "";
  search.addEventListener("click", () => {
    search.textContent = find(prompt("Find functions whose names hold:") || "");
  });
})();
