// The roles of a sheet's columns, to see and to change.

import { select, table } from "../shared/controls.js";
import { h } from "../shared/dom.js";
import { text } from "./parts.js";

export const NAMING_ROLES = { filename: "File name", external_id: "Identifier", object: "Object number", url: "Address of the picture" };
const GROUPS = {
  "Finds the image": { ...NAMING_ROLES, id: "DeepTag’s id", source: "Source", sha256: "SHA-256" },
  "Describes it": { metadata: "Metadata", tags: "Tags", group: "Group", json: "Metadata in JSON", restricted: "Restricted" },
  "A box": { box_x: "Box: left", box_y: "Box: top", box_w: "Box: width", box_h: "Box: height", box_x2: "Box: right", box_y2: "Box: bottom", width: "Picture’s width", height: "Picture’s height" },
  "One tag a row": { tag: "Tag", facet: "Its facet", level: "Its level", language: "Its language", uri: "Its concept URI" },
  Neither: { ignore: "Leave out" },
};
const LABELS = Object.assign({}, ...Object.values(GROUPS));
const NAMED = { tags: "Facet", metadata: "Field", json: "Field" };

const parsed = (role) => role.match(/^([^:]*):?(.*)$/s).slice(1);

/** `mapping` has the roles by heading. `onChange(heading, roles)` hears of each change. */
export const columnsTable = (mapping, onChange) =>
  table("Columns", ["Column", "Is read as", "Under the name"], Object.entries(mapping).map(([heading, roles]) => columnRow(heading, roles, onChange)));

function columnRow(heading, roles, onChange) {
  const several = roles.length > 1;
  const [kind, given] = several ? ["", ""] : parsed(roles[0] ?? "ignore");
  const name = text(null, { value: given, oninput: change });
  const choice = select(several ? [["", roles.map((role) => LABELS[parsed(role)[0]]).join(" and ")]] : [], { "aria-label": `Role of ${heading}`, onchange: choose });
  choice.append(...Object.entries(GROUPS).map(([label, kinds]) => h("optgroup", { label }, Object.entries(kinds).map(([value, words]) => h("option", { value }, words)))));
  choice.value = kind;

  function drawName() {
    name.hidden = !(choice.value in NAMED);
    name.placeholder = choice.value === "tags" ? "No facet" : heading;
    name.ariaLabel = `${NAMED[choice.value] ?? "Name"} for ${heading}`;
  }
  function choose() {
    drawName();
    change();
  }
  function change() {
    const named = !name.hidden && name.value.trim();
    onChange(heading, choice.value ? [named ? `${choice.value}:${named}` : choice.value] : roles);
  }
  drawName();
  return [heading, choice, name];
}
