// The dialogs that start a clustering or a study.

import { Problem } from "../shared/api.js";
import { checkbox, field, select } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h } from "../shared/dom.js";
import { filterBar } from "../shared/filter-bar.js";
import { counted } from "../shared/format.js";

const PAPER_BACKBONES = ["vgg19", "resnet50", "densenet121", "inception_v3"];
const KINDS = { supervised: "Supervised", "self-supervised": "Self-supervised", "image-text": "Image and text", own: "Your own", classic: "No network" };
const kindOf = (model) => (model.built_in ? model.pretraining : "own");

/** The filter bar as a form's field, with the number of images that it selects. */
export function selectionField(page) {
  const count = h("span.hint", { "aria-live": "polite" });
  const recount = async (filter) => {
    const { count: images } = await page.api.get("image-count", { filter });
    if (filter === bar.filter) fill(count, `${counted(images, "image")} selected${Object.keys(filter).length ? "" : ": the whole collection"}.`);
  };
  const bar = filterBar(page, { inAddress: false, onChange: recount });
  recount(bar.filter);
  function chosen() {
    const typed = bar.element.querySelector("input").value.trim();
    if (typed) throw new Problem(`press Enter in the filter to select by “${typed}”, or empty it`);
    return Object.keys(bar.filter).length ? bar.filter : null;
  }
  return { element: h("fieldset.field", h("legend", "Images"), bar.element, count), chosen };
}

export const backboneField = (collection) =>
  field("Backbone", select(collection.models.filter(({ ready }) => ready).map(({ name }) => name), { name: "model" }));

const kField = (properties, hint) => field("Numbers of clusters (K)", h("input", { name: "k", autocomplete: "off", ...properties }), hint);

function wholeNumbers(text) {
  const parts = text.split(/[\s,;]+/).filter(Boolean);
  if (!parts.every((part) => /^\d+$/.test(part))) throw new Problem("write K as whole numbers with commas between, such as 3, 4, 10");
  return parts.map(Number);
}

const moreSettings = () =>
  h(
    "details",
    h("summary.small", "More settings"),
    h(
      "div.columns",
      field("Principal components", h("input", { name: "pca", type: "number", min: 1, placeholder: "All" })),
      field("Seed", h("input", { name: "seed", type: "number", min: 0, value: 0 })),
      checkbox("Scale vectors to length 1", { name: "normalise" }),
    ),
  );

const settingsOf = ({ k, pca, seed, normalise }) => ({ k: wholeNumbers(k), pca: pca ? Number(pca) : null, seed: Number(seed), normalise: Boolean(normalise) });

/** Resolves with the job, or with nothing if the dialog was dismissed. */
export function startClustering(page, collection) {
  const selection = selectionField(page);
  const k = kField({ placeholder: "Let DeepTag choose" }, "Several, such as 3, 4, 10, make a run each.");
  const submit = (values) => page.api.post("clusterings", { ...settingsOf(values), models: [values.model], filter: selection.chosen() });
  const body = h("div.stack.starting", selection.element, h("div.columns", k, backboneField(collection)), moreSettings());
  return dialog({ title: "New clustering", body, submit, action: "Cluster", wide: true });
}

export async function startStudy(page, collection) {
  const models = (await page.root.all("models")).map((model) => ({ name: model.name, kind: kindOf(model) }));
  const kinds = Map.groupBy([...models, { name: "visual-words", kind: "classic" }], ({ kind }) => kind);
  const stored = new Set(collection.models.map(({ name }) => name));
  const choice = ({ name }) => checkbox([name, stored.has(name) && h("span.count", "ready")], { value: name, checked: PAPER_BACKBONES.includes(name) });
  const group = ([kind, label]) => kinds.has(kind) && h("fieldset", h("legend.eyebrow", label), kinds.get(kind).map(choice));
  const backbones = h("div.backbones", Object.entries(KINDS).map(group));
  const selection = selectionField(page);
  function submit(values) {
    const chosen = [...backbones.querySelectorAll(":checked")].map(({ value }) => value);
    if (!chosen.length) throw new Problem("choose at least one backbone");
    return page.api.post("studies", { ...settingsOf(values), name: values.name.trim() || null, models: chosen, filter: selection.chosen() });
  }
  const body = h(
    "div.stack.starting",
    h("div.columns", field("Name", h("input", { name: "name", dir: "auto", autocomplete: "off", placeholder: "Optional" })), kField({ value: "3, 4, 10", required: true })),
    selection.element,
    h("fieldset.field", h("legend", "Backbones"), backbones, h("span.hint", "One that is not ready has to read the selected images first, which can take minutes.")),
    moreSettings(),
  );
  return dialog({ title: "New study", body, submit, action: "Start the study", wide: true });
}
