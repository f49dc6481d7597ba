// Zoom, search and keys for the SVG flame graph that this script is in.

(function () {
  const MARGIN = 10;
  const PLOT_WIDTH = 1180;
  const CHARACTER_WIDTH = 6.7;
  /** A search zooms in until its widest match has this part of the width. */
  const LEAST_MATCH_WIDTH = 0.03;

  const graph = Array.from(document.querySelectorAll("svg.flamegraph")).pop();
  if (!graph) return;

  /** Level by level, from the left. */
  const frames = Array.from(graph.querySelectorAll("g"), (element) => {
    const [title, rect, text] = Array.from(element.children);
    const start = Number(element.dataset.before);
    const name = (title.textContent || "").replace(/ \([^(]*\)$/, "");
    const y = Number(rect.getAttribute("y"));
    return { element, rect, text, name, y, start, end: start + Number(element.dataset.ns) };
  });
  if (frames.length === 0) return;

  /** @typedef {typeof frames[0]} Drawn */
  /** @type {(frame: Drawn) => number} */
  const length = ({ start, end }) => end - start;
  /** @type {(outer: Drawn, inner: Drawn) => boolean} */
  const holds = (outer, inner) => outer.y >= inner.y && outer.start <= inner.start && inner.end <= outer.end;
  /** @type {(tag: string) => HTMLElement} */
  const control = (tag) => document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  const search = /** @type {HTMLInputElement} */ (control("input"));
  const [reset, matched] = [control("button"), control("span")];
  let zoomed = frames[0];

  /**
   * @param {Drawn} frame
   * @param {number} width
   */
  function label({ element, name }, width) {
    const room = Math.floor((width - 6) / CHARACTER_WIDTH);
    const text = name.length <= room ? name : element.dataset.brief || name;
    return text.length <= room ? text : room < 3 ? "" : `${text.slice(0, room - 1)}…`;
  }

  /** @param {Drawn} chosen gets the whole width */
  function zoom(chosen) {
    const scale = PLOT_WIDTH / length(chosen);
    zoomed = chosen;
    for (const frame of frames) {
      const { element, rect, text, start, end } = frame;
      const left = Math.max(start, chosen.start);
      const width = Math.max(0, Math.min(end, chosen.end) - left) * scale;
      const x = MARGIN + (left - chosen.start) * scale;
      element.style.display = width > 0 ? "" : "none";
      element.tabIndex = frame === chosen ? 0 : -1;
      rect.setAttribute("x", String(x));
      rect.setAttribute("width", String(Math.round(100 * width) / 100));
      text.setAttribute("x", String(x + 3));
      text.textContent = label(frame, width);
    }
    reset.toggleAttribute("disabled", chosen === frames[0]);
  }

  /** Marks the frames that match, says how much of the time they cover, and shows the widest. */
  function find() {
    const wanted = search.value.toLowerCase();
    const found = frames.filter(({ element, name }) =>
      element.classList.toggle("match", wanted !== "" && name.toLowerCase().includes(wanted)));
    let covered = 0;
    let reached = 0;
    for (const { start, end } of found.sort((a, b) => a.start - b.start)) {
      covered += Math.max(0, end - Math.max(start, reached));
      reached = Math.max(reached, end);
    }
    matched.textContent = wanted && (covered ? `${((100 * covered) / frames[0].end).toFixed(1)}% matched` : "No match");
    const [widest] = found.sort((a, b) => length(b) - length(a));
    if (!widest) return null;
    /** @type {(frame: Drawn) => boolean} */
    const showsIt = (frame) => holds(frame, widest) && length(widest) >= LEAST_MATCH_WIDTH * length(frame);
    if (!showsIt(zoomed)) zoom(frames.find(showsIt) || widest);
    widest.element.scrollIntoView({ block: "nearest" });
    return widest;
  }

  /**
   * The root is at the bottom, so up leads to a callee.
   * @param {Drawn} frame
   * @param {string} key
   */
  function neighbour(frame, key) {
    const shown = frames.filter(({ element }) => !element.style.display);
    if (key === "ArrowUp") return shown.find((other) => other !== frame && holds(frame, other));
    if (key === "ArrowDown") return shown.filter((other) => other !== frame && holds(other, frame)).pop();
    const level = shown.filter(({ y }) => y === frame.y);
    return level[level.indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)];
  }

  /** @param {Drawn} frame */
  function enter(frame) {
    zoom(frame);
    frame.element.focus();
  }

  /** @param {Element} parent */
  function addControls(parent) {
    const holder = document.createElementNS("http://www.w3.org/2000/svg", "foreignObject");
    const row = control("div");
    for (const [name, value] of Object.entries({ x: 790, y: 2, width: 402, height: 28 })) {
      holder.setAttribute(name, String(value));
    }
    search.type = "search";
    search.placeholder = "Search";
    search.setAttribute("aria-label", "Search");
    reset.textContent = "Reset zoom";
    row.className = "controls";
    row.append(matched, search, reset);
    holder.append(row);
    parent.append(holder);
    // A deep graph is taller than the window, and the controls stay in view.
    addEventListener("scroll", () => {
      const { top, width } = parent.getBoundingClientRect();
      holder.setAttribute("y", String(2 + Math.max(0, (-top * (PLOT_WIDTH + 2 * MARGIN)) / width)));
    });
  }

  addControls(graph);
  frames[0].element.tabIndex = 0;
  reset.toggleAttribute("disabled", true);
  reset.addEventListener("click", () => enter(frames[0]));
  search.addEventListener("input", find);
  search.addEventListener("keydown", ({ key }) => {
    const match = key === "Enter" && find();
    if (!match) return;
    match.element.tabIndex = 0;
    match.element.focus();
  });
  for (const frame of frames) {
    frame.element.addEventListener("click", () => enter(frame));
    frame.element.addEventListener("keydown", (event) => {
      const next = event.key.startsWith("Arrow") && neighbour(frame, event.key);
      if (event.key === "Enter" || event.key === " ") enter(frame);
      else if (!next) return;
      event.preventDefault();
      if (!next) return;
      next.element.tabIndex = next === zoomed ? 0 : -1;
      next.element.focus();
    });
  }
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    search.value = "";
    find();
    enter(frames[0]);
  });
})();
