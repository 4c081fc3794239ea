// Labels beside the nodes. One that would cover another label or a node is left out until a zoom makes room.

const MOST_LABELS = 200, LONGEST_LABEL = 14, LABEL_HEIGHT = 12, LABEL_FONT = "sans-serif";
const SIDES = [[1, 0], [0, -1], [-1, 0], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];

const overlap = (one, other) =>
  2 * Math.abs(one.x - other.x) < one.width + other.width && 2 * Math.abs(one.y - other.y) < one.height + other.height;

function isOnLine(box, from, to) {
  const share = Math.hypot(box.x - from.x, box.y - from.y) / Math.hypot(to.x - from.x, to.y - from.y);
  return overlap(box, { x: from.x + share * (to.x - from.x), y: from.y + share * (to.y - from.y), width: 4, height: 4 });
}

class Labels {
  constructor(plot, size) {
    this.size = size;
    this.texts = labels.map((label) => (label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label));
    this.ruler = Object.assign(element("canvas").getContext("2d"), { font: `${LABEL_HEIGHT}px ${LABEL_FONT}` });
    this.source = source(["x", "y", "text", "right", "down"]);
    plot.text(field("x"), field("y"), field("text"), {
      source: this.source, x_offset: field("right"), y_offset: field("down"), text_align: "center", text_baseline: "middle",
      text_font: LABEL_FONT, text_font_size: `${LABEL_HEIGHT}px`, text_color: "black",
      background_fill_color: "white", background_fill_alpha: 0.85,
    });
  }

  // Places are worked out in pixels, so this follows each repaint. The chosen node's label comes first.
  place({ x_scale, y_scale, bbox }, { places: { xs, ys }, chosen, ringed, edges }) {
    const all = labels.map((_, node) => ({ node, x: x_scale.compute(xs[node]), y: y_scale.compute(ys[node]), width: this.size, height: this.size }));
    const dots = all.filter(({ x, y }) => bbox.contains(x, y));
    const wanted = dots.filter(({ node }) => node === chosen);
    const isCrowded = dots.length > MOST_LABELS;
    if (!isCrowded) wanted.push(...dots.filter(({ node }) => node !== chosen));
    const placed = [];
    for (const dot of wanted) {
      const width = this.ruler.measureText(this.texts[dot.node]).width + 3, height = LABEL_HEIGHT;
      const sides = (size) => SIDES.map(([right, down]) => ({
        dot, width, height, x: dot.x + right * ((size + width) / 2 + 0.5), y: dot.y + down * ((size + height) / 2 + 0.5),
      }));
      const boxes = sides(ringed.get(dot.node) ?? this.size).filter(({ x, y }) => bbox.contains(x - width / 2, y - height / 2) && bbox.contains(x + width / 2, y + height / 2));
      // Of the free places, the one furthest from the other nodes leaves the least doubt whose label it is.
      const room = (box) => Math.min(2 * this.size + width, ...dots.map((other) => (other === dot ? Infinity : Math.hypot(box.x - other.x, box.y - other.y))));
      // An edge that runs into a label reads as a minus sign.
      const others = edges.flatMap((link) => (senders[link] === dot.node ? [receivers[link]] : receivers[link] === dot.node ? [senders[link]] : []));
      const merit = (box) => room(box) - this.size * others.some((other) => isOnLine(box, dot, all[other]));
      const free = boxes.filter((box) => ![...dots, ...placed].some((other) => overlap(box, other)));
      const box = free.sort((one, other) => merit(other) - merit(one))[0] ?? (dot.node === chosen && boxes[0]);
      if (box) placed.push(box);
    }
    const columns = {
      x: placed.map(({ dot }) => xs[dot.node]), y: placed.map(({ dot }) => ys[dot.node]), text: placed.map(({ dot }) => this.texts[dot.node]),
      right: placed.map(({ dot, x }) => Math.round(x - dot.x)), down: placed.map(({ dot, y }) => Math.round(y - dot.y)),
    };
    // New data cause another repaint.
    if (this.shown !== (this.shown = JSON.stringify(columns))) this.source.data = columns;
    byId("unlabelled").textContent = placed.length < dots.length ? `Labels without room: ${counted(dots.length - placed.length)}. Zoom in, or point at a node.` : "";
  }
}
