// How a classifier did on examples that it had not seen.

import { button, facts, table } from "../shared/controls.js";
import { fill, h, named } from "../shared/dom.js";
import { counted, number, percent, sentence } from "../shared/format.js";
import { download, figure, section } from "../workbench/parts.js";
import { confusionMatrix } from "./confusion.js";
import { learningCurves } from "./curves.js";
import { classifierLink, interval, measured } from "./parts.js";

const MEASURES = { precision: "Precision", recall: "Recall", specificity: "Specificity", balanced_accuracy: "Balanced accuracy", f1: "F1" };
const BONDS = { image: "the boxes of an image", objects: "the images of an object", duplicates: "copies and other shots" };
const GROUPS = { first: 10, more: 100 };

export async function reportView(page, classifier) {
  const curves = learningCurves(page, classifier.job_id);
  const [report, job] = await Promise.all([page.root.get(`classifiers/${classifier.id}/report`), page.root.get(`jobs/${classifier.job_id}`), curves.update()]);
  const doubted = report.likely_mislabelled.length > 0 && [" ", h("a", { href: classifierLink(page, classifier, { view: "doubts" }) }, "Some labels look wrong"), "."];
  return h(
    "div.stack.loose.report",
    h("div.stack", keyFigures(report), h("p.muted.about", howTested(report), doubted), report.warnings.map((warning) => h("p.notice", sentence(warning)))),
    report.confusion && section("Confusion matrix", "Choose a cell to see its images. From the keyboard, use the arrows and Enter.", confusionMatrix(page, report)),
    section("Each class", "Macro is the mean over the classes, and micro counts every example alike. The small figures are 95% intervals.", classTable(report)),
    section("Each group", "A group's examples were held out together. Those with the most errors come first.", groupTable(page, report)),
    !curves.element.hidden && section("Learning curves", null, curves.element),
    section("More", null, moreFacts(report, job.result?.left_out ?? []), h("div.row", download("Held-out predictions CSV", page.root.url(`classifiers/${classifier.id}/examples/export.csv`)))),
  );
}

function keyFigures(report) {
  const one = (scores, name, label) => figure(percent(scores[name], 1), [h("span.name", label), scores.intervals[name] && interval(scores.intervals[name])]);
  const accuracy = report.classifier.multi_label ? "All labels right" : "Accuracy";
  return h("div.key-figures", one(report, "accuracy", accuracy), one(report.macro, "f1", "Macro F1"), [1, 2, 3].map((k) => one(report, `recall_at_${k}`, `Recall@${k}`)));
}

function howTested({ examples, groups, split }) {
  const way = { folds: `in ${split.test_sizes.length} folds`, holdout: "once", given: "in the folds that their metadata names" }[split.method];
  const bonds = split.kept_together.map((bond) => BONDS[bond] ?? `images that share “${bond}”`);
  const apart = bonds.length ? `Kept together: ${bonds.join("; ")}.` : "Nothing was kept together, so near copies can flatter these figures.";
  return `With 95% intervals, from ${counted(examples, "example")} in ${counted(groups, "group")}, held out ${way}. ${apart}`;
}

function classTable({ classes, macro, micro }) {
  const measures = (scores) => Object.keys(MEASURES).map((name) => measured(scores, name));
  const rows = [...classes.map((one) => [one.label, number(one.examples), number(one.groups), ...measures(one)]), [h("strong", "Macro"), "", "", ...measures(macro)], [h("strong", "Micro"), "", "", ...measures(micro)]];
  return table("Measures of each class", ["Class", "Examples", "Groups", ...Object.values(MEASURES)], rows);
}

function groupTable(page, { classifier, worst_groups, groups }) {
  const [shown, element] = [[], h("div.stack")];
  const row = ({ name, labels, examples, correct }) => [name, named(labels.join(", ")), `${number(correct)} of ${number(examples)}`, number(examples - correct)];
  const draw = (some, more) => fill(element, table("Results of each group", ["Group", "Labels", "Right", "Errors"], some.map(row)), more && h("div.row", button("Show more", more)));
  async function showFrom(cursor) {
    const { items, next_cursor } = await page.root.get(`classifiers/${classifier.id}/groups`, { cursor, limit: GROUPS.more });
    shown.push(...items);
    draw(shown, next_cursor && (() => showFrom(next_cursor)));
  }
  return draw(worst_groups.slice(0, GROUPS.first), groups > GROUPS.first && (() => showFrom(null)));
}

const moreFacts = ({ log_loss, calibration_error, split, seconds }, leftOut) =>
  facts([
    ["Calibration error", `${percent(calibration_error, 1)}: the mean gap between a stated probability and the share that was right`],
    ["Log loss", number(log_loss, 3)],
    ["Examples in each test", split.test_sizes.map((size) => number(size)).join(" · ")],
    ["Largest group", counted(split.largest_group, "example")],
    ["Time to train and test", `${number(seconds, 1)} s`],
    leftOut.length > 0 && ["Left out", leftOut.join("; ")],
  ]);
