// A collection's backbones, those that it could have, and a museum's own.

import { Problem, multipart } from "../shared/api.js";
import { button, checkbox, field, select } from "../shared/controls.js";
import { confirm, dialog } from "../shared/dialogs.js";
import { h } from "../shared/dom.js";
import { counted, number, sentence } from "../shared/format.js";
import { isUnfinished, runningJobs } from "../shared/jobs.js";
import { jobsOf } from "./outcomes.js";
import { listed, moreOptions, reachesEverything, section, text } from "./parts.js";

const PRETRAINING = { supervised: "Trained on labels", "self-supervised": "Self-supervised", "image-text": "Trained on pictures with text" };

export async function backbones(page) {
  const [collection, all, jobs] = await Promise.all([page.api.get(""), page.root.all("models"), jobsOf(page, ["backfill"])]);
  const [known, own] = [all, collection.models].map((models) => new Map(models.map((model) => [model.name, model])));
  const [busy, ownsModels] = [jobs.some(isUnfinished), page.can("admin") && reachesEverything()];
  const action = (label, name, act, kind) => button(label, () => act(name), { kind, "aria-label": `${label} ${name}` });

  async function add(name) {
    const cost = `It reads ${counted(collection.image_count, "image")} once, while search goes on. The first use of a built-in backbone downloads its weights.`;
    if (await dialog({ title: `Add ${name}?`, body: h("p", cost), action: "Add", submit: () => page.api.post("models", { model: name }) })) page.reload();
  }
  const remove = async (name) =>
    (await confirm(`Remove ${name}?`, "Its vectors in this collection are deleted. Its clustering runs stay.", "Remove")) && page.api.delete(`models/${encodeURIComponent(name)}`).then(page.reload);
  const discard = async (name) =>
    (await confirm(`Delete ${name}?`, "It is deleted from the server, for every collection. This cannot be undone.", "Delete")) && page.root.delete(`models/${encodeURIComponent(name)}`).then(page.reload);

  const inUse = (model, at) =>
    entry(
      { ...known.get(model.name), ...model },
      [at === 0 && "Default", !model.ready && (busy ? "Reading the images" : "Unfinished")],
      !model.ready && !busy && page.can("curate") && action("Finish", model.name, add),
      page.can("admin") && own.size > 1 && action("Remove", model.name, remove, "quiet"),
    );
  const onOffer = (model) => entry(model, [], ownsModels && !model.built_in && action("Delete", model.name, discard, "quiet"), page.can("curate") && action("Add", model.name, add));
  const others = all.filter(({ name }) => !own.has(name));
  return [
    runningJobs(page, { kinds: ["backfill"], onEnd: page.reload }),
    jobs[0]?.status === "failed" && h("p.notice.trouble", "The last backbone could not be added. ", sentence(jobs[0].error.detail)),
    section("In this collection", h("ul.entries", [...own.values()].map(inUse))),
    section("Others", h("ul.entries", others.map(onOffer)), h("div.row", ownsModels && button("Import your own model", () => importModel(page), { symbol: "upload" }))),
  ];
}

function entry({ name, dimension, pretraining, embeds_text, source, built_in }, badges, ...actions) {
  const about = [PRETRAINING[pretraining], `${number(dimension)} dimensions`, source].filter(Boolean).join(" · ");
  const marks = [...badges, embeds_text && "Search by words", built_in === false && "Your own"].filter(Boolean).map((mark) => h("span.badge", mark));
  return h("li", h("div", h("div.row", h("strong", name), marks), h("p.muted.small", about)), h("div.row", actions));
}

function channels(typed) {
  const values = listed(typed, /[\s,;[\]]+/).map(Number);
  if (values.length && (values.length !== 3 || values.some(Number.isNaN))) throw new Problem("a mean or a deviation is three numbers, such as 0.485, 0.456, 0.406");
  return values.length ? JSON.stringify(values) : null;
}

async function importModel(page) {
  const body = [
    h(
      "div.columns",
      field("Name", text("name", { required: true, placeholder: "places365" }), "Letters, digits, dots and hyphens."),
      field("Architecture in timm", text("timm", { placeholder: "resnet18.a1_in1k" }), "Leave it empty for ONNX."),
    ),
    field("File", h("input", { type: "file", name: "file" }), "A self-contained ONNX model, or weights for the architecture. Without a file, timm’s weights are downloaded."),
    moreOptions(
      h(
        "div.columns",
        field("Output tensor", text("output")),
        field("Input size, in pixels", h("input", { type: "number", name: "input_size", min: 16, max: 1024 })),
        field("Training", select([["", "Not stated"], ...Object.entries(PRETRAINING)], { name: "pretraining" })),
      ),
      h("div.columns", field("Mean", text("mean"), "Of red, green and blue, from 0 to 1."), field("Deviation", text("deviation"), "If empty, the model’s own or ImageNet’s.")),
      checkbox("The network takes blue first", { name: "bgr" }),
    ),
    h("p.hint", "Checking a model can take a minute. Every collection can then add it."),
  ];
  const submit = ({ file, mean, deviation, bgr, ...rest }) =>
    page.root.post("models", multipart({ ...rest, file: file.name ? file : null, mean: channels(mean), deviation: channels(deviation), bgr: Boolean(bgr) }));
  if (await dialog({ title: "Import your own model", body, submit, action: "Import", wide: true })) page.reload();
}
