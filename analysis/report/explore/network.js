// The graph at one moment.

const MOST_LETTERS = 200; // of all labels; with more, a label shows only under the pointer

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
    meaning: "Colour is the share of its listeners that do not trust the node.",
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
      height: 470, sizing_mode: "stretch_width", match_aspect: true, tools: "pan,wheel_zoom,reset",
      x_axis_type: null, y_axis_type: null, toolbar_location: "right",
    });
    plot.name = "network";
    plot.toolbar.logo = null;
    plot.toolbar.active_scroll = plot.toolbar.tools.find((tool) => tool instanceof Bokeh.WheelZoomTool);
    const size = Math.max(5, Math.min(18, 130 / Math.sqrt(labels.length)));
    this.widest = size / 6;
    this.busiest = extent(data.algorithms.map(({ traffic }) => traffic))[1] || 1;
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
    Bokeh.Plotting.show(plot, parent);
    byId("ramp").style.background = `linear-gradient(to right, ${data.scale})`;
  }

  drawLinks(plot, size) {
    const pairs = new Set(Array.from(senders, (sender, link) => `${sender} ${receivers[link]}`));
    const isOneWay = Array.from(senders, (sender, link) => !pairs.has(`${receivers[link]} ${sender}`));
    const along = (points, share) =>
      Array.from(senders, (sender, link) => points[sender] + share(link) * (points[receivers[link]] - points[sender]));
    const from = (link) => (isOneWay[link] ? 0 : 0.5);
    this.geometry = { x0: along(xs, from), y0: along(ys, from), x1: along(xs, () => 1), y1: along(ys, () => 1) };
    this.links = source([...Object.keys(this.geometry), "color", "width"]);
    this.faultyLinks = source(Object.keys(this.geometry));
    const ends = Object.keys(this.geometry).map(field);
    plot.segment(...ends, { source: this.faultyLinks, color: FAULT_COLOR, alpha: 0.35, line_width: 0.7 * size });
    plot.segment(...ends, { source: this.links, line_color: field("color"), line_width: field("width") });
    if (!isOneWay.includes(true)) return;
    const { x0, y0, x1, y1 } = this.geometry, oneWay = (values) => values.filter((_, link) => isOneWay[link]);
    plot.scatter(oneWay(along(xs, () => 0.7)), oneWay(along(ys, () => 0.7)), {
      marker: "triangle", size: 0.7 * size, color: GREY,
      angle: oneWay(x0.map((x, link) => Math.atan2(y1[link] - y0[link], x1[link] - x) - Math.PI / 2)),
    });
  }

  drawNodes(plot, size) {
    [this.nodes, this.rings] = [source(["x", "y", "label", "text", "color"]), source(["x", "y", "size", "color"])];
    this.ringSizes = { fault: size + 7, chosen: size + 14 };
    const [x, y] = [field("x"), field("y")];
    plot.scatter(x, y, { source: this.rings, size: field("size"), line_color: field("color"), line_width: 2.5, fill_color: null });
    const dots = plot.scatter(x, y, { source: this.nodes, size, fill_color: field("color"), line_color: "#333333", line_width: size / 16 });
    dots.nonselection_glyph = dots.selection_glyph = null;
    if (labels.join("").length <= MOST_LETTERS) {
      plot.text({
        x: [...xs], y: [...ys], text: labels.map((label) => (label.length > 14 ? `${label.slice(0, 13)}…` : label)),
        x_offset: size / 2 + 4, y_offset: -size / 2, text_font_size: "12px", text_color: "black",
      });
    }
    return dots;
  }

  move({ algorithm, measure, moment, node, marked }) {
    const { tables, range: [low, high], text, meaning } = prepared(measure);
    const values = Array.from(row(tables.get(algorithm), moment, labels.length));
    const shade = (value) => data.scale[Math.round(((value - low) / (high - low || 1)) * (data.scale.length - 1))];
    this.nodes.data = { x: xs, y: ys, label: labels, text: values.map(text), color: values.map((value) => shade(value) ?? "white") };
    [byId("lowest").textContent, byId("highest").textContent] = [text(low), text(high)];
    byId("meaning").textContent = meaning;

    const [trusted, traffic] = [algorithm.trusted, algorithm.traffic].map((table) => Array.from(row(table, moment, senders.length)));
    this.links.data = {
      ...this.geometry,
      color: trusted.map((share) => `hsl(0 0% ${Math.round(86 - 68 * share)}%)`),
      width: traffic.map((bytes) => (bytes ? 0.5 + (this.widest * bytes) / this.busiest : 0)),
    };
    this.mark(marked ? faultsAt(algorithm, moment) : [], node);
  }

  mark(faults, chosen) {
    const nodes = [...new Set(faults.flatMap((fault) => fault.nodes ?? []))];
    const links = [...new Set(faults.flatMap((fault) => fault.links ?? []))];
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
