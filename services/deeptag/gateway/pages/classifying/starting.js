// The dialogs that train a classifier, compare recipes and start DeepCluster.

import { Problem } from "../shared/api.js";
import { checkbox, field, select } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h } from "../shared/dom.js";
import { currentCaller } from "../shared/session.js";
import { selectionField } from "../workbench/starting.js";
import { labelsField, listed } from "./labels-field.js";

const BONDS = { image: "The boxes of an image", objects: "The images of an object", duplicates: "Copies and other shots" };
const INPUTS = [["whole", "Whole images"], ["boxes", "Their boxes"]];

const text = (name, properties) => h("input", { name, dir: "auto", autocomplete: "off", ...properties });
const needsPyTorch = ({ settings }) => Object.keys(settings).length > 0;
const readyModels = (collection) => collection.models.filter(({ ready }) => ready).map(({ name }) => name);
const ticked = (group) => [...group.querySelectorAll(":checked")].map(({ value }) => value);
const choices = (legend, options, chosen, hint) =>
  h("fieldset.field", h("legend", legend), h("div.ticks", options.map(([value, label, title]) => checkbox(label, { value, title, checked: chosen.includes(value) }))), hint && h("span.hint", hint));

function settingsField(settings = {}) {
  const value = Object.entries(settings).map(([name, one]) => `${name}=${one}`).join(" ");
  return field("Changes to a network's recipe", text("settings", { value, placeholder: "epochs=5 size=128" }), "As name=value.");
}

function settingsOf({ settings }) {
  const pairs = settings.replace(/\s*=\s*/g, "=").split(/[\s,;]+(?=[a-z_-]+=)/i).map((pair) => pair.trim()).filter(Boolean).map((pair) => pair.split("="));
  if (pairs.some((pair) => pair.length !== 2)) throw new Problem("write each change to the recipe as name=value, such as epochs=5");
  return Object.fromEntries(pairs);
}

/** What training and comparing share: { labels, selection, more, async chosen(values) }. `earlier` is a version's request. */
async function experimentFields(page, earlier, options) {
  const [labels, selection] = [await labelsField(page, earlier?.labels, options), selectionField(page)];
  const split = earlier?.split ?? { keep_together: Object.keys(BONDS), seed: 0 };
  const bonds = choices("Keep in one fold", Object.entries(BONDS), split.keep_together, "Without these, an image can be tested against its own twin, which flatters the result.");
  const ways = new Map([["{}", "Folds, as many as suit"], ['{"folds":10}', "10 folds"], ['{"holdout":0.2}', "Once, on 20%"]]);
  const way = JSON.stringify(Object.fromEntries(["folds", "holdout", "fold_field"].filter((name) => split[name]).map((name) => [name, split[name]])));
  if (!ways.has(way)) ways.set(way, "As the last version");
  const more = h(
    "details",
    h("summary.small", "How it is tested, and more settings"),
    h(
      "div.stack",
      h("div.columns", field("Test", select([...ways], { name: "way", value: way })), field("Group by a field or column", text("group_field", { value: split.group_field })), field("Seed", text("seed", { type: "number", min: 0, value: split.seed }))),
      bonds,
      h("div.columns", field("Labels to leave out", text("leave_out", { value: earlier?.labels.leave_out.join("; "), placeholder: "other; unknown" }), "With semicolons between."), settingsField(earlier?.settings)),
      currentCaller().sees_restricted && checkbox("Learn from restricted images too, and hide the result from keys that cannot see them", { name: "with_restricted", checked: earlier?.with_restricted }),
    ),
  );
  async function chosen(values) {
    const split = { ...JSON.parse(values.way), keep_together: ticked(bonds), group_field: values.group_field.trim() || null, seed: Number(values.seed) };
    return {
      labels: { ...(await labels.chosen(values, split)), leave_out: listed(values.leave_out) },
      filter: selection.chosen(),
      with_restricted: Boolean(values.with_restricted),
      split,
      settings: settingsOf(values),
    };
  }
  return { labels: labels.element, selection: selection.element, more, chosen };
}

/** Resolves with the job, or with nothing if the dialog was dismissed. With `earlier`, a classifier, it makes the next version. */
export async function startTraining(page, collection, earlier) {
  const asked = earlier?.training;
  const [recipes, experiment] = await Promise.all([page.root.all("recipes"), experimentFields(page, asked, { withNames: true })]);
  const recipe = select(recipes.map(({ name }) => name), { name: "recipe", value: asked?.recipe ?? "linear" });
  const backbone = field("Backbone", select([["", "Default"], ...readyModels(collection)], { name: "model", value: asked?.model ?? "" }));
  const summary = h("span.hint", { "aria-live": "polite" });
  const learning = h("div.field", h("div.columns", field("Recipe", recipe), backbone, field("Look at", select(INPUTS, { name: "input", value: asked?.input ?? "whole" }))), summary);
  const source = experiment.labels.querySelector("select");
  const body = h(
    "div.stack.starting.training",
    { onchange: describe },
    field("Name", text("name", { value: earlier?.name, required: true, placeholder: "stupa-type" }), "A name that is in use gets its next version."),
    experiment.labels,
    experiment.selection,
    learning,
    experiment.more,
  );
  function describe() {
    const one = recipes.find(({ name }) => name === recipe.value);
    backbone.hidden = needsPyTorch(one);
    fill(summary, `${one.summary}.`, needsPyTorch(one) && " It needs the train extra on the server, and can take hours without a GPU.");
    for (const part of [learning, experiment.selection, experiment.more]) part.hidden = source.value === "names";
  }
  async function submit(values) {
    const { labels, ...rest } = await experiment.chosen(values);
    const how = labels.names ? {} : { ...rest, recipe: values.recipe, input: values.input, model: (!backbone.hidden && values.model) || null };
    return page.api.post("classifiers", { name: values.name.trim(), labels, ...how });
  }
  describe();
  return dialog({ title: earlier ? "Train the next version" : "Train a classifier", body, submit, action: "Train", wide: true });
}

export async function startComparison(page, collection) {
  const [recipes, experiment] = await Promise.all([page.root.all("recipes"), experimentFields(page)]);
  const models = readyModels(collection);
  const groups = {
    recipes: choices("Recipes", recipes.map(({ name, summary }) => [name, name, summary]), ["linear"], "All but linear and names need the train extra, and can take hours without a GPU."),
    models: choices("Backbones for the linear recipe", models.map((name) => [name, name]), models),
    inputs: choices("Look at", INPUTS, ["whole"]),
  };
  groups.models.hidden = models.length < 2;
  async function submit(values) {
    const [chosen, inputs] = [ticked(groups.recipes), ticked(groups.inputs)];
    if (!chosen.length || !inputs.length) throw new Problem("choose at least one recipe, and what it looks at");
    return page.api.post("comparisons", { ...(await experiment.chosen(values)), recipes: chosen, inputs, models: chosen.includes("linear") ? ticked(groups.models) : [] });
  }
  const body = h("div.stack.starting.training", experiment.labels, experiment.selection, Object.values(groups), experiment.more);
  return dialog({ title: "Compare recipes", body, submit, action: "Compare", wide: true });
}

export function startDeepCluster(page) {
  const selection = selectionField(page);
  const body = h(
    "div.stack.starting.training",
    h("p.muted", "Learns a backbone from the pictures alone, to cluster with. It needs the train extra on the server, and can take hours without a GPU."),
    field("Name of the new backbone", text("name", { required: true, placeholder: "stupa-deepcluster" })),
    selection.element,
    settingsField(),
  );
  const submit = (values) => page.api.post("deepclusters", { name: values.name.trim(), filter: selection.chosen(), settings: settingsOf(values) });
  return dialog({ title: "DeepCluster", body, submit, action: "Start", wide: true });
}
