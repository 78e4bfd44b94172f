// Small parts that the pages of runs and studies share.

import { thumbnailUrl } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { number } from "../shared/format.js";
import { icon } from "../shared/icons.js";

const COVER_PICTURES = 5;

/** An image that was loaded as a bare vector has no picture, and leaves an empty mount. */
export const picture = (page, image, size, alt = "") =>
  h("img", { src: thumbnailUrl(page.collection, image, size), alt, loading: "lazy", onerror: ({ target }) => target.replaceWith(h("span")) });

/** Calls `show(element)` when the element first comes near the window. */
export function whenInSight(element, show) {
  const sighting = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    sighting.disconnect();
    show(element);
  }, { rootMargin: "300px" });
  sighting.observe(element);
  return element;
}

/** The most central member of each cluster in turn. */
export const cover = (page, run) =>
  whenInSight(h("div.mosaic"), async (element) => {
    const { clusters } = await page.root.get(`runs/${run.id}`, { members: Math.ceil(COVER_PICTURES / run.k) });
    const central = clusters.flatMap(({ members }) => members).sort((a, b) => a.rank - b.rank);
    fill(element, central.slice(0, COVER_PICTURES).map((member, at) => picture(page, member, at ? 256 : 512)));
  });

/** shares(10, { accepted: 6, rejected: 1 }). The figures stand in words beside it. */
export const shares = (whole, parts) =>
  h("span.shares", Object.entries(parts).map(([kind, count]) => count > 0 && h("span", { class: kind, style: { width: `${(100 * count) / whole}%` } })));

/** How far a review has come, without its rates, which a blind pass must not see. */
export function progress({ size, unreviewed, disputed }) {
  const done = size - unreviewed;
  const words = unreviewed ? `${number(done)} of ${number(size)} reviewed` : disputed ? "Disagreements to settle" : "Wholly reviewed";
  return h("span.review-progress", shares(size, { done }), h("span.count", done ? words : "Not reviewed yet"));
}

export const trail = (...links) =>
  h("nav.trail", { "aria-label": "Trail" }, links.filter(Boolean).map(([label, href]) => [h("a", { href, dir: "auto" }, label), icon("next")]));

export const download = (label, href, kind) => h("a.button", { href, download: true, class: kind }, icon("download"), label);

export const section = (title, about, ...children) =>
  h("section.stack", h("div", h("h2", title), about && h("p.muted.about", about)), children);

export const figure = (value, label) => h("div.key-figure", h("strong", value), h("span.muted.small", label));
