// What can be made of a cluster: a tag, or a derived run in which it is split, merged or gives up images.

import { Problem } from "../shared/api.js";
import { checkbox, field, select } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { h, named } from "../shared/dom.js";
import { counted, tagPath } from "../shared/format.js";
import { showJob } from "../shared/jobs.js";
import { go } from "../shared/links.js";
import { tagInput, typedTag } from "../shared/tag-input.js";
import { toast } from "../shared/toasts.js";
import { allSent } from "./outbox.js";
import { currentPass, setPass } from "./pass.js";
import { numberedName } from "./words.js";

/** `stepOf(values)` gives the derivation, and the cluster to show in the new run. */
function derive(page, run, { title, action, body, consequence, stepOf }) {
  const progress = h("div.stack");
  async function submit(values) {
    const [step, cluster] = stepOf(values);
    // The new run takes over the verdicts that the server has at that moment.
    await allSent();
    const job = await page.root.post(`runs/${run.id}/derivations`, step);
    const { runs: [made] } = await showJob(progress, job, { label: "Making the new run", signal: page.signal });
    setPass(made.id, currentPass(run.id));
    go(page.link(`runs/${made.id}`, { cluster: Math.min(cluster, made.k) }));
  }
  const note = h("p.hint", `This makes a new run, and run ${run.id} stays as it is. ${consequence}`);
  return dialog({ title, action, body: [body, note, progress], submit });
}

export const split = (page, { run }, cluster) =>
  derive(page, run, {
    title: `Split cluster ${cluster.number}`,
    action: "Split",
    body: field("Into how many parts", h("input", { name: "into", type: "number", min: 2, max: cluster.size, value: 2, required: true })),
    consequence: "The parts need a new review.",
    stepOf: ({ into }) => [{ split: { cluster: cluster.number, into: Number(into) } }, cluster.number],
  });

export function merge(page, { run, clusters }, cluster) {
  const choice = (other) => checkbox(named(numberedName(other)), { name: other.number });
  function stepOf(values) {
    const merged = [cluster.number, ...Object.keys(values).map(Number)];
    if (merged.length < 2) throw new Problem("choose a cluster to merge with");
    return [{ merge: merged }, Math.min(...merged)];
  }
  const body = h("fieldset.cluster-choices", h("legend", "With"), clusters.filter((other) => other !== cluster).map(choice));
  return derive(page, run, { title: `Merge cluster ${cluster.number}`, action: "Merge", body, consequence: "The verdicts carry over.", stepOf });
}

export function move(page, { run, clusters }, cluster, members) {
  const others = clusters.filter((other) => other !== cluster).map((other) => [other.number, numberedName(other)]);
  return derive(page, run, {
    title: `Move ${counted(members.length, "image")}`,
    action: "Move",
    body: field("To", select([...others, ["", "A new cluster"]], { name: "to" })),
    consequence: "The moved images need a new review.",
    stepOf: ({ to }) => [{ move: { image_ids: members.map(({ id }) => id), to: Number(to) || null } }, cluster.number],
  });
}

export function tagCluster(page, { run }, cluster) {
  let picked;
  const onPick = (tag) => (picked = tag);
  const input = tagInput({ collection: page.collection, label: "Tag", name: "path", value: cluster.name ?? "", keep: true, required: true, placeholder: "", onPick });
  async function submit({ path }) {
    const tag = picked?.path === path ? picked : await typedTag(page.collection, path);
    await allSent();
    const { edited, change } = await page.root.post(`runs/${run.id}/clusters/${cluster.number}/tag`, { tag });
    const name = named(tagPath(tag));
    if (!edited) return toast(["Nothing changed: the accepted images already have “", name, "”."]);
    const undo = () => page.api.post(`tag-edits/${change}/undo`).then(() => toast("The tag is taken back."));
    return toast(["Added “", name, `” to ${counted(edited, "accepted image")}.`], { undo });
  }
  const hint = "Only accepted images get it: not those that are rejected, disputed or not reviewed. Write narrower terms after a bar: Stupa|Bell-shaped.";
  return dialog({ title: `Turn cluster ${cluster.number} into a tag`, body: h("div.tag-choice", field("Tag", input, hint)), submit, action: "Add the tag" });
}
