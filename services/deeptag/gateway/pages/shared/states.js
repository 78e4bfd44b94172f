// What a page, or a part of one, shows when it has nothing yet.

import { Problem } from "./api.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

export const loading = (what = "Loading…") => h("div.state.loading", { role: "status" }, h("span.spinner"), h("p", what));

/** `advice` says what to do; `actions` are the buttons or links that do it. */
export const empty = (title, advice, ...actions) =>
  h("div.state", icon("image"), h("h2", title), advice && h("p", advice), h("div.row", actions));

export function failure(error, retry) {
  const title = { 403: "Your key does not allow this", 404: "Not found" }[error.status] ?? "That did not work";
  const mayPass = ![403, 404, 422].includes(error.status);
  return h(
    "div.state.failed",
    { role: "alert" },
    icon("warning"),
    h("h2", title),
    h("p", { dir: "auto" }, error instanceof Problem ? withCode(error.message) : "This page could not be shown. Reload to try again."),
    h(
      "div.row",
      retry && mayPass && button("Try again", retry, { kind: "primary" }),
      [403, 404].includes(error.status) && h("a.button", { href: "#/" }, "All collections"),
    ),
  );
}

const withCode = (message) => message.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

const latest = new WeakMap();

/** Fills `element` with what `make` resolves to, showing the wait and any failure. Only the latest call counts. */
export async function load(element, make, what) {
  const call = Symbol();
  latest.set(element, call);
  fill(element, loading(what));
  let content;
  try {
    content = await make();
  } catch (error) {
    if (error.name === "AbortError") return;
    if (!(error instanceof Problem)) console.error(error);
    content = failure(error, () => load(element, make, what));
  }
  if (latest.get(element) === call) fill(element, content);
}
