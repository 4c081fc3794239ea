// Curves over the iterations, each with a line at a slider's iteration, and keys that give the values there.

const FAULT_COLOR = "#0072b2", GREY = "#888888";
const field = (name) => ({ field: name });
const source = (columns) =>
  new Bokeh.ColumnDataSource({ data: Object.fromEntries(columns.map((name) => [name, []])) });

// The iterations that several charts show. They zoom together.
class TimeAxis {
  ranges = [];
  whole = { start: 0, end: 1 };

  fit(start, end) {
    if (start !== this.whole.start || end !== this.whole.end) this.zoom((this.whole = { start, end }));
  }

  zoom({ start, end }) {
    for (const range of this.ranges) range.setv({ start, end });
  }

  newRange() {
    const range = new Bokeh.Range1d(this.whole);
    this.ranges.push(range);
    range.change.connect(() => this.zoom(range));
    return range;
  }
}

const runAxis = new TimeAxis(), traceAxis = new TimeAxis();

function overTime(parent, { axis = runAxis, ...options }) {
  const range = axis.newRange();
  const plot = Bokeh.Plotting.figure({
    x_range: range, sizing_mode: "stretch_width", min_border_left: 55, min_border_right: 12,
    tools: "xbox_zoom", toolbar_location: null, ...options,
  });
  plot.xaxis.formatter = new Bokeh.NumeralTickFormatter({ format: "0,0" });
  plot.xaxis.ticker = new Bokeh.BasicTicker({ desired_num_ticks: 4, min_interval: 1 });
  plot.yaxes[0].ticker.desired_num_ticks = 4;
  plot.axis.minor_tick_line_color = null;
  const now = new Bokeh.Span({ dimension: "height", line_color: "black", line_dash: "dotted" });
  plot.add_layout(now);
  parent.ondblclick = () => axis.zoom(axis.whole);
  return { plot, now };
}

class Chart {
  constructor(parent, title, { text = rounded, slider, ...options }) {
    const place = element("div");
    this.keys = element("div", { className: "keys" });
    this.figure = element("figure", {}, element("figcaption", {}, title), place, this.keys);
    parent.append(this.figure);
    Object.assign(this, overTime(place, { height: 150, ...options }));
    this.lines = source(["xs", "ys", "color", "width"]);
    this.dots = source(["x", "y", "color"]);
    this.plot.multi_line(field("xs"), field("ys"), {
      source: this.lines, line_color: field("color"), line_width: field("width"),
    });
    this.plot.scatter(field("x"), field("y"), { source: this.dots, color: field("color"), size: 3 });
    Object.assign(this, { place, text });
    this.plot.on_event("tap", ({ x }) => {
      const distances = this.x.map((iteration) => Math.abs(iteration - x));
      slider.value = distances.indexOf(Math.min(...distances));
      slider.oninput();
    });
  }

  // Each series has a name and values, and may have a color and a width. With none, the chart hides.
  show(x, series) {
    series = series.filter(({ values }) => values.some(Number.isFinite));
    Object.assign(this, { x, series });
    this.figure.hidden = !series.length;
    if (!series.length) return;
    const colors = series.map(({ color }, at) => color ?? data.colors[at % data.colors.length]);
    this.lines.data = {
      xs: series.map(() => x), ys: series.map(({ values }) => values),
      color: colors, width: series.map(({ width }) => width ?? 1.5),
    };
    // A line leaves out a value that has no known value beside it.
    const dots = series.flatMap(({ values }, which) =>
      values.flatMap((y, at) =>
        Number.isFinite(values[at - 1]) || Number.isFinite(values[at + 1]) || !Number.isFinite(y)
          ? [] : [[x[at], y, colors[which]]]));
    this.dots.data = Object.fromEntries(["x", "y", "color"].map((name, at) => [name, dots.map((dot) => dot[at])]));
    this.numbers = series.map(() => element("b"));
    this.keys.replaceChildren(...series.map(({ name }, at) => element("span", { style: `--key: ${colors[at]}` }, `${name}: `, this.numbers[at])));
    this.shown ??= Bokeh.Plotting.show(this.plot, this.place);
  }

  // `at` is a place in `x`.
  move(at) {
    this.now.location = this.x[at];
    this.series.forEach(({ values }, which) => (this.numbers[which].textContent = this.text(values[at])));
  }
}

const runChart = (parent, title, options) => new Chart(parent, title, { slider: byId("moment"), ...options });
const errorChart = (parent, title) => runChart(parent, title, {
  y_axis_type: data.errorScale === "log" ? "log" : "linear", text: data.errorScale === "dB" ? errorText : rounded,
});

const errorSeries = (name, decibels, color) => ({ name, values: Array.from(decibels, shownError), color });

// The errors of all nodes, and below them the periods of the faults, a line for each kind.
class Overview {
  constructor(parent) {
    this.errors = errorChart(parent, `${errorName} over the iterations. Drag to zoom, double-click to zoom out.`);
    this.living = runChart(parent, "Living nodes. The errors above are theirs alone.", { height: 100, text: known((count) => counted(Number(count.toFixed(2)))) });
    this.faults = element("div");
    parent.append(this.faults);
    const kinds = [...new Set(data.faults.map(({ kind }) => kind))];
    if (!kinds.length) return;
    const { plot, now } = overTime(this.faults, { height: 34 + 22 * kinds.length, y_range: [kinds.length, 0] });
    plot.yaxis.visible = plot.ygrid.visible = false;
    this.lines = data.faults.map(({ kind }) => kinds.indexOf(kind));
    const sides = ["left", "right", "bottom", "top"];
    this.periods = source(sides);
    plot.quad(...sides.map(field), { source: this.periods, color: FAULT_COLOR, fill_alpha: 0.15 });
    plot.text({
      x: 0, y: kinds.map((_, line) => line + 0.5), text: kinds,
      x_offset: 4, text_baseline: "middle", text_font_size: "12px",
    });
    this.now = now;
    Bokeh.Plotting.show(plot, this.faults);
  }

  show({ algorithm }) {
    const { moments } = algorithm, faults = faultsOf(algorithm);
    this.periods?.setv({
      data: {
        left: faults.map(({ start }) => start), right: faults.map(({ stop }) => stop),
        top: this.lines.map((line) => line + 0.1), bottom: this.lines.map((line) => line + 0.9),
      },
    });
    this.errors.show(moments, [
      errorSeries("the worst node", algorithm.worstError, data.colors[1]),
      errorSeries("the median node", algorithm.medianError, GREY),
    ]);
    this.living.show(moments, [{ name: "as a mean over the runs", values: Array.from(algorithm.living ?? []), color: "black" }]);
  }

  move({ algorithm: { moments }, moment, marked }) {
    this.faults.hidden = !marked;
    for (const chart of [this.errors, this.living]) chart.move(moment);
    if (this.now) this.now.location = moments[moment];
  }
}
