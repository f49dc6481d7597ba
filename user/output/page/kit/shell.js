// What every page has: its theme, and an address that follows the view.

import { followAddress, keepInAddress } from "./address.js";
import { button, byId } from "./dom.js";

/** Adds the theme's switch to #head. The window gets a `theme` event after each change. */
export function startShell() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const changed = () => dispatchEvent(new Event("theme"));
  /** @param {string} theme */
  const write = (theme) => {
    root.className = theme === "dark" || theme === "light" ? theme : "";
    changed();
  };
  const toggle = button("", () => write((root.className ? root.className === "dark" : system.matches)
    ? "light" : "dark"), "◐");
  toggle.id = "theme";
  toggle.title = "Light or dark";
  toggle.setAttribute("aria-label", "Switch between light and dark");
  byId("head").append(toggle);
  system.addEventListener("change", changed);
  keepInAddress("theme", { read: () => root.className, write });
  followAddress();
}
