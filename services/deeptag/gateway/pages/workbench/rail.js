// The list of a run's clusters, beside the grid.

import { fill, h } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { icon } from "../shared/icons.js";
import { picture, shares } from "./parts.js";
import { numberedName } from "./words.js";

/** { element, update(current) } */
export function clusterRail(page, clusters, central, choose) {
  const rows = clusters.map((cluster) => {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      choose(cluster);
    };
    const face = h("span.face", central[cluster.number - 1].members.map((member) => picture(page, member, 128)));
    return h("a", { href: page.withQuery({ cluster: cluster.number, outcome: null }), onclick }, face, h("span.summary"));
  });
  const element = h("nav.rail", { "aria-label": "Clusters of this run" }, rows);
  const drawn = new Map();

  function draw(cluster, row) {
    const { size, accepted, rejected, disputed, unreviewed } = cluster;
    const state = [cluster.name, accepted, rejected].join();
    if (drawn.get(row) === state) return;
    drawn.set(row, state);
    const left = unreviewed && unreviewed < size ? `${number(unreviewed)} left of ${number(size)}` : counted(size, "image");
    fill(
      row.lastChild,
      h("span.name", { dir: "auto" }, numberedName(cluster)),
      h("span.count", left, !unreviewed && [icon("check"), h("span.unseen", "reviewed")]),
      shares(size, { accepted, rejected, disputed }),
    );
  }

  function update(current) {
    clusters.forEach((cluster, at) => draw(cluster, rows[at]));
    const row = rows[current.number - 1];
    if (row.ariaCurrent) return;
    for (const other of rows) other.ariaCurrent = other === row || null;
    element.scrollTo({ top: row.offsetTop - element.clientHeight / 2, left: row.offsetLeft - element.clientWidth / 2 });
  }

  return { element, update };
}
