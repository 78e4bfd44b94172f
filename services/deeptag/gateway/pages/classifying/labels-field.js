// Where a classifier's labels come from, as a field of a form.

import { Problem, multipart } from "../shared/api.js";
import { chip, field, select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { encodingField } from "../shared/encodings.js";
import { counted, tagPath } from "../shared/format.js";
import { tagInput, tagsInUse } from "../shared/tag-input.js";
import { runName } from "../workbench/words.js";

/** Commas are left alone, since labels hold them. */
export const listed = (text) => text.split(/[;\n]/).map((one) => one.trim()).filter(Boolean);

/** { element, async chosen(values, split) }. It begins as `earlier`, the labels of a request. */
export async function labelsField(page, earlier = {}, { withNames = false } = {}) {
  const [tags, runs] = await Promise.all([tagsInUse(page.collection), page.api.all("runs")]);
  const sources = {
    facet: facetSource(page, tags, earlier),
    tags: tagsSource(page, earlier),
    ...(runs.length && { run: runSource(runs, earlier) }),
    folders: { title: "Folders", element: h("p.hint.beside", "The folder that each image was imported from is its class."), chosen: () => ({ folders: true }) },
    rows: tableSource(page),
    ...(withNames && { names: namesSource(earlier) }),
  };
  const likeliest = tags.some(({ facet }) => facet) ? "facet" : tags.length ? "tags" : "folders";
  // A classifier does not keep the rows of its table.
  const first = Object.keys(sources).findLast((name) => earlier[name]) ?? (Object.keys(earlier).length ? "rows" : likeliest);
  const [source, detail] = [select(Object.entries(sources).map(([name, { title }]) => [name, title]), { value: first, onchange: show }), h("div")];
  function show() {
    fill(detail, sources[source.value].element);
  }
  show();
  const kept = () => source.value === first && { facet: earlier.facet, depth: earlier.depth, multi_label: earlier.multi_label };
  return {
    element: h("div.source", field("Labels from", source), detail),
    chosen: async (values, split) => ({ ...kept(), ...(await sources[source.value].chosen(values, split)) }),
  };
}

/** Typed, since a facet that only boxes have is not among the images' tags. */
function facetSource(page, tags, earlier) {
  const facets = Map.groupBy(tags.filter(({ facet }) => facet), ({ facet }) => facet);
  const known = h("datalist", { id: "known-facets" }, [...facets.keys()].map((facet) => h("option", facet)));
  const input = h("input", { name: "facet", required: true, list: known.id, dir: "auto", autocomplete: "off", value: earlier.facet ?? [...facets.keys()][0], oninput: describe });
  const classes = h("span", { dir: "auto" });
  function describe() {
    const own = facets.get(input.value) ?? [];
    fill(classes, own.length ? `${counted(own.length, "class", "classes")}: ${own.slice(0, 5).map(({ name }) => name).join(", ")}${own.length > 5 ? "…" : ""}` : "Each of its tags is a class.");
  }
  describe();
  return { title: "A facet's tags", element: [field("Facet", input, classes), known], chosen: ({ facet }) => ({ facet: facet.trim() }) };
}

function tagsSource(page, earlier) {
  const picked = new Map((earlier.tags ?? []).map((tag) => [JSON.stringify([tag.path, tag.facet]), tag]));
  const chips = h("div.chips");
  const draw = () => fill(chips, [...picked].map(([key, tag]) => chip(tagPath(tag), { remove: () => draw(picked.delete(key)) })));
  const input = tagInput({ collection: page.collection, label: "Add a tag", placeholder: "", onPick: (tag) => draw(picked.set(JSON.stringify([tag.path, tag.facet]), tag)) });
  function chosen() {
    if (picked.size < 2) throw new Problem("add at least two tags, each with Enter");
    return { tags: [...picked.values()] };
  }
  draw();
  return { title: "Chosen tags", element: h("div.field", field("Add a tag", input, "Each is a class, with its narrower terms."), chips), chosen };
}

function runSource(runs, earlier) {
  const options = runs.toReversed().map((run) => [run.id, `Run ${run.id}: ${runName(run)}`]);
  const element = field("Run", select(options, { name: "run", value: earlier.run }), "The images that reviewers accepted, under their clusters' labels.");
  return { title: "A reviewed run", element, chosen: ({ run }) => ({ run: Number(run) }) };
}

function tableSource(page) {
  const file = field("Table", h("input", { type: "file", name: "table", required: true }), "CSV or XLSX, with a column filename, external_id or image_id.");
  const column = field("Column of labels", h("input", { name: "label_column", placeholder: "label", dir: "auto", autocomplete: "off" }));
  const chosen = ({ table, label_column, encoding }, { group_field, fold_field }) =>
    page.api.post("label-tables", multipart({ file: table, label_column: label_column.trim() || null, encoding: encoding || null, fields: [group_field, fold_field] }));
  return { title: "A spreadsheet", element: h("div.stack", file, h("div.columns", column, encodingField())), chosen };
}

function namesSource(earlier) {
  const input = h("textarea", { name: "names", rows: 5, required: true, dir: "auto", value: earlier.names?.join("\n") });
  return { title: "Names alone", element: field("Names, one on each line", input, "Needs no examples, but search by words must have been added."), chosen: ({ names }) => ({ names: listed(names) }) };
}
