// The keys and the bar with which verdicts are given.

import { button, iconButton } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { keyOf } from "../shared/keys.js";
import { OUTCOMES, REASONS } from "./words.js";

/** { element, update() }. `view` is the cluster grid: its `grid`, `cluster`, `verdicts`, `targets` and `reveal`. */
export function judgingBar(page, view) {
  const [selected, said] = [h("strong"), h("span.unseen", { role: "status" })];

  const judge = (outcome, reason) => (event) => {
    const { grid, targets } = view;
    // A key that is held down must not judge images that nobody has seen.
    if (event.repeat || !targets.length) return;
    const wasSelection = targets.length > 1 || grid.selected.has(targets[0]);
    view.verdicts.give(targets, outcome, reason);
    fill(said, `${targets.length > 1 ? counted(targets.length, "image") : targets[0].filename}: ${OUTCOMES[outcome]}. ${REASONS[reason] ?? ""}`);
    if (wasSelection) grid.select([]);
    if (outcome !== "unreviewed" && targets.includes(grid.current)) grid.moveTo(grid.position + 1);
    grid.focus();
  };

  async function undo() {
    const step = view.verdicts.undo();
    fill(said, step ? "Undone." : "Nothing to undo.");
    if (step) await view.reveal(step);
  }

  async function acceptRest() {
    const { cluster } = view;
    if (!cluster.unreviewed) return;
    const body = h("p", "This says that each of them belongs here, also those that you have not scrolled to. Rejected images stay rejected.");
    const title = `Accept the other ${counted(cluster.unreviewed, "image")} of cluster ${cluster.number}?`;
    const asked = dialog({ title, body, action: "Accept them", submit: () => view.verdicts.acceptRest(cluster) });
    document.querySelector("dialog[open] button.primary").focus();
    await asked;
    view.grid.focus();
  }

  const reasons = Object.entries(REASONS).map(([reason, label], at) => ({ key: String(at + 1), label, reject: judge("rejected", reason) }));
  page.keys({
    a: ["Accept", judge("accepted")],
    ...Object.fromEntries(reasons.map(({ key, label, reject }) => [key, [`Reject: ${label.toLowerCase()}`, reject]])),
    r: ["Reject: does not fit", judge("rejected", "does_not_fit")],
    c: ["Clear the verdict", judge("unreviewed")],
    z: ["Undo a verdict", undo],
    f: ["Finish: accept the rest of the cluster", acceptRest],
  });
  // On the document, so that it comes before the toasts' handler, to which it leaves a step that a toast offers to undo.
  document.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.shiftKey || keyOf(event) !== "z" || document.querySelector("dialog, .toast .undo")) return;
    event.preventDefault();
    undo();
  }, { signal: page.signal });

  const undoButton = iconButton("undo", "Undo a verdict", undo, { "aria-keyshortcuts": "Z" });
  const rest = button("Accept the rest", acceptRest, { key: "F" });
  const element = h(
    "div.action-bar.judging",
    { role: "group", "aria-label": "Verdict" },
    selected,
    button("Accept", judge("accepted"), { kind: "primary", key: "A" }),
    h("div.reasons", { role: "group", "aria-label": "Reject" }, h("span.eyebrow", "Reject"), reasons.map(({ key, label, reject }) => button(label, reject, { kind: "quiet", key }))),
    button("Clear", judge("unreviewed"), { kind: "quiet", key: "C" }),
    undoButton,
    rest,
    said,
  );

  function update() {
    const count = view.large.isOpen ? 0 : view.grid.selected.size;
    fill(selected, `${number(count)} selected`).hidden = !count;
    undoButton.disabled = !view.verdicts.canUndo;
    rest.disabled = !view.cluster.unreviewed;
  }

  return { element, update };
}
