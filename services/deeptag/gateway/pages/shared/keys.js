// Keyboard shortcuts, and the list of those in force that "?" shows.

import { dialog } from "./dialogs.js";
import { h } from "./dom.js";

const SHOWN_AS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc" };
const inForce = new Set();

/** listenForKeys({ r: ["Reject", reject], Escape: ["Go back", back] }, signal); without a handler, a key is only listed. */
export function listenForKeys(shortcuts, signal) {
  if (signal.aborted) return;
  inForce.add(shortcuts);
  signal.addEventListener("abort", () => inForce.delete(shortcuts));
}

/** On a Thai or Greek layout a letter's key is known by its place. */
export function keyOf(event) {
  const place = event.code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  if (place && /^[^ -~]$/.test(event.key)) return place;
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

export function showShortcuts() {
  const listed = new Map([...inForce].flatMap(Object.entries).filter(([, shortcut]) => shortcut));
  const row = ([key, [action]]) => [h("dt", h("kbd", SHOWN_AS[key] ?? (key.length === 1 ? key.toUpperCase() : key))), h("dd", action)];
  const body = listed.size ? h("dl.facts.shortcuts", [...listed].map(row)) : h("p", "This page has none. Tab reaches every control.");
  dialog({ title: "Keyboard shortcuts", body });
}

function belongsToControl({ target, key }) {
  if (target.closest("dialog, textarea, select, input:not([type=checkbox], [type=radio], [type=range], [type=file])")) return true;
  if (target.matches("input") && key.startsWith("Arrow")) return true;
  return ["Enter", " "].includes(key) && target.matches("a, button, summary, input");
}

addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || belongsToControl(event)) return;
  const key = keyOf(event);
  const handler = key === "?" ? showShortcuts : [...inForce].findLast((shortcuts) => shortcuts[key]?.[1])?.[key][1];
  if (!handler) return;
  event.preventDefault();
  handler(event);
});
