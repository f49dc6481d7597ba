// Builds elements. Text only ever becomes text nodes, so no name can turn into markup.

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
export function make(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  element.append(...children);
  return element;
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {(Node | string)[]} children
 */
export function button(classes, action, ...children) {
  const element = make("button", classes, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} label */
export function searchField(label) {
  const field = Object.assign(make("input"), { type: "search", placeholder: label });
  field.setAttribute("aria-label", label);
  return field;
}

/**
 * @template {keyof SVGElementTagNameMap} Name
 * @param {Name} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function makeShape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * Follows a link: shows a part of the page, and moves the focus there.
 * @param {HTMLElement} part
 * @param {HTMLElement} focused
 */
export function goTo(part, focused = part) {
  part.scrollIntoView({ block: "nearest" });
  focused.focus({ preventScroll: true });
}

/**
 * Shows lines of text beside the pointer; none hides them.
 * @param {MouseEvent} event
 * @param {string[]} lines
 */
export function showTip(event, lines) {
  const tip = document.getElementById("tip") || document.body.appendChild(Object.assign(make("div"), { id: "tip" }));
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => make("div", "", line)));
  const { clientWidth, clientHeight } = document.documentElement;
  const below = event.clientY + 18;
  const fits = below + tip.offsetHeight < clientHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${fits ? below : event.clientY - tip.offsetHeight - 8}px`;
}
