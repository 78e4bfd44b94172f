// A map with its tools, its legend and its selection, all of which the address remembers.

import { button, checkbox, iconButton } from "../shared/controls.js";
import { h, named, setStyle } from "../shared/dom.js";
import { go } from "../shared/links.js";
import { seriesColour, swatch } from "./charts.js";
import { MapCanvas } from "./map-canvas.js";
import { selectionPanel, within } from "./map-selection.js";
import { numberedName } from "./words.js";

const [ZOOM_STEP, PAN_STEP] = [1.5, 90];
const GOLDEN_ANGLE = 137.5;
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clusterColour = (number) => (number <= 6 ? seriesColour(number - 1) : `hsl(${(number * GOLDEN_ANGLE) % 360} 42% ${number % 2 ? 62 : 52}%)`);

function numbersIn(page, name) {
  const numbers = page.query.get(name)?.split("_").map(Number) ?? [];
  return numbers.every(Number.isFinite) ? numbers : [];
}

/** `clusters` are those of the run that colours it, and `controls` go above the legend. */
export function mapView(page, points, clusters, controls) {
  const [x, y, zoom] = numbersIn(page, "at");
  const map = new MapCanvas(page, points, zoom ? { x, y, zoom } : null, {
    onRest: (place) => page.setQuery({ at: [Math.round(place.x), Math.round(place.y), place.zoom.toFixed(2)].join("_") }),
    onLasso: (outline) => choose({ outline }),
    onOpen: (id) => go(page.link(`images/${id}`)),
  });
  const panel = selectionPanel(page, () => {
    choose({});
    map.element.focus();
  });
  const entries = clusters.map((cluster) =>
    button([swatch(clusterColour(cluster.number)), named(numberedName(cluster))], ({ currentTarget }) => choose(currentTarget.ariaPressed === "true" ? {} : { cluster: cluster.number }), { kind: "quiet" }),
  );
  const lasso = button("Lasso", () => setLassoing(!map.lassoing), { key: "L", "aria-pressed": false, title: "Or drag with Shift held" });

  function setLassoing(on) {
    map.lassoing = lasso.ariaPressed = on;
    map.element.classList.toggle("lassoing", on);
  }

  function choose({ outline = null, cluster = null }) {
    const selected = outline ? within(points, outline) : cluster && Uint8Array.from(points.clusters, (own) => own === cluster);
    page.setQuery({ lasso: outline?.flat().join("_"), cluster });
    entries.forEach((entry, at) => (entry.ariaPressed = at + 1 === cluster));
    panel.show(selected && points.ids.filter((_, at) => selected[at]));
    setLassoing(false);
    map.draw({ selected, outline });
  }

  function showPhotographs(photographs) {
    page.setQuery({ dots: photographs ? null : 1 });
    map.draw({ photographs });
  }

  const selectInView = () => choose({ outline: map.cornersInView });
  const [zoomIn, zoomOut, fit] = [() => map.zoomBy(ZOOM_STEP), () => map.zoomBy(1 / ZOOM_STEP), () => map.fit()];
  page.keys({
    ...Object.fromEntries(Object.entries(PANS).map(([key, [across, down]]) => [key, ["Move the map", () => map.panBy(across * PAN_STEP, down * PAN_STEP)]])),
    "+": ["Zoom in", zoomIn],
    "=": ["Zoom in", zoomIn],
    "-": ["Zoom out", zoomOut],
    0: ["Show the whole map", fit],
    l: ["Draw a lasso", () => setLassoing(!map.lassoing)],
    Enter: ["Select what is in view", selectInView],
    Escape: ["Clear the selection", () => choose({})],
  });

  const recolour = () => map.draw(palette(clusters.length));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour, { signal: page.signal });
  recolour();
  showPhotographs(!page.query.has("dots"));
  const drawn = numbersIn(page, "lasso");
  const outline = Array.from({ length: drawn.length >> 1 }, (_, at) => drawn.slice(2 * at, 2 * at + 2));
  choose(outline.length > 2 ? { outline } : { cluster: clusters[page.query.get("cluster") - 1]?.number });

  const photographs = checkbox("Show photographs", { checked: map.look.photographs, onchange: ({ target }) => showPhotographs(target.checked) });
  const legend = entries.length > 0 && h("div.legend", { role: "group", "aria-label": "Select a cluster" }, entries);
  const tools = h("div.tools", iconButton("minus", "Zoom out", zoomOut), iconButton("add", "Zoom in", zoomIn), iconButton("fit", "Show the whole map", fit), lasso, button("Select what is in view", selectInView, { kind: "quiet" }));
  return [h("div.stack.settings", controls, photographs, legend), h("div.ground", map.element, tools), panel.element];
}

/** The canvas needs the style sheet's colours as numbers. Those that are in no cluster come first. */
function palette(clusterCount) {
  const probe = document.body.appendChild(h("span", { hidden: true }));
  const channels = (color) => {
    setStyle(probe, { color });
    return getComputedStyle(probe).color.match(/[\d.]+/g).slice(0, 3).map(Number);
  };
  const colours = Array.from({ length: clusterCount + 1 }, (_, number) => channels(number ? clusterColour(number) : "var(--line-strong)"));
  const look = { colours, paper: channels("var(--paper)"), accent: channels("var(--accent)") };
  probe.remove();
  return look;
}
