"""The formats that networkx parses, each prepared so that it reads all that the file holds."""

import json
import re
from collections.abc import Callable
from io import StringIO
from xml.etree import ElementTree

import networkx as nx
import numpy as np

from graphlms.network.graphs.graph import check_size, numbered
from graphlms.readers.graphs.edges import EDGE_WITH_DICT

UNDECLARED = "\0undeclared"
"""Marks a graph whose file does not say whether its edges have directions."""


def _graphml(text: str) -> nx.Graph:
    root = ElementTree.fromstring(text.lstrip())
    if len(graphs := root.findall("{*}graph")) != 1:
        raise ValueError(f"it holds {len(graphs)} graphs, not one")
    # networkx passes over nested graphs, merges edges with one id, and knows only two defaults.
    nodes, edges = (graphs[0].findall(f".//{{*}}{tag}") for tag in ("node", "edge"))
    graphs[0][:] = [*nodes, *edges, *graphs[0].findall(".//{*}hyperedge")]
    for element in (*nodes, *edges):
        element[:] = element.findall("{*}data")
        element.attrib.pop("id" if element.tag.endswith("edge") else "yfiles.foldertype", None)
    for element in (element for element in root.iter() if "}" not in element.tag):
        element.tag = f"{{{nx.GraphMLReader.NS_GRAPHML}}}{element.tag}"
    network = nx.parse_graphml(ElementTree.tostring(root), force_multigraph=True)
    for key in root.findall("{*}key"):
        if key.get("for", "all") == "all" and (default := key.findtext("{*}default")):
            for kind in ("node_default", "edge_default"):
                network.graph[kind][key.get("attr.name")] = default
    return network


def _gml(text: str) -> nx.Graph:
    # Published files repeat edges and labels without declaring it, which networkx would refuse.
    text = re.sub(r"(?m)^[^#\n\"]*?\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    # Without a point, it would read 3e-07 as 3, followed by a key `e`. And it ends a
    # string with its line.
    pointless = r'("[^"]*"|#.*)|(?<![\w.])([0-9]+)(?=[eE][-+]?[0-9])'
    text = re.sub(pointless, lambda found: (found[1] or f"{found[2]}.0").replace("\n", " "), text)
    return nx.parse_gml(text, label=None)


def _pajek(text: str) -> nx.Graph:
    """Parse by section and node number, as networkx reads one section and merges equal names."""
    parts = re.split(r"(?m)^[ \t]*\*(\w+)(.*)", re.sub(r"(?m)^[ \t]*%.*", "", text))
    network, count = nx.MultiDiGraph(), 0
    for kind, size, body in zip(map(str.lower, parts[1::3]), parts[2::3], parts[3::3], strict=True):
        lines = [line for line in body.split("\n") if line.strip()]
        if kind == "vertices":
            check_size("*Vertices", count := int(size.split()[0]))
            network.add_nodes_from(numbered(count, 1))
            for node, *rest in (re.findall(r'"[^"]*"|\S+', line) for line in lines):
                cells = (cell.strip('"') for cell in rest)
                network.add_node(node, **dict(zip(("label", "x", "y"), cells, strict=False)))
            continue
        if kind in ("edges", "arcs"):
            part = nx.parse_pajek(["*vertices 0", f"*{kind}", *lines])
            weighted = sum("weight" in record for *_, record in part.edges(data=True))
            if weighted < sum(bool(re.match(r"\s*\S+\s+\S+\s+[-+.0-9]", line)) for line in lines):
                raise ValueError(f"a weight under *{kind} is not a number")
        elif kind in ("edgeslist", "arcslist"):
            part = nx.parse_adjlist(lines, create_using=nx.DiGraph if "arcs" in kind else nx.Graph)
        elif kind == "matrix":
            matrix = np.loadtxt(lines, ndmin=2)
            part = nx.from_numpy_array(matrix, create_using=nx.DiGraph, nodelist=numbered(count, 1))
        elif kind == "network" and not count:
            continue
        else:
            raise ValueError(f"*{kind} is not read; keep one network, with its edges or arcs")
        network.add_edges_from(part.to_directed().edges(data=True))
    if len(network) > count:
        raise ValueError(f"the edges name more nodes than the {count:,} of *Vertices")
    return network


def _node_link(text: str) -> nx.Graph:
    data = json.loads(text)
    name = "links" if "links" in data else "edges"
    if not all(isinstance(data.get(key), list) for key in ("nodes", name)):
        raise ValueError('it needs the lists "nodes" and "links" or "edges"')
    # As a multigraph without keys, so that no repeated edge takes the place of another.
    network = nx.node_link_graph(data | {"multigraph": True}, directed=True, edges=name, key="\0")
    network.graph[UNDECLARED] = "directed" not in data
    if len(network) != len(data["nodes"]):
        raise ValueError("the nodes' ids repeat, or are not those that the edges name")
    return network


def _bare(text: str) -> str:
    """NumPy 2 prints its scalars as calls, which are no literals."""
    return re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)


def _multiline(text: str) -> nx.Graph:
    lines = iter(filter(str.strip, _bare(text).split("\n")))
    network = nx.parse_multiline_adjlist(lines, create_using=nx.MultiDiGraph)
    network.graph[UNDECLARED] = True
    return network


def _edges_with_dicts(text: str) -> nx.Graph:
    lines = [line for line in text.split("\n") if not re.match(r"\s*(#\s|$)", line)]
    found = {line: re.fullmatch(EDGE_WITH_DICT, line.rstrip()) for line in lines}
    if odd := [line for line in lines if not found[line]]:
        raise ValueError(f"{odd[0][:60]!r} is not two labels and a dictionary")
    lines = [_bare("\0".join(parts.groups())) for line in lines if (parts := found[line])]
    network = nx.parse_edgelist(lines, None, "\0", create_using=nx.MultiDiGraph)
    network.graph[UNDECLARED] = True
    return network


PARSERS: dict[str, Callable[[str], nx.Graph]] = {
    "GraphML": _graphml,
    "GML": _gml,
    "GEXF": lambda text: nx.read_gexf(StringIO(text.lstrip())),
    "Pajek": _pajek,
    "node-link JSON": _node_link,
    "a networkx edge list": _edges_with_dicts,
    "a multiline adjacency list": _multiline,
}
