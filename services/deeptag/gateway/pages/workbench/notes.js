// A cluster's name, description and key elements.

import { button, field } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h, named, uniqueId } from "../shared/dom.js";
import { clusterName } from "./words.js";

const text = (properties) => h("input", { dir: "auto", autocomplete: "off", ...properties });

export const notesOf = (cluster) => [
  cluster.description && h("p.description", { dir: "auto" }, cluster.description),
  Object.keys(cluster.elements).length > 0 &&
    h("div.chips", Object.entries(cluster.elements).map(([name, value]) => h("span.chip.element", h("span.muted", named(name)), named(value)))),
];

export async function describeCluster(page, run, cluster) {
  const name = text({ name: "name", value: cluster.name ?? "" });
  const description = h("textarea", { name: "description", rows: 3, dir: "auto", value: cluster.description ?? "", onkeydown: submitOnCtrlEnter });
  const [elements, suggestions] = [h("div.columns.elements"), h("div.row")];
  const inputs = new Map();
  let scheme = await page.api.get("review-scheme");

  /** A note under an element that has left the scheme can still be changed. */
  function drawElements() {
    const choices = new Map([...scheme.elements.map((element) => [element.name, element.choices])]);
    for (const element of [...Object.keys(cluster.elements), ...[...inputs.keys()].filter((key) => inputs.get(key).value)]) {
      if (!choices.has(element)) choices.set(element, []);
    }
    fill(elements, [...choices].map(([element, offered]) => {
      const list = h("datalist", { id: uniqueId() }, offered.map((choice) => h("option", choice)));
      inputs.set(element, text({ list: list.id, value: inputs.get(element)?.value ?? cluster.elements[element] ?? "" }));
      return h("div", field(element, inputs.get(element)), list);
    }));
  }

  async function changeScheme() {
    scheme = (await editScheme(page, scheme)) ?? scheme;
    drawElements();
  }

  async function submit(values) {
    const written = (value) => value.trim() || null;
    const noted = Object.fromEntries([...inputs].map(([element, input]) => [element, written(input.value)]));
    const change = { name: written(values.name), description: written(values.description), elements: noted };
    Object.assign(cluster, await page.root.patch(`runs/${run.id}/clusters/${cluster.number}`, change));
  }

  drawElements();
  offerNames(page, run, cluster, suggestions, name);
  const body = h(
    "div.stack.describing",
    field("Name", name),
    suggestions,
    field("Description", description, "What most of its images have in common. Each image is judged against this."),
    h("fieldset.field", h("legend", "Key elements"), elements),
    h("div", button("Change the key elements", changeScheme, { kind: "quiet", symbol: "edit" })),
  );
  return dialog({ title: `Describe ${cluster.name ? `“${clusterName(cluster)}”` : `cluster ${cluster.number}`}`, body, submit, wide: true });
}

function submitOnCtrlEnter({ key, ctrlKey, metaKey, target }) {
  if (key === "Enter" && (ctrlKey || metaKey)) target.form.requestSubmit();
}

async function offerNames(page, run, cluster, place, input) {
  const [collection, models] = await Promise.all([page.api.get(""), page.root.all("models")]);
  const readers = new Set(models.filter(({ embeds_text }) => embeds_text).map(({ name }) => name));
  if (!collection.models.some(({ name, ready }) => ready && readers.has(name))) return;
  const offer = ({ name }) => button(named(name), () => Object.assign(input, { value: name }).focus());
  const suggest = async () => {
    const found = await page.root.get(`runs/${run.id}/name-suggestions`).catch((error) => error);
    const offers = found.clusters?.find(({ number }) => number === cluster.number)?.suggestions ?? [];
    fill(place, offers.length ? offers.map(offer) : h("p.hint", found.message ?? "No tag of the collection stands out for this cluster."));
    (place.querySelector("button") ?? input).focus();
  };
  fill(place, button("Suggest names from the tags", suggest, { kind: "quiet", symbol: "tag" }));
}

function editScheme(page, scheme) {
  const row = ({ name = "", choices = [] } = {}) =>
    h("div.columns", field("Element", text({ value: name })), field("Choices, one a line", h("textarea", { rows: Math.min(Math.max(2, choices.length), 6), dir: "auto", value: choices.join("\n") })));
  const rows = h("div.stack", scheme.elements.map(row));
  const add = () => rows.appendChild(row()).querySelector("input").focus();
  const elementOf = (line) => ({
    name: line.querySelector("input").value.trim(),
    choices: line.querySelector("textarea").value.split("\n").filter((choice) => choice.trim()),
  });
  const submit = () => page.api.put("review-scheme", { elements: [...rows.children].map(elementOf).filter(({ name }) => name) });
  const about = h("p.muted", "They apply to every run of this collection. Empty a name to remove its element; notes already written stay.");
  return dialog({ title: "Key elements", body: [about, rows, h("div", button("Add an element", add, { symbol: "add" }))], submit, wide: true });
}
