// Who is reviewing, and in which pass. It is kept in the browser: in a link it would make a colleague sign as the sender.

import { button, field } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { h, uniqueId } from "../shared/dom.js";
import { currentCaller } from "../shared/session.js";
import { passName } from "./words.js";

const storageKey = () => `deeptag-reviewer:${location.pathname}:${currentCaller().holder}`;
const kept = () => JSON.parse(localStorage.getItem(storageKey())) ?? { reviewer: currentCaller().holder, rounds: {} };

export function currentPass(runId) {
  const { reviewer, rounds } = kept();
  return { reviewer, round: rounds[runId] ?? 1 };
}

export function setPass(runId, { reviewer, round }) {
  const before = kept();
  localStorage.setItem(storageKey(), JSON.stringify({ reviewer, rounds: { ...(before.reviewer === reviewer && before.rounds), [runId]: round } }));
}

export function passButton(page, review, pass) {
  const change = async () => (await askForPass(review, pass)) && page.reload();
  return button(h("span", h("span.muted", "Reviewing as "), passName(pass)), change, { kind: "quiet", symbol: "edit" });
}

function askForPass({ run, passes }, pass) {
  const known = h("datalist", { id: uniqueId() }, [...new Set(passes.map(({ reviewer }) => reviewer))].map((name) => h("option", name)));
  const name = h("input", { name: "reviewer", value: pass.reviewer, required: true, pattern: ".*\\S.*", maxlength: 128, dir: "auto", list: known.id, autocomplete: "off" });
  const round = h("input", { name: "round", type: "number", min: 1, max: 100, value: pass.round, required: true });
  const body = [
    h("p.muted", "Each pass is blind: it shows only its own verdicts. The report compares the passes."),
    h("div.columns", field("Reviewer", name), field("Pass", round, "2 for a second look.")),
    passes.length > 0 && h("p.hint", "So far: ", passes.map((one, at) => [at > 0 && "; ", passName(one)])),
    known,
  ];
  const submit = (values) => setPass(run.id, { reviewer: values.reviewer.trim(), round: Number(values.round) });
  return dialog({ title: "Who is reviewing?", body, submit, action: "Review" });
}
