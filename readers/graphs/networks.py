"""The edges, labels and positions of a networkx graph."""

import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import check_size
from graphlms.readers.graphs.edges import Edges, ask_for_weights
from graphlms.readers.graphs.network_formats import PARSERS, UNDECLARED
from graphlms.readers.graphs.nodes import Nodes, best_labels
from graphlms.readers.graphs.positions import AXES
from graphlms.readers.labels import as_label, counted, keyword, listed, plain_ids
from graphlms.readers.settings import EdgeSettings
from graphlms.readers.text import reading


def read_network(
    path: Path, text: str, form: str, settings: EdgeSettings, wanted: Collection[str]
) -> Edges:
    with reading(path, form), warnings.catch_warnings(action="ignore"):
        network = PARSERS[form](text)
    return network_edges(network, str(path), settings, wanted, form)


def network_edges(
    network: nx.Graph, name: str, settings: EdgeSettings, wanted: Collection[str], form: str = ""
) -> Edges:
    """`form` is the format of the file, if the graph comes from one."""
    check_size(name, len(network), network.number_of_edges() / 2)
    usual = network.graph.get("node_default", {})
    records = [usual | record for _, record in network.nodes(data=True)]
    keys = dict.fromkeys(key for record in records for key in record)
    nodes = Nodes(name=name, count=len(network))
    nodes.attributes = {
        str(key): [None if r.get(key) is None else as_label(r[key]) for r in records]
        for key in keys
    }
    nodes.labels = _labels(nodes, plain_ids(map(as_label, network)), settings, wanted, form)
    _locate(nodes, records)
    index = {node: place for place, node in enumerate(network)}
    ends = np.array([(index[u], index[v]) for u, v in network.edges()], np.int64).reshape(-1, 2)
    declared: Any = "directed" if network.is_directed() else "undirected"
    return Edges(
        nodes=nodes,
        sources=ends[:, 0],
        targets=ends[:, 1],
        weights=_weights(network, nodes, settings, ask=bool(form)),
        unnamed="weight",
        title=settings.distance if isinstance(settings.distance, str) else "",
        form="list" if network.graph.get(UNDECLARED) else declared,
    )


def _labels(
    nodes: Nodes, ids: list[str], settings: EdgeSettings, wanted: Collection[str], form: str
) -> list[str]:
    known: dict[str, Any] = {"id": ids} | nodes.attributes
    if settings.label is None:
        whole = {key: known[key] for key in ("label", "name") if all(known.get(key, [None]))}
        usable = {key: own for key, own in whole.items() if len(set(own)) == nodes.count}
        # In GML and Pajek, ids only number the nodes for the edges; elsewhere they are names.
        numbers = form in ("GML", "Pajek")
        if numbers and "label" in known and "label" not in usable:
            nodes.notes.append("some labels are repeated or absent, so the nodes go by their ids")
        known = usable | {"id": ids} if numbers else {"id": ids} | usable
        if (label := best_labels(known, wanted)) != next(iter(known)):
            nodes.notes.append(f"the nodes go by their {label}, which the other labels match")
    elif (label := str(settings.label or "id")) not in known:
        raise InputError(f"{nodes.name}: label = {label!r} is none of {listed(known)}")
    if lacking := [node for node, value in zip(ids, known[label], strict=True) if not value]:
        raise InputError(f"{nodes.name}: these nodes have no {label!r}: {listed(lacking)}")
    return known[label]


def _locate(nodes: Nodes, records: list[dict[Any, Any]]) -> None:
    """Positions from longitude and latitude, x and y, networkx's `pos` or GML's `graphics`."""
    flat = []
    for record in records:
        known = {keyword(key): value for key, value in record.items()}
        if isinstance(drawn := known.get("graphics"), dict):
            known = drawn | known
        if isinstance(point := known.get("pos"), tuple | list | np.ndarray) and np.size(point) == 2:
            known = dict(zip("xy", np.ravel(point), strict=True)) | known
        flat.append(known)
    for axes in AXES:
        positions = np.array([[_number(known, *axis) for axis in axes] for known in flat])
        if (placed := np.isfinite(positions).all(axis=1, keepdims=True)).any():
            nodes.positions, nodes.geographic = np.where(placed, positions, np.nan), axes is AXES[0]
            return


def _number(record: dict[Any, Any], *keys: Any) -> float:
    """The number under the first of these keys that the record has, or NaN."""
    try:
        return float(next((record[key] for key in keys if key in record), np.nan))
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _weights(network: nx.Graph, nodes: Nodes, settings: EdgeSettings, ask: bool) -> np.ndarray:
    weight, usual = settings.distance or settings.weight, network.graph.get("edge_default", {})
    records = [usual | record for *_, record in network.edges(data=True)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    named = [weight] if isinstance(weight, str) else [k for k in keys if keyword(k) == "weight"]
    lacking = sum(not named or named[0] not in record for record in records)
    if lacking and (settings.distance or (named and named[0] not in keys)):
        cause = f"{weight!r} is not an attribute of every edge; they are {listed(keys) or 'none'}"
        raise InputError(f"{nodes.name}: {cause}")
    if named and weight is not False:
        if lacking:
            nodes.notes.append(f"gave weight 1 to {counted(lacking, 'edge')} with no {named[0]!r}")
        return np.array([_number({named[0]: 1} | record, named[0]) for record in records])
    others = [key for key in keys if key not in ("id", "key") and weight is not False]
    numeric = [k for k in others if np.ptp([_number(record, k) for record in records]) > 0]
    if numeric and ask:
        raise ask_for_weights(nodes.name, numeric, settings)
    if numeric:
        nodes.notes.append(f"each edge has weight 1; weight can name one of {listed(numeric)}")
    return np.ones(len(records))
