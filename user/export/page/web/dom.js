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

/**
 * Makes the buttons in a group exclude each other.
 * @param {HTMLElement} group
 * @param {(value: string) => void} chosen
 */
export function choice(group, chosen) {
  const buttons = Array.from(group.querySelectorAll("button"));
  for (const one of buttons) {
    one.addEventListener("click", () => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === one));
      chosen(one.value);
    });
  }
}

/**
 * Shows lines of text beside the pointer; none hides them.
 * @param {MouseEvent} event
 * @param {string[]} lines
 */
export function showTip(event, lines) {
  const tip = byId("tip");
  tip.hidden = lines.length === 0;
  tip.replaceChildren(...lines.filter(Boolean).map((line) => make("div", "", line)));
  const { clientWidth, clientHeight } = document.documentElement;
  const below = event.clientY + 18;
  const fits = below + tip.offsetHeight < clientHeight;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${fits ? below : event.clientY - tip.offsetHeight - 8}px`;
}
