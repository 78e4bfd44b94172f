// What the views of Import & export share.

import { button, field } from "../shared/controls.js";
import { confirm } from "../shared/dialogs.js";
import { h, named } from "../shared/dom.js";
import { moment, number } from "../shared/format.js";
import { currentCaller } from "../shared/session.js";

/** The server's folders and models are closed to a key for only some collections. */
export const reachesEverything = () => !currentCaller().collections;

export const section = (title, ...content) => h("section.stack", h("h2", title), content);

export const text = (name, properties) => h("input", { name, dir: "auto", autocomplete: "off", ...properties });

export const lines = (name, placeholder, rows) => h("textarea", { name, placeholder, rows, required: true, spellcheck: "false", wrap: "off" });

export const whole = (name, value, min, max) => h("input", { type: "number", name, value, min, max, required: true });

export const listed = (typed, separator) => typed.split(separator).map((one) => one.trim()).filter(Boolean);

export const tagsField = () => field("Tags for every image", text("tags"), "Optional; with semicolons between.");

export const moreOptions = (...content) => h("details.options", h("summary", "More options"), h("div.stack", content));

export const submitRow = (label) => h("div.row", h("button.primary", label));

/** figures([[3, "added"], [1, "failed", true]]); the last says that it is bad news. */
export const figures = (counts) =>
  h("div.figures", counts.filter(Boolean).map(([count, what, bad]) => h("p.muted", h(bad && count ? "strong.bad" : "strong", number(count)), ` ${what}`)));

/** A publication, rescan or webhook at `path`, which can be paused and ended. */
export function standingCard(page, path, { by, since, paused }, { title, summary, actions, ending: [verb, question, consequence] }, ...content) {
  const end = async () => (await confirm(question, consequence, verb)) && page.api.delete(path).then(page.reload);
  const resume = () => page.api.post(`${path}/resume`).then(page.reload);
  return h(
    "article.card.stack",
    h(
      "div.card-head",
      h("div", h("h2", { dir: "auto" }, title), h("p.muted.small", summary, " · ", named(by), `, ${moment(since)}`)),
      h("div.row", paused ? button("Resume", resume, { kind: "primary" }) : actions, button(verb, end, { kind: "quiet" })),
    ),
    paused && h("p.notice", `Paused, because ${paused}.`),
    content,
  );
}
