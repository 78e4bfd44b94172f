// Brief messages at the foot of the window.

import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { keyOf } from "./keys.js";

const SHOWN = 3;
const SECONDS = { plain: 5, lasting: 15 };

export const toasts = h("div.toasts", { role: "status", "aria-atomic": false });

/** With `undo`, an asynchronous function, it offers a button, which Ctrl+Z presses too. */
export function toast(message, { undo, error = false } = {}) {
  const dismiss = () => element.remove();
  const takeBack = async () => {
    await undo();
    dismiss();
  };
  const element = h(
    error ? "div.toast.error" : "div.toast",
    h("span", message),
    undo && button("Undo", takeBack, { kind: "quiet undo", symbol: "undo" }),
    iconButton("close", "Dismiss", dismiss),
  );
  const dismissUnlessInUse = () => (element.matches(":hover, :focus-within") ? setTimeout(dismissUnlessInUse, 2000) : dismiss());
  setTimeout(dismissUnlessInUse, 1000 * (undo || error ? SECONDS.lasting : SECONDS.plain));
  toasts.append(element);
  while (toasts.children.length > SHOWN) toasts.firstChild.remove();
}

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox], [type=radio], [type=range]), textarea") && event.target.value;
  if (!(event.ctrlKey || event.metaKey) || event.shiftKey || keyOf(event) !== "z" || typing || event.defaultPrevented) return;
  const latest = [...toasts.querySelectorAll(".undo")].at(-1);
  if (latest) event.preventDefault();
  latest?.click();
});
