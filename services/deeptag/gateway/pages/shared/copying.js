// Text that is meant to be pasted elsewhere.

import { button } from "./controls.js";
import { fill, h } from "./dom.js";

export function copyable(label, text) {
  const input = h("input", { readonly: true, value: text, "aria-label": label, style: { flex: "1 1 12em" }, onfocus: () => input.select() });
  const status = h("span", { "aria-live": "polite" }, "Copy");
  async function copy() {
    input.select();
    // Only a page on https or localhost has a clipboard.
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    fill(status, copied ? "Copied" : "Press Ctrl+C");
    setTimeout(fill, 3000, status, "Copy");
  }
  return h("div.row", input, button(status, copy));
}
