// The controls. `show` draws what the algorithm and the node decide, and `move` what the moment does.

const FRAME_MS = 200;
const slider = byId("moment");
let chosen = data.traced[0] ?? data.algorithms[0].lists.flatMap(({ nodes }) => nodes)[0]?.[0] ?? 0;
let playing = null;

Bokeh.set_log_level("warn");
byId("algorithm").append(...data.algorithms.map(({ name }) => new Option(name)));
byId("measure").append(...MEASURES.map(({ name }) => new Option(name)));
byId("varying").hidden = !data.linksVary;
byId("note").textContent = data.note;
byId("marked").parentElement.hidden = !data.faults.length;
slider.value = slider.max = data.algorithms[0].moments.length - 1;

const network = new Network(byId("network"), pick);
const overview = new Overview(byId("overview"));
const panel = new NodePanel(pick);
offerSearch(pick);

function state() {
  return {
    algorithm: data.algorithms[byId("algorithm").selectedIndex],
    measure: MEASURES[byId("measure").selectedIndex],
    moment: slider.valueAsNumber,
    marked: byId("marked").checked,
    node: chosen,
  };
}

function pick(node) {
  chosen = node;
  panel.show(state());
  move();
  network.reveal(node);
}

function show() {
  showLists(state().algorithm, pick);
  slider.max = state().algorithm.moments.length - 1;
  runAxis.fit(0, 1.03 * (state().algorithm.moments.at(-1) + 1));
  overview.show(state());
  panel.show(state());
  move();
}

function move() {
  const { start, stop } = stretchOf(state());
  const { algorithm: { seconds }, moment } = state();
  const time = seconds ? `\n${seconds[moment - 1] ?? "0 s"} to ${seconds[moment]}` : "";
  byId("iterations").value = `Iterations ${counted(start)} to ${counted(stop - 1)}${time}`;
  for (const view of [network, overview, panel]) view.move(state());
}

function play() {
  const step = () => {
    slider.value = (slider.valueAsNumber + 1) % state().algorithm.moments.length;
    move();
    if (slider.value === slider.max) play();
  };
  playing = playing ? clearInterval(playing) : setInterval(step, FRAME_MS);
  byId("play").textContent = playing ? "Pause" : "Play";
}

byId("algorithm").onchange = byId("entry").onchange = show;
byId("measure").onchange = byId("marked").onchange = slider.oninput = move;
byId("play").onclick = play;
show();
