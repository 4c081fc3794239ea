// The graph at one moment.

// What nodes can be coloured by. Darker is always more alarming.
const MEASURES = [
  {
    name: data.errorSubject, values: ({ error }) => error.map((value) => data.errorSign * value),
    text: (value) => errorText(data.errorSign * value),
    meaning: `Colour is the node's own ${data.errorNoun}, as a mean over these iterations and the runs.`,
  },
  {
    name: "Distrust by neighbours", values: ({ trustedBy }) => trustedBy.map((share) => 1 - share),
    text: percent, range: [0, 1],
    meaning: "Colour is the share of its living listeners that do not trust the node.",
  },
  {
    name: "Unchanged reading", values: ({ repeats }) => repeats, text: (count) => `${count} moments`, from: 0,
    meaning: "Colour is the number of moments in a row at which the node read the same input or output, in the first run.",
  },
  {
    name: "Messages unlike its estimate", values: ({ gap }) => gap.map(Math.abs), text: rounded, from: 0,
    meaning: "Colour is how far what its listeners heard is from what the node holds, in the mean entry and the first run.",
  },
];

// One scale for all moments and algorithms, so that colours compare.
function prepared(measure) {
  measure.tables ??= new Map(data.algorithms.map((algorithm) => [algorithm, measure.values(algorithm)]));
  if (!measure.range) {
    const [low, high] = extent(measure.tables.values());
    measure.range = [measure.from ?? low, high];
  }
  return measure;
}

function faultsAt(algorithm, moment) {
  const { start, stop } = stretchOf({ algorithm, moment });
  return faultsOf(algorithm).filter((fault) => fault.start < stop && start < fault.stop);
}

class Network {
  constructor(parent, pick) {
    const plot = Bokeh.Plotting.figure({
      height: 540, sizing_mode: "stretch_width", match_aspect: true, tools: "pan,wheel_zoom,reset",
      x_axis_type: null, y_axis_type: null, toolbar_location: "right",
    });
    plot.name = "network";
    plot.toolbar.logo = null;
    plot.toolbar.active_scroll = plot.toolbar.tools.find((tool) => tool instanceof Bokeh.WheelZoomTool);
    const size = Math.max(5, Math.min(18, 105 / Math.sqrt(labels.length)));
    this.widest = size / 6;
    this.busiest = extent(data.algorithms.map(({ traffic }) => traffic))[1] || 1;
    this.drawCorners(plot);
    this.drawLinks(plot, size);
    const dots = this.drawNodes(plot, size);
    plot.add_tools(new Bokeh.TapTool({ renderers: [dots], mode: "replace" }));
    plot.add_tools(new Bokeh.HoverTool({ renderers: [dots], tooltips: [["Node", "@label"], ["Value", "@text"]] }));
    const { selected } = this.nodes;
    selected.properties.indices.change.connect(() => {
      if (!selected.indices.length) return;
      pick(selected.indices.at(-1));
      selected.indices = []; // so that a click on the same node counts again
    });
    const names = new Labels(plot, size);
    Bokeh.Plotting.show(plot, parent).then((view) => {
      const place = () => names.place(view.frame, this);
      view.repainted.connect(place);
      place();
    });
    Object.assign(this, { plot, names });
    byId("ramp").style.background = `linear-gradient(to right, ${data.scale})`;
  }

  // Unseen marks keep the frame still while nodes move.
  drawCorners(plot) {
    const all = data.algorithms.flatMap((algorithm) =>
      (algorithm.points ? algorithm.moments : [0]).map((_, moment) => placesAt({ algorithm, moment })));
    plot.scatter(extent(all.map(({ xs }) => xs)), extent(all.map(({ ys }) => ys)), { size: 0, line_color: null });
  }

  drawLinks(plot, size) {
    const ends = ["x0", "y0", "x1", "y1"];
    [this.links, this.faultyLinks] = [source([...ends, "color", "width"]), source(ends)];
    this.arrows = source(["x", "y", "angle", "color"]);
    plot.segment(...ends.map(field), { source: this.faultyLinks, color: FAULT_COLOR, alpha: 0.35, line_width: 0.7 * size });
    plot.segment(...ends.map(field), { source: this.links, line_color: field("color"), line_width: field("width") });
    plot.scatter(field("x"), field("y"), { source: this.arrows, marker: "triangle", size: 0.6 * size, color: field("color"), angle: field("angle") });
    const numbers = new Map(Array.from(senders, (sender, link) => [`${sender} ${receivers[link]}`, link]));
    this.waysBack = Array.from(senders, (sender, link) => numbers.get(`${receivers[link]} ${sender}`));
  }

  drawNodes(plot, size) {
    [this.nodes, this.rings] = [source(["x", "y", "label", "text", "color"]), source(["x", "y", "size", "color"])];
    this.crosses = source(["x", "y", "alpha"]);
    this.ringSizes = { fault: size + 6, chosen: size + 12 };
    const [x, y] = [field("x"), field("y")];
    plot.scatter(x, y, { source: this.rings, size: field("size"), line_color: field("color"), line_width: 2.5, fill_color: null });
    const dots = plot.scatter(x, y, { source: this.nodes, size, fill_color: field("color"), line_color: "#333333", line_width: size / 16 });
    dots.nonselection_glyph = dots.selection_glyph = null;
    plot.scatter(x, y, { source: this.crosses, marker: "x", size, line_color: "black", line_alpha: field("alpha"), line_width: size / 8 });
    return dots;
  }

  move(state) {
    [this.places, this.chosen] = [placesAt(state), state.node];
    const dead = row(state.algorithm.dead, state.moment, labels.length);
    this.moveNodes(state, dead);
    const exists = this.moveLinks(state, dead);
    this.edges = exists.flatMap((is, link) => (is || !data.linksVary ? [link] : []));
    this.mark(state.marked ? faultsAt(state.algorithm, state.moment) : [], exists);
  }

  moveNodes(state, dead) {
    const { xs, ys } = this.places, { tables, range: [low, high], text, meaning } = prepared(state.measure);
    const values = Array.from(row(tables.get(state.algorithm), state.moment, labels.length), (value, node) => (dead[node] === 1 ? NaN : value));
    const shade = (value) => data.scale[Math.round(((value - low) / (high - low || 1)) * (data.scale.length - 1))];
    const texts = values.map((value, node) => withDeath(text(value), deathOf(state, node)));
    this.nodes.data = { x: xs, y: ys, label: labels, text: texts, color: values.map((value) => shade(value) ?? "white") };
    const crossed = labels.flatMap((_, node) => (dead[node] ? [node] : []));
    this.crosses.data = { x: crossed.map((node) => xs[node]), y: crossed.map((node) => ys[node]), alpha: crossed.map((node) => (dead[node] === 1 ? 1 : 0.4)) };
    [byId("lowest").textContent, byId("highest").textContent] = [text(low), text(high)];
    byId("meaning").textContent = meaning;
  }

  // A link takes the half of its edge at the receiver, or all of it and an arrow if nothing comes back.
  moveLinks({ algorithm, moment }, dead) {
    const [trusted, traffic] = [algorithm.trusted, algorithm.traffic].map((table) => Array.from(row(table, moment, senders.length)));
    const exists = trusted.map((share, link) => Number.isFinite(share) && dead[senders[link]] < 1);
    const isDrawn = exists.map((is, link) => is && traffic[link] > 0), isOneWay = this.waysBack.map((back) => !isDrawn[back]);
    const along = (points, share) =>
      Array.from(senders, (sender, link) => points[sender] + share(link) * (points[receivers[link]] - points[sender]));
    const { xs, ys } = this.places, from = (link) => (isOneWay[link] ? 0 : 0.5);
    const { x0, y0, x1, y1 } = (this.geometry = { x0: along(xs, from), y0: along(ys, from), x1: along(xs, () => 1), y1: along(ys, () => 1) });
    const color = trusted.map((share) => `hsl(0 0% ${Math.round(86 - 68 * (share || 0))}%)`);
    const width = traffic.map((bytes, link) => (isDrawn[link] ? 0.5 + (this.widest * bytes) / this.busiest : 0));
    this.links.data = { ...this.geometry, color, width };
    const arrowed = (values) => values.filter((_, link) => isDrawn[link] && isOneWay[link]);
    this.arrows.data = {
      x: arrowed(along(xs, () => 0.7)), y: arrowed(along(ys, () => 0.7)), color: arrowed(color),
      angle: arrowed(x0.map((x, link) => Math.atan2(y1[link] - y0[link], x1[link] - x) - Math.PI / 2)),
    };
    return exists;
  }

  // If a zoom has left the node outside the frame, the frame goes to it.
  reveal(node) {
    const pairs = [[this.plot.x_range, this.places.xs[node]], [this.plot.y_range, this.places.ys[node]]];
    if (!pairs.some(([{ start, end }, at]) => at < start || at > end)) return;
    for (const [range, at] of pairs) range.setv({ start: at - (range.end - range.start) / 2, end: at + (range.end - range.start) / 2 });
  }

  mark(faults, exists) {
    const { places: { xs, ys }, chosen } = this;
    const nodes = [...new Set(faults.flatMap((fault) => fault.nodes ?? []))];
    const links = [...new Set(faults.flatMap((fault) => fault.links ?? []))].filter((link) => exists[link]);
    this.ringed = new Map([...nodes.map((node) => [node, this.ringSizes.fault]), [chosen, this.ringSizes.chosen]]);
    this.rings.data = {
      x: [...nodes, chosen].map((node) => xs[node]), y: [...nodes, chosen].map((node) => ys[node]),
      size: [...nodes.map(() => this.ringSizes.fault), this.ringSizes.chosen],
      color: [...nodes.map(() => FAULT_COLOR), "black"],
    };
    this.faultyLinks.data = Object.fromEntries(
      Object.entries(this.geometry).map(([name, values]) => [name, links.map((link) => values[link])]));
    const names = faults.slice(0, 6).map(({ name, everywhere }) => (everywhere ? `${name}, everywhere` : name));
    if (faults.length > 6) names.push(`and ${counted(faults.length - 6)} more`);
    byId("acting").textContent = faults.length ? `Faults now: ${names.join(" · ")}` : "";
  }
}
