// Labelling the random sample of each cluster, from which its consistency follows.

import { button, field } from "../shared/controls.js";
import { fill, h, named } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { photoGrid } from "../shared/grid.js";
import { empty } from "../shared/states.js";
import { send } from "./outbox.js";
import { picture, shares } from "./parts.js";

const OFFERED = 12;

export async function sampleLabelling(page, { run }, { reviewer }) {
  const items = await page.root.all(`runs/${run.id}/sample`, { reviewer });
  if (!items.length) return empty("The sample is empty", "Its images have been deleted, or your key may not see them.");
  const [mount, used, tally] = [h("div.mount"), h("div.row"), h("div.review-progress", { role: "status" })];
  const input = h("input", { dir: "auto", autocomplete: "off", autofocus: true, maxlength: 128, oninput: complete, onkeydown });
  const grid = photoGrid(page, {
    label: "The random sample",
    items,
    size: 120,
    caption: (item) => item.label ?? [h("span.unseen", item.filename), "…"],
    tileClass: (item) => item.label && "labelled",
    onMove: showCurrent,
    onOpen: () => input.focus(),
  });
  grid.list.classList.add("with-cursor");
  grid.position = Math.max(0, items.findIndex(({ label }) => !label));
  let previous = "";

  /** The commonest first. */
  function labelsUsed() {
    const groups = Map.groupBy(items.filter(({ label }) => label), ({ label }) => label);
    return [...groups].sort(([, a], [, b]) => b.length - a.length).map(([label]) => label);
  }

  function complete({ inputType }) {
    const typed = input.value;
    if (inputType !== "insertText" || input.selectionEnd < typed.length) return;
    const known = labelsUsed().filter((label) => label.toLowerCase().startsWith(typed.toLowerCase()));
    if (!known.length || known.some((label) => label.length === typed.length)) return;
    input.value = typed + known[0].slice(typed.length);
    input.setSelectionRange(typed.length, input.value.length);
  }

  function onkeydown(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.isComposing || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (step) grid.moveTo(grid.position + step);
    else if (!event.repeat) label(input.value.trim());
  }

  function label(typed) {
    const item = grid.current;
    item.label = labelsUsed().find((known) => known.toLowerCase() === typed.toLowerCase()) ?? (typed || null);
    previous = item.label ?? "";
    send(`runs/${run.id}/sample/labels`, { reviewer, labels: { [item.id]: item.label } }).then((answer) => answer ?? page.reload());
    grid.refresh();
    grid.moveTo(grid.position + 1);
    input.focus({ preventScroll: true });
  }

  function showCurrent() {
    const done = items.filter((item) => item.label).length;
    const finished = done === items.length && [" · ", h("a", { href: page.link(`runs/${run.id}/report`) }, "See the consistency")];
    fill(mount, picture(page, grid.current, 1024, grid.current.filename));
    fill(used, labelsUsed().slice(0, OFFERED).map((known) => button(named(known), () => label(known))));
    fill(tally, shares(items.length, { done }), h("span.count", `${number(done)} of ${number(items.length)} labelled`, finished));
    input.value = grid.current.label ?? previous;
    if (document.activeElement === input) input.select();
  }

  showCurrent();
  input.addEventListener("focus", () => input.select());
  const hint = "Enter records it and goes on; ↑ and ↓ move. Use one label for one kind of thing. Other reviewers' labels are not shown.";
  return h("div.sample", h("div.stack", mount, field("What does it mainly show?", input, hint), used, tally), grid.element);
}
