import { copyable } from "../shared/copying.js";
import { h } from "../shared/dom.js";
import { counted } from "../shared/format.js";
import { empty } from "../shared/states.js";
import { standingCard } from "./parts.js";

const ENDING = ["Withdraw", "Withdraw this publication?", "Its link stops working, at once and for good. The images stay in the collection."];

export async function publications(page) {
  const all = await page.api.all("publications");
  const advice = "Choose “Publish as IIIF” on some images, a search result, a cluster or a group of duplicates.";
  if (!all.length) return empty("Nothing is published", advice, h("a.button.primary", { href: page.link("images") }, "Choose images"));
  const card = (one) => {
    const summary = [counted(one.image_count, "image"), one.originals && ", with originals"];
    return standingCard(page, `publications/${one.id}`, one, { title: one.title, summary, ending: ENDING }, copyable(`Link to ${one.title}`, one.url));
  };
  return h("div.stack", all.toReversed().map(card), h("p.hint", `For another: ${advice[0].toLowerCase()}${advice.slice(1)}`));
}
