// Paints a map: every image as a dot, and as many photographs as there is room for.

const DIMMED = 0.22;
const CROWD = 2000;

/** The same on every visit, and unrelated to the order of import. */
function shuffled(count) {
  const order = Uint32Array.from({ length: count }, (_, at) => at);
  for (let at = count - 1, state = 1; at > 0; at--) {
    state = (state * 48271) % 2147483647;
    const other = state % (at + 1);
    [order[at], order[other]] = [order[other], order[at]];
  }
  return order;
}

export class MapPainter {
  /** [{ at, left, top, width, height }] */
  frames = [];
  #order;
  #pixels;
  #chosen = [];

  /** `points` has `ids`, `x`, `y` and perhaps `clusters`; `thumbnails` gives the pictures that have arrived. */
  constructor(canvas, points, thumbnails) {
    Object.assign(this, { canvas, points, thumbnails, context: canvas.getContext("2d") });
    this.#order = shuffled(points.ids.length);
  }

  /** `view` is { width, height, scale, left, top, zoom }. `selected` marks points with 1, and `colours` are by cluster. */
  paint(view, { colours, paper, accent, selected, photographs, hovered, outline }) {
    const { context } = this;
    const inSight = this.#dots(view, colours, paper, selected);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    const side = Math.min(150, Math.max(0.6 * Math.sqrt((view.width * view.height) / (inSight || 1)), 52 + 12 * Math.log2(view.zoom)));
    // In a crowd, the dots between the photographs show its shape. Elsewhere they may overlap a little.
    const spacing = side * (inSight > CROWD ? 1.4 : 0.8);
    this.#chosen = photographs ? this.#spaced(view, spacing) : [];
    const colourOf = (at) => (this.points.clusters ? colours[this.points.clusters[at]] : paper);
    this.frames = this.#chosen.flatMap((at) => this.#photograph(view, at, side, colourOf(at), paper, selected && !selected[at]));
    if (outline) this.#outline(view, outline, accent);
    if (hovered >= 0) this.#photograph(view, hovered, Math.max(170, 1.4 * side), colourOf(hovered), paper, false);
    this.thumbnails.want([hovered, ...this.#chosen].filter((at) => at >= 0).map((at) => this.points.ids[at]));
  }

  /** Straight into the pixels, since a call to the canvas for each of 100,000 dots takes several frames. */
  #dots({ width, height, scale, left, top, zoom }, colours, paper, selected) {
    const ratio = devicePixelRatio;
    const [columns, rows] = [Math.round(width * ratio), Math.round(height * ratio)];
    if (this.#pixels?.width !== columns || this.#pixels.height !== rows) {
      Object.assign(this.canvas, { width: columns, height: rows });
      this.#pixels = new ImageData(columns, rows);
    }
    const { x, y, clusters } = this.points;
    const pixels = new Uint32Array(this.#pixels.data.buffer).fill(packed(paper));
    const [full, dimmed] = [1, DIMMED].map((strength) => colours.map((colour) => packed(colour.map((channel, at) => paper[at] + strength * (channel - paper[at])))));
    const radius = ratio * Math.max(1, Math.min(3.4, (170 * Math.sqrt(zoom)) / Math.sqrt(x.length)));
    const [stamp, edge] = [disc(radius, columns), Math.ceil(radius)];
    let inSight = 0;
    for (let at = 0; at < x.length; at++) {
      const column = Math.floor((x[at] - left) * scale * ratio);
      const row = Math.floor((y[at] - top) * scale * ratio);
      if (column < edge || row < edge || column >= columns - edge || row >= rows - edge) continue;
      const colour = (selected && !selected[at] ? dimmed : full)[clusters ? clusters[at] : 0];
      for (let part = 0; part < stamp.length; part++) pixels[row * columns + column + stamp[part]] = colour;
      inSight++;
    }
    this.context.putImageData(this.#pixels, 0, 0);
    return inSight;
  }

  /** Those already shown come first, so that photographs stay while one moves. */
  #spaced({ width, height, scale, left, top }, spacing) {
    const { x, y } = this.points;
    const cell = spacing / scale;
    const [columns, rows] = [width, height].map((length) => Math.ceil(length / spacing) + 4);
    const holders = new Int32Array(columns * rows).fill(-1);
    const around = [0, -1, 1, -columns, columns, -columns - 1, -columns + 1, columns - 1, columns + 1];
    const chosen = [];
    const consider = (at) => {
      const column = Math.floor((x[at] - left) / cell) + 2;
      const row = Math.floor((y[at] - top) / cell) + 2;
      if (column < 1 || row < 1 || column >= columns - 1 || row >= rows - 1) return;
      for (let side = 0; side < around.length; side++) {
        const other = holders[row * columns + column + around[side]];
        if (other >= 0 && Math.abs(x[other] - x[at]) < cell && Math.abs(y[other] - y[at]) < cell) return;
      }
      holders[row * columns + column] = at;
      chosen.push(at);
    };
    this.#chosen.forEach(consider);
    this.#order.forEach(consider);
    return chosen;
  }

  #photograph({ scale, left, top }, at, side, colour, paper, dimmed) {
    const { context, points } = this;
    const picture = this.thumbnails.get(points.ids[at]);
    if (!picture) return [];
    const fit = (side - 4) / Math.max(picture.width, picture.height);
    const [width, height] = [picture.width * fit, picture.height * fit].map(Math.round);
    const frame = { at, width, height, left: Math.round((points.x[at] - left) * scale - width / 2), top: Math.round((points.y[at] - top) * scale - height / 2) };
    context.fillStyle = `rgb(${dimmed ? paper : colour})`;
    context.fillRect(frame.left - 2, frame.top - 2, width + 4, height + 4);
    context.globalAlpha = dimmed ? DIMMED : 1;
    context.drawImage(picture, frame.left, frame.top, width, height);
    context.globalAlpha = 1;
    return [frame];
  }

  #outline({ scale, left, top }, corners, colour) {
    const { context } = this;
    context.beginPath();
    for (const [x, y] of corners) context.lineTo((x - left) * scale, (y - top) * scale);
    context.closePath();
    Object.assign(context, { strokeStyle: `rgb(${colour})`, lineWidth: 1.5, lineJoin: "round" });
    context.stroke();
  }
}

const packed = ([red, green, blue]) => new Uint32Array(Uint8Array.of(red, green, blue, 255).buffer)[0];

/** The offsets of a dot's pixels from its middle. */
function disc(radius, columns) {
  const steps = Array.from({ length: 2 * Math.floor(radius) + 1 }, (_, at) => at - Math.floor(radius));
  return Int32Array.from(steps.flatMap((row) => steps.filter((column) => Math.hypot(row, column) <= radius).map((column) => row * columns + column)));
}
