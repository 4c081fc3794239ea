"""The edges of a user's file or Python object: which reader takes it."""

import os
import re
import sys
from collections.abc import Collection
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import check_size
from graphlms.readers.graphs.adjacency import read_graph_table
from graphlms.readers.graphs.edge_lists import read_edge_list
from graphlms.readers.graphs.edges import EDGE_WITH_DICT, Edges, matrix_edges
from graphlms.readers.graphs.nodes import Nodes
from graphlms.readers.labels import keyword
from graphlms.readers.settings import EdgeSettings
from graphlms.readers.tables import arrays
from graphlms.readers.tables.files import check_idle, from_frame, is_delimited, read_table
from graphlms.readers.text import read_text, reading

# Text formats are known by how they begin, for they are saved under any suffix.
_OPENINGS = {
    "Matrix Market": r"\s*%+MatrixMarket",
    "GraphML": r"(?s)\s*(<[?!].*)?<graphml",
    "GEXF": r"(?s)\s*(<[?!].*)?<gexf",
    "GML": r"(\s*(#|Creator|Version).*\n)*\s*graph\s*\[",
    "Pajek": r"(?i)(%.*\n|\n)*\s*\*(vertices|network)",
    "node-link JSON": r'\s*\{\s*"',
    "a networkx edge list": rf"(#.*\n|\n)*{EDGE_WITH_DICT}",
    "a multiline adjacency list": r"(#.*\n|\n)*(\S+ 0\n)*\S+ [0-9]+\n\S+ \{.*\}",
}
_SUFFIXES = {".mtx": "Matrix Market", ".graphml": "GraphML", ".gexf": "GEXF", ".gml": "GML"}
_TABLE_KEYS = ("header", "sheet", "separator", "skip", "ignore")


def read_edges(source: Any, settings: EdgeSettings, wanted: Collection[str] = ()) -> Edges:
    """Where the source has several kinds of labels, it takes those that match `wanted`."""
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), settings, wanted)
    if isinstance(source, pd.DataFrame):
        return read_graph_table(from_frame(source, "the DataFrame", settings), settings)
    if (networkx := sys.modules.get("networkx")) and isinstance(source, networkx.Graph):
        from graphlms.readers.graphs.networks import network_edges

        return network_edges(source, "the networkx graph", settings, wanted)
    if hasattr(source, "W"):
        edges = matrix_edges(source.W, "the PyGSP graph")
        _set_positions(edges.nodes, getattr(source, "coords", None))
        return replace(edges, unnamed=None)
    if not hasattr(source, "shape") and not isinstance(source, list | tuple):
        kinds = "a networkx or PyGSP graph, a matrix or a DataFrame"
        raise InputError(f"a graph cannot be made from a {type(source).__name__}; give {kinds}")
    array = source if hasattr(source, "shape") else arrays.as_floats(source, "the matrix")
    return _from_arrays({"array": array}, "the matrix", settings)


def _read_file(path: Path, settings: EdgeSettings, wanted: Collection[str]) -> Edges:
    suffix = path.suffix.lower()
    if suffix in arrays.ARRAY_FILES:
        check_idle(path, settings, *_TABLE_KEYS)
        return _from_arrays(arrays.read_arrays(path), str(path), settings)
    text = read_text(path) if is_delimited(path) or suffix == ".json" else ""
    forms = [form for form, opening in _OPENINGS.items() if re.match(opening, text[:4096])]
    if (form := forms[0] if forms else _SUFFIXES.get(suffix)) is None:
        if suffix in (".graph", ".metis") and _is_metis(text):
            advice = "put each node's number before its line, and save that as .adjlist"
            raise InputError(f"{path}: METIS files are not read; without the first line, {advice}")
        # KONECT numbers each side of a bipartite graph from 1, and says so in its first line.
        sides = bool(re.match(r"%\s*bip\b", text))
        if ".adjlist" in map(str.lower, path.suffixes) and settings.layout is None:
            settings = replace(settings, layout="adjacency-list")
        return read_graph_table(read_table(path, settings), settings, sides)
    check_idle(path, settings, *_TABLE_KEYS, "key", "layout", *["ends"] * (settings.ends != (1, 2)))
    if form == "Matrix Market":
        return _from_matrix_market(path, text)
    from graphlms.readers.graphs.networks import read_network

    return read_network(path, text, form, settings, wanted)


def _is_metis(text: str) -> bool:
    """The counts of nodes and edges, and then a line for each node."""
    first, *lines = [line for line in text.rstrip().split("\n") if not line.startswith("%")] or [""]
    return len(first.split()) > 1 and first.split()[0] == str(len(lines))


def _from_matrix_market(path: Path, text: str) -> Edges:
    """SciPy reads a number up to the first character that it does not expect, and no more."""
    if not (start := re.match(r"\s*%+(MatrixMarket.*)\n(?:[ \t]*(?:%.*)?\n)*(.*)", text)):
        raise InputError(f"{path}: a Matrix Market file begins with a %%MatrixMarket line")
    banner = start[1].lower()
    count = 2 * ("coordinate" in banner) + ("pattern" not in banner) + ("complex" in banner)
    if len(start[2].split()) != 2 + ("coordinate" in banner):
        line = text.count("\n", 0, start.end()) + 1
        cause = f"{start[2][:60]!r} is not the size line (rows, columns, entries)"
        raise InputError(f"{path}, line {line}: {cause}, which Matrix Market needs")
    entries = re.sub("(?<=[0-9.])[dD](?=[-+0-9])", "e", text[start.end() :])
    number = r"[ \t]*[-+]?(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:e[-+]?[0-9]++)?+|inf|nan)(?!\S)"
    if odd := re.search(rf"(?i)\n(?!(?:(?:{number}){{{count}}})?[ \t]*(?:\n|\Z))(.*)", entries):
        line = text.count("\n", 0, start.end() + odd.end()) + 1
        cause = f"{odd[1][:60]!r} is not {count} numbers without a comma, as in Matrix Market"
        raise InputError(f"{path}, line {line}: {cause}")
    data = f"%%{re.sub('(?i)integer', 'real', start[1])}\n{start[2]}{entries.rstrip()}\n"
    with reading(path, "Matrix Market"):
        rows, columns, size, *_ = scipy.io.mminfo(StringIO(data))
        check_size(str(path), max(rows, columns), size / 2)
        return matrix_edges(scipy.io.mmread(StringIO(data)), str(path))


def _from_arrays(found: arrays.Arrays, name: str, settings: EdgeSettings) -> Edges:
    if (index := _edge_index(found, name, settings)) is not None:
        return index
    if settings.layout == "edges" or settings.ends:
        table = arrays.as_table(found, name, replace(settings, header=False))
        return read_edge_list(table, settings)
    key = arrays.choose(found, settings.key, lambda n: len(n) == 2 and n[0] == n[1] > 1, name)
    edges = matrix_edges(found[key], name)
    if len(found) > 1:
        nodes = edges.nodes
        label = settings.label if settings.label is False or settings.label in found else None
        nodes.labels = arrays.labels_beside(found, key, nodes.count, name, label)
        if nodes.labels and len(set(nodes.labels) - {""}) < nodes.count:
            nodes.attributes, nodes.labels = {"label": nodes.labels}, None
            nodes.notes.append("some labels are repeated or absent, so none is used")
        names = ("coords", "coordinates", "pos", "xy")
        _set_positions(nodes, arrays.beside(found, key, names, nodes.count))
        nodes.notes.append(f"read the matrix {key!r}")
    return edges


def _edge_index(found: arrays.Arrays, name: str, settings: EdgeSettings) -> Edges | None:
    """The edges of a 2 × E array of whole numbers, with the weights that are saved beside it."""
    is_named = settings.layout == "edge-index"
    keys = [
        key
        for key, array in found.items()
        if settings.key in (None, key) and array.ndim == 2 and not sparse.issparse(array)
        if array.shape[0] == 2 and array.dtype.kind in "iuf" and not (array % 1).any()
        if is_named or array.shape[1] > 3 or keyword(key) == "edgeindex"
    ]
    has_square = any(
        array.ndim == 2 and array.shape[0] == array.shape[1] > 2 for array in found.values()
    )
    if len(keys) != 1 or (
        has_square and not (is_named or settings.key or keyword(keys[0]) == "edgeindex")
    ):
        if is_named:
            raise InputError(f"{name}: it has no one array of 2 × E whole numbers; `key` names it")
        return None
    index = found[keys[0]].astype(np.int64)
    cells = pd.DataFrame(index.T, columns=["source", "target"])
    for key, array in found.items():
        if keyword(key).startswith(("edge", "weight")) and array.size == len(cells):
            cells[key] = array.ravel()
    table = from_frame(cells, name, settings)
    table.notes.append(f"read each column of {keys[0]!r} as an edge")
    return read_edge_list(table, settings)


def _set_positions(nodes: Nodes, points: Any) -> None:
    if np.shape(points) == (nodes.count, 2):
        nodes.positions = arrays.as_floats(points, nodes.name)
