// Buttons, fields and small parts that look the same on every page.

import { Problem } from "./api.js";
import { h, uniqueId } from "./dom.js";
import { icon } from "./icons.js";

/** While an asynchronous action runs, the button shows it and takes no second click. */
export function button(label, action, { kind = "", symbol, key, ...properties } = {}) {
  const element = h(
    "button",
    { type: "button", class: kind, "aria-keyshortcuts": key, ...properties, onclick: (event) => whileBusy(element, () => action(event)) },
    symbol && icon(symbol),
    label,
    key && h("kbd", { "aria-hidden": true }, key),
  );
  return element;
}

export const iconButton = (symbol, label, action, properties) =>
  button(null, action, { kind: "quiet square", symbol, "aria-label": label, title: label, ...properties });

async function whileBusy(element, action) {
  if (element.classList.contains("busy")) return;
  element.classList.add("busy");
  try {
    await action();
  } finally {
    element.classList.remove("busy");
  }
}

export function field(label, control, hint) {
  const input = control.matches("input, select, textarea") ? control : (control.querySelector("input") ?? control);
  const note = hint && h("span.hint", { id: uniqueId() }, hint);
  input.id ||= uniqueId();
  if (note) input.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { for: input.id }, label), control, note);
}

export const checkbox = (label, properties) => h("label.check", h("input", { type: "checkbox", ...properties }), label);

/** `options` are values, or pairs of a value and its label. */
export function select(options, properties) {
  const option = (one) => (Array.isArray(one) ? h("option", { value: one[0] }, one[1]) : h("option", one));
  return h("select", properties, options.map(option));
}

/** A row of exclusive choices: segmented("View", [["grid", "Grid"], ["list", "List"]], "grid", choose). */
export function segmented(label, options, chosen, choose) {
  const name = uniqueId();
  const choice = ([value, text]) =>
    h("label", h("input", { type: "radio", name, value, checked: value === chosen, onchange: () => choose(value) }), h("span", text));
  return h("div.segmented", { role: "radiogroup", "aria-label": label }, options.map(choice));
}

/** `submit` gets the named fields' values. If the API refuses them, the form says why and keeps them. */
export function form({ submit, error = "" }, ...children) {
  const refusal = h("p.refusal", { role: "alert" }, error);
  const send = async () => {
    refusal.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (problem) {
      if (!(problem instanceof Problem)) throw problem;
      refusal.textContent = problem.message;
    }
  };
  const onsubmit = (event) => {
    event.preventDefault();
    whileBusy(element, send);
  };
  const element = h("form.stack", { onsubmit }, children.slice(0, -1), refusal, children.at(-1));
  return element;
}

/** A page's title, a line under it, and its main actions. */
export const heading = (title, { about, actions } = {}) =>
  h("div.heading", h("div", h("h1", { dir: "auto" }, title), about && h("p.muted", about)), actions && h("div.row", actions));

export const chip = (label, { href, title, remove, removeLabel } = {}) =>
  h(
    "span.chip",
    { title },
    h(href ? "a" : "span", { href, dir: "auto" }, label),
    remove && iconButton("close", removeLabel ?? `Remove ${label}`, remove),
  );

/** facts([["Size", "3 MB"], known && ["Year", 1962]]) */
export const facts = (rows) =>
  h("dl.facts", rows.filter(Boolean).map(([name, value]) => [h("dt", { dir: "auto" }, name), h("dd", { dir: "auto" }, value)]));

/** table("Runs", ["Backbone", "K"], [["resnet50", 3]]) */
export const table = (label, columns, rows) =>
  h(
    "div.table",
    { role: "group", "aria-label": label, tabindex: 0 },
    h(
      "table",
      h("thead", h("tr", columns.map((column) => h("th", { scope: "col" }, column)))),
      h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", { dir: "auto" }, cell))))),
    ),
  );
