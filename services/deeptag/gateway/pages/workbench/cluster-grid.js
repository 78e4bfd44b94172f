// One cluster at a time, as a grid of its members with their verdicts.

import { button, segmented, select } from "../shared/controls.js";
import { fill, h } from "../shared/dom.js";
import { counted, number } from "../shared/format.js";
import { photoGrid } from "../shared/grid.js";
import { icon } from "../shared/icons.js";
import { publishButton, theseImages } from "../shared/publishing.js";
import { empty } from "../shared/states.js";
import { enlargement } from "./enlargement.js";
import { judgingBar } from "./judging.js";
import { describeCluster, notesOf } from "./notes.js";
import { clusterRail } from "./rail.js";
import { merge, move, split, tagCluster } from "./reshaping.js";
import { Verdicts } from "./verdicts.js";
import { OUTCOMES, REASONS, clusterName, rate } from "./words.js";

const ORDERS = [["misfits", "Misfits first"], ["central", "Central first"]];
const MARKS = { accepted: "check", rejected: "close", disputed: "warning" };

const verdictOf = ({ outcome, reason }) =>
  outcome !== "unreviewed" && [icon(MARKS[outcome]), reason && h("span.unseen", "Rejected: "), REASONS[reason] ?? OUTCOMES[outcome]];

/** Without a `pass` it only shows the outcomes. */
export async function clusterGrid(page, review, central, pass) {
  const view = new ClusterGrid(page, review, central, pass);
  await view.show();
  return view.element;
}

class ClusterGrid {
  #parts = { notes: h("div.stack.notes"), tally: h("p.tally.small"), orders: h("div") };
  #showings = 0;

  constructor(page, review, central, pass) {
    const { cluster, order, outcome } = Object.fromEntries(page.query);
    Object.assign(this, { page, review, pass, order: order === "central" ? order : "misfits", outcome: outcome in OUTCOMES ? outcome : "" });
    this.cluster = review.clusters[cluster - 1] ?? review.clusters[0];
    this.verdicts = new Verdicts(page, review, pass, () => this.#redraw());
    this.rail = clusterRail(page, review.clusters, central, (chosen) => this.#turnTo(chosen));
    this.large = enlargement(page, {
      grid: () => this.grid,
      note: (item) => item.outcome !== "unreviewed" && h("span.badge", { class: item.outcome }, verdictOf(item)),
      onToggle: () => this.bar?.update(),
    });
    this.grid = photoGrid(page, {
      label: "Members of the cluster",
      size: innerWidth < 600 ? 130 : 176,
      autofocus: true,
      selectable: Boolean(pass),
      badge: verdictOf,
      tileClass: (item) => item.outcome,
      onOpen: () => this.large.toggle(),
      onMove: () => this.large.update(),
      onSelect: () => this.bar?.update(),
      empty: empty("No image here", "Choose “All images” above, or another cluster."),
    });
    this.grid.list.classList.toggle("with-cursor", Boolean(pass));
    this.bar = pass && judgingBar(page, this);
    const { notes, tally, orders } = this.#parts;
    const head = h("div.cluster-head", notes, h("div.row", pass && this.#actions(), publishButton(page, () => this.#toPublish())));
    const toolbar = h("div.toolbar", orders, this.#outcomeChoice(), tally);
    this.element = h("div.cluster-grid", this.rail.element, h("div", head, toolbar, this.grid.element), this.large.element, this.bar?.element);
    this.#drawOrders();
    this.#listen();
  }

  /** An enlarged image hides the selection, so a verdict then applies to it alone. */
  get targets() {
    return this.large.isOpen ? [this.grid.current] : this.grid.targets;
  }

  async show(changes = {}) {
    Object.assign(this, changes);
    const { cluster, order, outcome, grid } = this;
    const showing = ++this.#showings;
    const members = (cursor) => this.verdicts.members({ cluster: cluster.number, order, outcome, cursor });
    this.page.setQuery({ cluster: cluster.number, order: order === "misfits" ? null : order, outcome });
    this.#drawNotes();
    const first = members();
    let unused = first;
    // At once, so that no verdict can fall on an image of the cluster that was left.
    grid.show({ pages: (cursor) => [unused ?? members(cursor), (unused = null)][0] });
    this.#redraw();
    // The grid shows a failure, and has drawn the page by the time that this wait ends.
    await first.catch(() => {});
    if (showing === this.#showings && !document.activeElement.closest(".toolbar, dialog")) grid.focus();
  }

  /** Goes to where a verdict was taken back. */
  async reveal({ cluster, members }) {
    if (cluster !== this.cluster.number) await this.#turnTo(this.review.clusters[cluster - 1]);
    const at = this.grid.items.indexOf(members[0]);
    if (at >= 0) this.grid.moveTo(at);
    this.grid.focus();
  }

  #turnTo(cluster) {
    if (!cluster) return null;
    scrollTo(0, 0);
    return this.show({ cluster });
  }

  #listen() {
    const turn = (by) => () => this.#turnTo(this.review.clusters[this.cluster.number - 1 + by]);
    const step = (by) => () => {
      this.grid.moveTo(this.grid.position + by);
      this.grid.focus();
    };
    const reorder = () => {
      this.show({ order: this.order === "misfits" ? "central" : "misfits" });
      this.#drawOrders();
    };
    this.page.keys({
      Enter: ["Enlarge the image, or go back"],
      ArrowLeft: ["Previous image", step(-1)],
      ArrowRight: ["Next image", step(1)],
      n: ["Next cluster", turn(1)],
      p: ["Previous cluster", turn(-1)],
      o: ["Misfits first, or central first", reorder],
    });
  }

  #actions() {
    const { page, review } = this;
    const action = (label, key, meaning, ask) => {
      const act = async () => {
        await ask(this.cluster);
        this.#drawNotes();
        this.#redraw();
        this.grid.focus();
      };
      page.keys({ [key.toLowerCase()]: [meaning, act] });
      return button(label, act, { kind: "quiet", key, title: meaning });
    };
    return [
      action("Describe", "D", "Name and describe the cluster", (cluster) => describeCluster(page, review.run, cluster)),
      action("Make a tag", "T", "Give the accepted images a tag", (cluster) => tagCluster(page, review, cluster)),
      action("Split", "S", "Split the cluster", (cluster) => split(page, review, cluster)),
      review.clusters.length > 1 && action("Merge", "J", "Join the cluster with others", (cluster) => merge(page, review, cluster)),
      action("Move", "M", "Move the image or selection to another cluster", (cluster) => this.targets.length && move(page, review, cluster, this.targets)),
    ];
  }

  async #toPublish() {
    const { cluster, review } = this;
    const choices = [[`The whole cluster: ${counted(cluster.size, "image")}`, { cluster: { run_id: review.run.id, number: cluster.number } }]];
    let [accepted, cursor] = [[], null];
    do {
      const some = await this.verdicts.members({ cluster: cluster.number, outcome: "accepted", cursor });
      [accepted, cursor] = [accepted.concat(some.items), some.next_cursor];
    } while (cursor);
    if (accepted.length) choices.unshift(theseImages(accepted, `The ${number(accepted.length)} accepted`));
    return { title: clusterName(cluster), choices };
  }

  #outcomeChoice() {
    const outcomes = Object.entries(OUTCOMES).filter(([outcome]) => !this.pass || outcome !== "disputed");
    const onchange = ({ target }) => this.show({ outcome: target.value });
    return select([["", "All images"], ...outcomes], { "aria-label": "Show", value: this.outcome, onchange });
  }

  #drawOrders() {
    fill(this.#parts.orders, segmented("Order", ORDERS, this.order, (order) => this.show({ order })));
  }

  #drawNotes() {
    const { cluster } = this;
    const invitation = this.pass && !cluster.name && !cluster.description && h("p.description", "Say what they have in common, then reject the misfits.");
    fill(this.#parts.notes, h("h2", { dir: "auto" }, clusterName(cluster)), invitation, notesOf(cluster));
  }

  #redraw() {
    const { size, accepted, rejected, disputed, unreviewed } = this.cluster;
    const parts = [
      accepted > 0 && h("span.good", `${number(accepted)} accepted`),
      rejected > 0 && h("span.bad", `${number(rejected)} rejected`, !unreviewed && ` (${rate(rejected / (accepted + rejected))})`),
      disputed > 0 && h("span.warn", `${number(disputed)} disputed`),
      h("span.muted", unreviewed ? `${number(unreviewed)} of ${number(size)} to review` : `${counted(size, "image")}, all reviewed`),
    ];
    fill(this.#parts.tally, parts);
    this.rail.update(this.cluster);
    this.grid.refresh();
    this.large.update();
    this.bar?.update();
  }
}
