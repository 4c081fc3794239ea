// One node: its curves, its neighbours and, if it was traced, its inside.

class NodePanel {
  constructor(pick) {
    this.pick = pick;
    const curves = byId("curves"), insides = byId("insides");
    this.charts = {
      error: errorChart(curves, errorName),
      readings: new Chart(curves, "What it reads, in the first run"),
      messages: new Chart(curves, "Its estimate's mean entry, in the first run"),
      trust: new Chart(curves, "Trust (%)", { y_range: [-4, 104] }),
      everyReading: new Chart(insides, "What it reads"),
      estimate: new Chart(insides, "Its estimate"),
      levels: new Chart(insides, "Its trust in each neighbour"),
      heard: new Chart(insides, "That entry, from each neighbour"),
      said: new Chart(insides, "That entry, as each neighbour hears it"),
    };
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
    const trusting = moments.map((_, at) => into.reduce((sum, link) => sum + algorithm.trusted[at * senders.length + link], 0) / into.length);
    charts.trust.show(moments, [
      { name: "of its neighbours in it", values: own(algorithm.trustedBy).map((share) => 100 * share) },
      { name: "of it in its neighbours", values: trusting.map((share) => 100 * share) },
    ]);
    this.showInside(algorithm.trace, node);
  }

  showInside(trace, node) {
    const at = trace?.nodes.indexOf(node) ?? -1, { charts } = this, entry = byId("entry");
    [byId("traced").hidden, byId("untraced").hidden] = [at < 0, at >= 0];
    if (at < 0) return;
    byId("thinned").hidden = !trace.isThinned;
    const entries = Object.keys(trace.onLinks).filter((name) => name.startsWith("message_"));
    const chosen = entries.includes(entry.value) ? entry.value : entries.find((name) => !name.includes("_signals_")) ?? entries[0];
    entry.replaceChildren(...entries.map((name) => new Option(name.slice("message_".length), name, false, name === chosen)));

    const atNode = (isWanted) => Object.entries(trace.atNodes).filter(([name]) => isWanted(name))
      .map(([name, table]) => ({ name, values: column(table, at, trace.nodes.length) }));
    const others = [...this.neighbours.keys()];
    const lookOf = (other) => ({ name: labels[other], color: data.colors[others.indexOf(other) % data.colors.length] });
    // `end` is 0 for the links out of the node, and 1 for those into it.
    const onLinks = (name, end) => trace.ends.flatMap((ends, link) =>
      ends[end] === node && name in trace.onLinks
        ? [{ ...lookOf(ends[1 - end]), values: column(trace.onLinks[name], link, trace.ends.length) }] : []);
    const held = atNode((name) => name === chosen).map(({ values }) => ({ name: "as it holds it", values, color: "#cccccc", width: 5 }));
    charts.everyReading.show(trace.iterations, [...atNode((name) => name === "output"), ...atNode((name) => name === "input")]);
    charts.estimate.show(trace.iterations, atNode((name) => name.startsWith("estimate_")));
    charts.levels.show(trace.iterations, onLinks("trust", 1));
    charts.heard.show(trace.iterations, onLinks(chosen, 1));
    charts.said.show(trace.iterations, [...held, ...onLinks(chosen, 0)]);
  }

  move({ algorithm, moment, node, marked }) {
    for (const chart of Object.values(this.charts)) chart.now.location = algorithm.moments[moment];
    const onLink = (table, link) => table[moment * senders.length + link];
    byId("neighbours").replaceChildren(...[...this.neighbours].map(([other, { from, to }]) => {
      const cells = [
        errorText(algorithm.error[moment * labels.length + other]),
        ...[from, to].map((link) => percent(onLink(algorithm.trusted, link))),
        ...[from, to].map((link) => rounded(onLink(algorithm.traffic, link))),
      ];
      return element("tr", {}, element("td", { className: "text" }, nodeButton(other, this.pick)), ...cells.map((text) => element("td", {}, text)));
    }));
    const faults = faultsOf(algorithm).filter((fault) => marked && fault.nodes?.includes(node)).slice(0, 6);
    const shown = [...this.neighbours.values()].flatMap(Object.values).length;
    byId("about").textContent = [
      `Its ${data.errorNoun} at this moment is ${errorText(algorithm.error[moment * labels.length + node]).replace("–", "unknown")}.`,
      ...faults.map(({ name, start, stop }) => `Fault ${name} acts on it in iterations ${counted(start)} to ${counted(stop - 1)}.`),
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
