// Keeps the view in the address, so that Reload, Back and a copied address restore it.

/** Browsers refuse more than 200 changes of history in 10 seconds. */
const LEAST_HISTORY_GAP_MS = 60;

/** @type {Map<string, AddressPart>} */
const addressParts = new Map();
let addressTimer = 0;
let addressWrittenAt = -Infinity;
let lastChangedKey = "";
let knownHash = location.hash;

function addressValues() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Makes a part of the view follow the address, from now on. Its value is "" by default, and its
 * `write` must bear any text. Parts are restored in the order of these calls.
 * @param {string} key
 * @param {AddressPart} part
 */
export function keepInAddress(key, part) {
  const value = addressValues().get(key) || "";
  addressParts.set(key, part);
  if (value !== part.read()) part.write(value);
}

/** Steps of one gradual change, such as typing, share an entry of the history. */
function writeAddress() {
  const values = addressValues();
  const changed = Array.from(addressParts).filter(([key, part]) => part.read() !== (values.get(key) || ""));
  addressTimer = 0;
  // The browser changes the address a moment before it says so, and the view is then to follow.
  if (changed.length === 0 || location.hash !== knownHash) return;
  for (const [key, part] of changed) {
    if (part.read()) values.set(key, part.read());
    else values.delete(key);
  }
  const gradual = changed.find(([, part]) => part.gradual);
  const url = `#${String(values).replace(/%2C/g, ",")}`;
  if (gradual && gradual[0] === lastChangedKey) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  lastChangedKey = gradual ? gradual[0] : "";
  addressWrittenAt = performance.now();
  knownHash = location.hash;
}

function readAddress() {
  const values = addressValues();
  clearTimeout(addressTimer);
  addressTimer = 0;
  lastChangedKey = "";
  knownHash = location.hash;
  for (const [key, part] of addressParts) {
    const value = values.get(key) || "";
    if (value !== part.read()) part.write(value);
  }
}

/** Only input changes the view, so the address is brought up to date after each. */
export function followAddress() {
  const writeSoon = () => {
    if (addressTimer) return;
    addressTimer = setTimeout(writeAddress, Math.max(0, addressWrittenAt + LEAST_HISTORY_GAP_MS - performance.now()));
  };
  for (const type of ["click", "input", "keydown", "pointerup", "wheel"]) {
    addEventListener(type, writeSoon, { capture: true, passive: true });
  }
  addEventListener("hashchange", readAddress);
}

/**
 * A field of text, whose `changed` is called for typing, for the address and for Esc.
 * @param {string} key
 * @param {HTMLInputElement} field
 * @param {(typed: boolean) => void} changed
 */
export function keepField(key, field, changed) {
  /** @param {string} value */
  const write = (value) => {
    field.value = value;
    changed(false);
  };
  field.addEventListener("input", () => changed(true));
  onEscape(() => field.value && write(""));
  keepInAddress(key, { read: () => field.value, write, gradual: true });
}

/**
 * @param {string} key
 * @param {HTMLInputElement} box
 * @param {() => void} changed
 */
export function keepCheckbox(key, box, changed) {
  box.addEventListener("change", changed);
  keepInAddress(key, {
    read: () => (box.checked === box.defaultChecked ? "" : box.checked ? "on" : "off"),
    write: (value) => {
      box.checked = value ? value === "on" : box.defaultChecked;
      changed();
    },
  });
}

/**
 * Makes the buttons of a group exclude each other. The first is the default. Returns what sets it.
 * @param {string} key
 * @param {HTMLElement} group
 * @param {(value: string) => void} chosen
 */
export function keepChoice(key, group, chosen) {
  const buttons = Array.from(group.querySelectorAll("button"));
  let current = buttons[0];
  const mark = () => buttons.forEach((one) => one.setAttribute("aria-pressed", String(one === current)));
  /** @param {string} value */
  const write = (value) => {
    current = buttons.find((one) => one.value === value) || buttons[0];
    mark();
    chosen(current.value);
  };
  for (const one of buttons) one.addEventListener("click", () => write(one.value));
  mark();
  keepInAddress(key, { read: () => (current === buttons[0] ? "" : current.value), write });
  return write;
}

/** @param {() => void} clear is called for Esc, wherever the focus is */
export function onEscape(clear) {
  addEventListener("keydown", ({ key }) => key === "Escape" && clear());
}
