// Classifying the whole collection, and browsing it by predicted label.

import { button, checkbox, field, select } from "../shared/controls.js";
import { dialog } from "../shared/dialogs.js";
import { fill, h, named } from "../shared/dom.js";
import { counted, number, percent } from "../shared/format.js";
import { photoGrid } from "../shared/grid.js";
import { runningJobs, showJob } from "../shared/jobs.js";
import { empty } from "../shared/states.js";
import { selectionBar } from "../shared/tagging.js";
import { toast } from "../shared/toasts.js";
import { download } from "../workbench/parts.js";
import { chance } from "./parts.js";

const AT_A_TIME = 500;

const stopFollowing = (page, { id }) => page.root.delete(`classifiers/${id}/following`);

export async function predictionsView(page, classifier, { versions }) {
  const jobs = h("div.stack");
  const classify = (label, kind) => page.can("curate") && button(label, () => apply(page, classifier, jobs), { kind });
  const running = [runningJobs(page, { kinds: ["classification"], onEnd: page.reload }), jobs];
  if (!classifier.applied) {
    const advice = page.can("curate") ? "Then you can browse it by predicted label. Predictions become suggestions, and no tag changes until one is accepted." : "A curator can have it classified here.";
    return h("div", running, empty("This version has not classified the collection", advice, classify("Classify the collection", "primary")));
  }
  const source = `classifier ${classifier.name}`;
  const waiting = (await page.api.all("suggestions/queues")).find((queue) => queue.source === source && queue.action === "add")?.open;
  const follower = versions.find(({ follows_arrivals }) => follows_arrivals);
  const stop = () => stopFollowing(page, classifier).then(page.reload);
  return h(
    "div.stack",
    running,
    h(
      "div.notice.row.apart",
      h("p", waiting ? h("a", { href: page.link("queues", { source, action: "add" }) }, `${counted(waiting, "suggestion")} to decide`) : "No suggestions wait", ". ", follower ? `Version ${follower.version} classifies new images as they arrive.` : "New images are not classified."),
      h("div.row", follower && page.can("curate") && button("Stop for new images", stop, { kind: "quiet" }), classify("Classify again")),
    ),
    browser(page, classifier),
  );
}

async function apply(page, classifier, place) {
  const body = [
    checkbox("Suggest the predicted tags", { name: "suggest", checked: true }),
    field("From this probability (%)", h("input", { name: "least", type: "number", min: 1, max: 100, value: 50, required: true }), "Suggestions wait in the tag queues until someone accepts them."),
    checkbox("Do the same for each new image", { name: "follow", checked: classifier.follows_arrivals }),
  ];
  async function submit({ suggest, least, follow }) {
    if (classifier.follows_arrivals && !follow) await stopFollowing(page, classifier);
    return page.root.post(`classifiers/${classifier.id}/predictions`, { suggest: Boolean(suggest), min_probability: least / 100, follow: Boolean(follow) });
  }
  const job = await dialog({ title: "Classify the collection", body, submit, action: "Classify" });
  if (!job) return;
  const { classified, unsure, suggested, without_vector } = await showJob(place, job, { signal: page.signal, label: "Classifying" });
  toast(`Classified ${counted(classified, "image")}: ${number(unsure)} unsure, ${counted(suggested, "new suggestion")}.${without_vector ? ` ${number(without_vector)} could not be read.` : ""}`);
  page.reload();
}

function browser(page, classifier) {
  const labels = classifier.classes.map(({ label }) => label);
  const path = `classifiers/${classifier.id}/predictions`;
  const label = select(labels, { value: labels.find((one) => one === page.query.get("label")) ?? labels[0], onchange: show });
  const least = h("input", { type: "range", min: 1, max: 99, value: page.query.get("least") ?? 50, oninput: () => fill(shownLeast, percent(least.value / 100)), onchange: show });
  const [shownLeast, count, links] = [h("span.count"), h("strong.small", { "aria-live": "polite" }), h("div.row")];
  const selection = selectionBar(page, () => grid);
  const probabilityOf = ({ predictions }) => predictions.find((one) => one.label === label.value)?.probability ?? 0;
  const grid = photoGrid(page, {
    label: "Predictions",
    selectable: page.can("curate"),
    onSelect: selection.update,
    caption: (item) => [h("strong", chance(probabilityOf(item))), " ", named(item.filename)],
    empty: empty("No image is that likely", "Lower the probability, or choose another label."),
  });

  async function show() {
    const wanted = { label: label.value, min_probability: least.value / 100 };
    const filter = { predicted: { classifier: classifier.name, version: classifier.version, ...wanted } };
    page.setQuery({ label: label.value, least: least.value });
    grid.show({ pages: (cursor) => page.root.get(path, { ...wanted, cursor, limit: AT_A_TIME }) });
    fill(shownLeast, percent(wanted.min_probability));
    fill(links, h("a.button", { href: page.link("images", { filter }) }, "Open in Images"), download("CSV", page.root.url(`${path}/export.csv`, wanted), "quiet"));
    const { count: images } = await page.api.get("image-count", { filter });
    if (wanted.label === label.value && wanted.min_probability === least.value / 100) fill(count, counted(images, "image"));
  }
  show();
  return h("div", h("div.toolbar.predicted", field("Predicted", label), field("At least", least), shownLeast, count, links), grid.element, selection.element);
}
