// The recorded numbers, and small helpers. Users' text only ever goes into text nodes.
"use strict";

const ARRAYS = { f4: Float32Array, u2: Uint16Array, u1: Uint8Array };
const byId = (id) => document.getElementById(id);

function unpacked(key, value) {
  if (!value?.packed) return value;
  const text = atob(value.bytes), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const numbers = new ARRAYS[value.packed](bytes.buffer);
  if (!value.step) return numbers;
  return new Float32Array(numbers).map((steps) => (steps === value.blank ? NaN : steps * value.step));
}

const data = JSON.parse(byId("data").textContent, unpacked);
const { labels } = data;
const [senders, receivers] = [0, 1].map((end) => row(data.ends, end, data.ends.length / 2));

function row(table, at, width) {
  return table.slice(at * width, (at + 1) * width);
}

// Where the nodes are at a moment. Those that move have a row of x and one of y for each.
function placesAt({ algorithm: { points }, moment }) {
  const [xs, ys] = [0, 1].map((axis) => row(points || data.points, (points ? 2 * moment : 0) + axis, labels.length));
  return { xs, ys };
}

// What to say of a node's death at a moment; nothing if it lives in all runs.
function deathOf({ algorithm: { dead }, moment }, node) {
  const share = dead[moment * labels.length + node];
  return share === 1 ? "dead" : share ? `dead in ${percent(share)} of the runs` : "";
}

const withDeath = (text, death) => (death === "dead" ? death : death ? `${text}, ${death}` : text);

function column(table, at, width) {
  return Array.from({ length: table.length / width }, (_, line) => table[line * width + at]);
}

// The least and the greatest finite value.
function extent(tables) {
  let low = Infinity, high = -Infinity;
  for (const table of tables) {
    for (const value of table) {
      if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  return low <= high ? [low, high] : [NaN, NaN];
}

const known = (format) => (value) => (Number.isFinite(value) ? format(value) : "–");
const counted = known((value) => value.toLocaleString("en"));
const rounded = known((value) => String(Number(value.toPrecision(3))));
const exact = known((value) => String(Number(value.toPrecision(6))));
const percent = known((share) => `${Math.round(100 * share)}%`);

// Errors are held in dB, but those of a recording are shown in its own units.
const errorName = data.errorName;
const shownError = (db) => (data.errorScale === "log" ? 10 ** (db / 10) : db);
const errorText = known((db) => (data.errorScale !== "dB" ? rounded(shownError(db)) : `${db.toFixed(1)} dB`));

// The iterations that a moment stands for: from `start` to before `stop`.
function stretchOf({ algorithm: { moments }, moment }) {
  return { start: moment ? moments[moment - 1] + 1 : 0, stop: moments[moment] + 1 };
}

// With the periods that they have in that algorithm's iterations.
function faultsOf({ periods }) {
  return data.faults.map((fault, at) => ({ ...fault, start: periods[at][0], stop: periods[at][1] }));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function nodeButton(node, pick) {
  return element("button", { className: "node", onclick: () => pick(node) }, labels[node]);
}
