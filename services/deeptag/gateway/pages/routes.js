// Every page. Its module is loaded when it is first shown; `tab` is the navigation entry that it belongs to.

const within = (path, module, tab) => ({ path: `/collections/:collection/${path}`, module, tab });

export const ROUTES = [
  { path: "/", module: "collections.js" },
  within("images", "browse.js", "images"),
  within("images/:image", "image.js", "images"),
  within("add", "add.js", "images"),
  within("search", "search.js", "search"),
  within("clusters", "clusters.js", "clusters"),
  within("runs/:run", "run.js", "clusters"),
  within("runs/:run/report", "run-report.js", "clusters"),
  within("studies/:study", "study.js", "clusters"),
  within("map", "map.js", "map"),
  within("duplicates", "duplicates.js", "duplicates"),
  within("vocabulary", "vocabulary.js", "vocabulary"),
  within("queues", "queues.js", "queues"),
  within("label", "label.js", "label"),
  within("classifiers", "classifiers.js", "classifiers"),
  within("classifiers/:classifier", "classifier.js", "classifiers"),
  within("exchange", "exchange.js", "exchange"),
];

// An entry with `under` opens a second row, which keeps the first one short.
export const TABS = [
  { path: "images", label: "Images" },
  { path: "search", label: "Search" },
  { path: "clusters", label: "Clusters" },
  { path: "map", label: "Map" },
  { path: "duplicates", label: "Duplicates" },
  {
    path: "vocabulary",
    label: "Tags",
    under: [
      { path: "vocabulary", label: "All tags" },
      { path: "queues", label: "Queues" },
    ],
  },
  {
    path: "classifiers",
    label: "Classify",
    under: [
      { path: "classifiers", label: "Classifiers" },
      { path: "label", label: "Label", role: "curate" },
    ],
  },
  { path: "exchange", label: "Import & export" },
];
