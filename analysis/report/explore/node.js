// One node: its curves, its neighbours and, if it was traced, its inside.

class NodePanel {
  constructor(pick) {
    this.pick = pick;
    const curves = byId("curves"), insides = byId("insides");
    this.charts = {
      error: errorChart(curves, errorName),
      readings: runChart(curves, "What it reads, in the first run"),
      messages: runChart(curves, "Its estimate's mean entry, in the first run"),
      trust: runChart(curves, "Trust (%)", { y_range: [-4, 104], text: (value) => percent(value / 100) }),
    };
    const traceChart = (title, options) => new Chart(insides, title, { axis: traceAxis, slider: byId("step"), text: exact, ...options });
    this.traceCharts = {
      readings: traceChart("What it reads"),
      estimate: traceChart("Its estimate"),
      levels: traceChart("Its trust in each neighbour", { y_range: [-0.04, 1.04] }),
      heard: traceChart("That entry, from each neighbour"),
      said: traceChart("That entry, as each neighbour hears it"),
    };
    byId("step").oninput = () => this.moveInside();
  }

  show({ algorithm, node }) {
    const own = (table) => column(table, node, labels.length), { charts } = this, { moments } = algorithm;
    this.neighbours = neighboursOf(node);
    byId("node").textContent = `Node ${labels[node]}`;
    charts.error.show(moments, [errorSeries("this node", own(algorithm.error)), errorSeries("the median node", algorithm.medianError, GREY)]);
    charts.readings.show(moments, [{ name: "output", values: own(algorithm.output) }, { name: "input", values: own(algorithm.input) }]);
    const held = own(algorithm.held);
    charts.messages.show(moments, [
      { name: "as it holds it", values: held, width: 4 },
      { name: "as its neighbours hear it", values: own(algorithm.gap).map((gap, at) => held[at] + gap), color: data.colors[4] },
    ]);
    const into = [...this.neighbours.values()].flatMap(({ from }) => from ?? []);
    const trusting = moments.map((_, at) => {
      const shares = into.map((link) => algorithm.trusted[at * senders.length + link]).filter(Number.isFinite);
      return shares.reduce((sum, share) => sum + share, 0) / shares.length;
    });
    charts.trust.show(moments, [
      { name: "of its neighbours in it", values: own(algorithm.trustedBy).map((share) => 100 * share) },
      { name: "of it in its neighbours", values: trusting.map((share) => 100 * share) },
    ]);
    this.showInside(algorithm.trace, node);
  }

  showInside(trace, node) {
    const at = trace?.nodes.indexOf(node) ?? -1, charts = this.traceCharts, entry = byId("entry");
    const isTraced = at >= 0 || (Boolean(trace) && data.traced.includes(node));
    [byId("traced").hidden, byId("untraced").hidden, byId("crowded").hidden] = [at < 0, isTraced, at >= 0 || !isTraced];
    if (at < 0) return;
    const { iterations } = (this.trace = trace), margin = 0.03 * (iterations.at(-1) - iterations[0]) || 1;
    traceAxis.fit(iterations[0] - margin, iterations.at(-1) + margin);
    byId("step").max = iterations.length - 1;
    byId("thinned").hidden = !trace.isThinned;
    const entries = Object.keys(trace.onLinks).filter((name) => name.startsWith("message_"));
    const chosen = entries.includes(entry.value) ? entry.value : entries.find((name) => !name.includes("_signals_")) ?? entries[0];
    entry.replaceChildren(...entries.map((name) => new Option(name.slice("message_".length), name, false, name === chosen)));

    const atNode = (isWanted) => Object.entries(trace.atNodes).filter(([name]) => isWanted(name))
      .map(([name, table]) => ({ name, values: column(table, at, trace.nodes.length) }));
    const others = [...this.neighbours.keys()];
    const lookOf = (other) => ({ name: `node ${labels[other]}`, color: data.colors[others.indexOf(other) % data.colors.length] });
    // `end` is 0 for the links out of the node, and 1 for those into it.
    const onLinks = (name, end) => trace.ends.flatMap((ends, link) =>
      ends[end] === node && name in trace.onLinks
        ? [{ ...lookOf(ends[1 - end]), values: column(trace.onLinks[name], link, trace.ends.length) }] : []);
    const held = atNode((name) => name === chosen).map(({ values }) => ({ name: "as it holds it", values, color: "#cccccc", width: 5 }));
    charts.readings.show(trace.iterations, [...atNode((name) => name === "output"), ...atNode((name) => name === "input")]);
    charts.estimate.show(trace.iterations, atNode((name) => name.startsWith("estimate_")));
    charts.levels.show(trace.iterations, onLinks("trust", 1));
    charts.heard.show(trace.iterations, onLinks(chosen, 1));
    charts.said.show(trace.iterations, [...held, ...onLinks(chosen, 0)]);
    this.moveInside();
  }

  moveInside() {
    const at = byId("step").valueAsNumber;
    byId("iteration").value = `Iteration ${counted(this.trace.iterations[at])}`;
    for (const chart of Object.values(this.traceCharts)) chart.move(at);
  }

  move(state) {
    const { algorithm, moment, node, marked } = state;
    for (const chart of Object.values(this.charts)) chart.move(moment);
    const errorOf = (which) => errorText(algorithm.error[moment * labels.length + which]);
    const onLink = (table, link) => table[moment * senders.length + link];
    const isLinked = ([, ways]) => !data.linksVary || Object.values(ways).some((link) => Number.isFinite(onLink(algorithm.trusted, link)));
    const neighbours = [...this.neighbours].filter(isLinked), death = deathOf(state, node);
    [byId("linked").hidden, byId("alone").hidden] = [!neighbours.length, neighbours.length > 0];
    byId("neighbours").replaceChildren(...neighbours.map(([other, { from, to }]) => {
      const cells = [
        withDeath(errorOf(other), deathOf(state, other)),
        ...[from, to].map((link) => percent(onLink(algorithm.trusted, link))),
        ...[from, to].map((link) => rounded(onLink(algorithm.traffic, link))),
      ];
      return element("tr", {}, element("td", { className: "text" }, nodeButton(other, this.pick)), ...cells.map((text) => element("td", {}, text)));
    }));
    const faults = faultsOf(algorithm).filter((fault) => marked && fault.nodes?.includes(node) && fault.start < fault.stop);
    const shown = [...this.neighbours.values()].flatMap(Object.values).length;
    byId("about").textContent = [
      death && `It is ${death} at this moment.`,
      death === "dead" ? "" : `Its ${data.errorNoun} ${death ? "while it lived" : "at this moment"} is ${errorOf(node).replace("–", "unknown")}.`,
      ...faults.slice(0, 6).map(({ name, start, stop }) => `Fault ${name} acts on it in iterations ${counted(start)} to ${counted(stop - 1)}.`),
      faults.length > 6 ? `So do ${counted(faults.length - 6)} more.` : "",
      shown < data.linkCounts[node] ? `Only ${shown} of its ${counted(data.linkCounts[node])} links are on this page.` : "",
    ].join(" ");
  }
}

// By neighbour: the link `from` it and the link `to` it, as far as they exist.
function neighboursOf(node) {
  const neighbours = new Map();
  senders.forEach((sender, link) => {
    const [other, way] = sender === node ? [receivers[link], "to"] : [sender, "from"];
    if (sender === node || receivers[link] === node) neighbours.set(other, { ...neighbours.get(other), [way]: link });
  });
  return new Map([...neighbours].sort(([one], [other]) => one - other));
}
