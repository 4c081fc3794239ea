// Ways to a node: by its label, and from the lists of those that are worth a look.

const MOST_UNFOLDED = 8;

function showLists({ lists }, pick) {
  const items = (nodes) => element("ul", {}, ...nodes.map(([node, what]) => element("li", {}, nodeButton(node, pick), what && ` (${what})`)));
  byId("lists").replaceChildren(...lists.map(({ title, count, nodes }) => {
    const rest = nodes.slice(MOST_UNFOLDED), missing = count - nodes.length;
    return element("div", {},
      element("h3", {}, title),
      items(nodes.slice(0, MOST_UNFOLDED)),
      rest.length ? element("details", {}, element("summary", {}, `${counted(rest.length)} more`), items(rest)) : "",
      missing ? element("p", { className: "caption" }, `Not listed for lack of room: ${counted(missing)}.`) : "");
  }));
}

// The exact label wins. Failing that, letter case is ignored, and then a part of a label will do.
function matching(text) {
  const lower = text.trim().toLowerCase();
  const rules = [(label) => label === text, (label) => label.toLowerCase() === lower];
  // Where nodes are left out, a part of another label could pass for one of them.
  if (data.hasAllNodes && !/^\d+$/.test(lower)) rules.push((label) => label.toLowerCase().includes(lower));
  return rules.map((fits) => labels.flatMap((label, node) => (fits(label) ? [node] : []))).find(({ length }) => length) ?? [];
}

function offerSearch(pick) {
  const box = byId("find");
  byId("labels").append(...labels.map((label) => element("option", { value: label })));
  box.onchange = () => {
    const nodes = box.value ? matching(box.value) : null;
    if (nodes?.length === 1) pick(nodes[0]);
    byId("found").value = !nodes || nodes.length === 1 ? ""
      : nodes.length ? `${counted(nodes.length)} labels match.` : `No node ${data.hasAllNodes ? "" : "on this page "}has this label.`;
  };
}
