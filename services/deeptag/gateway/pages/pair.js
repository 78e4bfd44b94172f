// The two pictures of a pair: beside each other, or the second laid over the first.

import { h, setStyle, svg } from "./shared/dom.js";
import { number, percent } from "./shared/format.js";
import { storedPicture } from "./shared/viewer.js";

const NO_TURN = 0.3;

const share = (box, image) => (box.width * box.height) / (image.width * image.height);

export function evidenceInWords({ score, mirrored, rotation, scale, a, b, box_a, box_b }) {
  const common = Math.min(share(box_a, a), share(box_b, b));
  const notes = [
    `score ${number(score, 2)}`,
    mirrored && "mirrored",
    Math.abs(rotation) >= 1 && `turned ${number(Math.abs(rotation))}° ${rotation > 0 ? "clockwise" : "anticlockwise"}`,
    Math.abs(scale - 1) > 0.02 && `at ${percent(scale)} of the size`,
    common < 0.95 && `${percent(common)} in common`,
  ];
  return notes.filter(Boolean).join(" · ");
}

/** From the pixels of `b` to those of `a`. */
function alignment({ mirrored, rotation, scale, box_a: a, box_b: b }) {
  const quarters = Math.round(rotation / 90);
  const [across, down] = quarters % 2 ? [b.height, b.width] : [b.width, b.height];
  // Upright boxes also tell whether a copy was stretched.
  const upright = Math.abs(rotation - 90 * quarters) < NO_TURN;
  const [x, y] = upright ? [a.width / across, a.height / down] : [1 / scale, 1 / scale];
  return new DOMMatrix()
    .translate(a.x + a.width / 2, a.y + a.height / 2)
    .scale(mirrored ? -x : x, y)
    .rotate(-rotation)
    .translate(-b.x - b.width / 2, -b.y - b.height / 2);
}

/** The original covers the preview once it has arrived. */
function layers(image, transform) {
  const { src, original, width, height } = storedPicture(image.collection, image);
  const layer = (href) => svg("image", { href, width, height, preserveAspectRatio: "none", onerror: ({ target }) => target.remove() });
  return svg("g", { transform }, [src, original].filter(Boolean).map(layer));
}

const canvas = (name, { x = 0, y = 0, width, height }, label, ...content) =>
  svg(name, { viewBox: `${x} ${y} ${width} ${height}`, role: "img", "aria-label": label }, content);

export function comparison(pair, view) {
  const { a, b, box_a, box_b } = pair;
  if (view === "side") {
    const whole = (image, box) => canvas("svg", image, image.filename, layers(image), share(box, image) < 0.95 && svg("rect.shared", { ...box }));
    return h("div.side-by-side", whole(a, box_a), whole(b, box_b));
  }
  const overlay = h(
    view === "blink" ? "div.overlay.blink" : "div.overlay.slider",
    h("div.under", canvas("svg", box_a, a.filename, layers(a)), h("span.badge", { dir: "auto" }, a.filename)),
    h("div.over", canvas("svg", box_a, `${b.filename}, aligned`, layers(b, alignment(pair))), h("span.badge", { dir: "auto" }, b.filename)),
  );
  const oninput = ({ target }) => setStyle(overlay, { "--split": `${target.value}%` });
  if (view !== "blink") overlay.append(h("input", { type: "range", step: "any", value: 50, "aria-label": "Where the second picture begins", oninput }), h("span.split"));
  return overlay;
}
