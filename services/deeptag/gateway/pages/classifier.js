// One version of a classifier: its report, the labels that it doubts, a place to try it, and its predictions.

import { exampleCards } from "./classifying/examples.js";
import { classifierLink, methodName, sourceName } from "./classifying/parts.js";
import { predictionsView } from "./classifying/predictions.js";
import { reportView } from "./classifying/report.js";
import { startTraining } from "./classifying/starting.js";
import { trialView } from "./classifying/trial.js";
import { acceptPictures } from "./shared/brought.js";
import { button, heading, iconButton, select } from "./shared/controls.js";
import { confirm } from "./shared/dialogs.js";
import { h, named } from "./shared/dom.js";
import { moment } from "./shared/format.js";
import { go } from "./shared/links.js";
import { empty } from "./shared/states.js";
import { toast } from "./shared/toasts.js";
import { trail } from "./workbench/parts.js";

export const stylesheet = ["workbench/workbench.css", "workbench/reports.css", "classifying/classifying.css"];

const VIEWS = {
  report: ["Report", reportView],
  doubts: ["Likely mislabelled", doubtsView],
  try: ["Try it", trialView],
  predictions: ["Predictions", predictionsView],
};

export default async function classifierPage(page) {
  const all = await page.api.all("classifiers");
  const classifier = all.find(({ id }) => String(id) === page.params.classifier);
  if (!classifier) return h("div", h("h1.unseen", "Classifier"), empty("There is no such classifier here", "It may have been deleted.", h("a.button", { href: page.link("classifiers") }, "All classifiers")));
  page.title(`${classifier.name} v${classifier.version}`);
  const offered = classifier.accuracy == null ? ["try", "predictions"] : Object.keys(VIEWS);
  const view = offered.find((name) => name === page.query.get("view")) ?? offered[0];
  const take = acceptPictures(page, (picture) => {
    const address = classifierLink(page, classifier, { view: "try", picture });
    return address === location.hash ? page.reload() : go(address);
  });
  const versions = all.filter(({ name }) => name === classifier.name);
  const tab = (name) => h("a", { href: classifierLink(page, classifier, { view: name }), "aria-current": name === view ? "page" : null }, VIEWS[name][0]);
  return h(
    "div.workbench.classifying.classifier",
    trail(["Classifiers", page.link("classifiers")]),
    heading([named(classifier.name), h("span.muted", ` v${classifier.version}`)], {
      about: [sourceName(classifier.training.labels), ` · ${methodName(classifier)} · ${moment(classifier.created_at)}`, classifier.restricted && " · Restricted"],
      actions: [versions.length > 1 && versionChoice(page, classifier, versions), page.can("curate") && edits(page, classifier)],
    }),
    h("nav.tabs.views", { "aria-label": "Classifier" }, offered.map(tab)),
    await VIEWS[view][1](page, classifier, { take, versions }),
  );
}

const versionChoice = (page, classifier, versions) =>
  select(versions.map(({ id, version }, at) => [id, `Version ${version}${at ? "" : ", the latest"}`]), {
    "aria-label": "Version",
    value: classifier.id,
    onchange: ({ target }) => go(classifierLink(page, { id: target.value }, { view: page.query.get("view") })),
  });

function edits(page, classifier) {
  async function retrain() {
    const job = await startTraining(page, await page.api.get(""), classifier);
    if (job) go(page.link("classifiers", { job: job.id }));
  }
  async function remove() {
    if (!(await confirm(`Delete version ${classifier.version} of ${classifier.name}?`, "Its report and predictions go with it. Tags and suggestions stay.", "Delete"))) return;
    await page.root.delete(`classifiers/${classifier.id}`);
    toast(["Deleted ", named(classifier.name), ` v${classifier.version}.`]);
    go(page.link("classifiers"));
  }
  return [button("Train again", retrain), iconButton("trash", "Delete this version", remove)];
}

async function doubtsView(page, classifier) {
  const nothing = empty("No label looks wrong", "No held-out prediction contradicts its label strongly. The confusion matrix shows the lesser disagreements.");
  const about = "While each of these was held out, the classifier was confident of another label. The most doubtful come first; the classifier can be the one that is wrong.";
  return exampleCards(page, classifier, { mislabelled: true }, { about, nothing });
}
