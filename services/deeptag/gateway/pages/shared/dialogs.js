import { button, form, iconButton } from "./controls.js";
import { h, uniqueId } from "./dom.js";

/**
 * A modal dialog. With `submit` it is a form that stays open while the API refuses its values.
 * Resolves, once it has closed, with what `submit` returned (or true), or with undefined if it was dismissed.
 */
export function dialog({ title, body, submit, action = "Save", danger = false, wide = false }) {
  let outcome;
  const close = () => element.close();
  const accept = async (values) => {
    outcome = (await submit(values)) ?? true;
    close();
  };
  const buttons = h("div.row.end", button("Cancel", close, { kind: "quiet" }), h(danger ? "button.danger" : "button.primary", action));
  const name = h("h2", { id: uniqueId(), dir: "auto" }, title);
  const element = h(
    wide ? "dialog.wide" : "dialog",
    { "aria-labelledby": name.id },
    name,
    submit ? form({ submit: accept }, body, buttons) : h("div.stack", body),
    iconButton("close", "Close", close),
  );
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(outcome);
    });
  });
}

/** if (await confirm("Delete this image?", "It cannot be undone.", "Delete")) ... */
export const confirm = (title, consequence, action) =>
  dialog({ title, body: h("p", consequence), action, danger: true, submit: () => true });
