"""What was recorded inside the network: all of it at some moments, and traced nodes throughout."""

from itertools import groupby

import numpy as np
import pandas as pd

from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import ratio
from graphlms.analysis.results.summary import fault_targets
from graphlms.analysis.results.track import Track
from graphlms.network.engine.moments import LinkMoments, NodeMoments, stride
from graphlms.network.engine.node_trace import TracedValues
from graphlms.network.graphs.graph import Graph
from graphlms.network.graphs.timetable import Timetable
from graphlms.scenarios.setup import Setup


def moment_arrays(setup: Setup, tracks: list[Track]) -> dict[str, Array]:
    """Arrays of moments × nodes or × links, in the order of `nodes.csv` and `links.csv`."""
    arrays: dict[str, Array] = {}
    exists, timetable = setup.job.topology.links_in.exists, setup.job.topology.timetable
    for _, of_one_job in groupby(tracks, lambda track: id(track.outcome)):
        alike = list(of_one_job)
        if len(alike[0].outcome.records.node_moments):
            arrays |= _moments(alike, setup.graph.nodes, exists)
    for track in tracks if timetable and timetable.moves else ():
        if timetable and (taken := arrays.get(f"{track.name}/moments/iteration")) is not None:
            x, y = _positions(timetable, np.append(0, track.seconds)[taken], setup.graph)
            arrays |= {f"{track.name}/moments/x": x, f"{track.name}/moments/y": y}
    for index, fault in enumerate(setup.job.experiment.faults if arrays else ()):
        targets = fault_targets(setup, index)
        arrays[f"faults/{index}"] = np.flatnonzero(targets[exists] if fault.on_links else targets)
    return arrays


def _positions(timetable: Timetable, seconds: Array, graph: Graph) -> tuple[Array, Array]:
    """Where moving nodes are at those times, in the units of `nodes.csv`."""
    assert timetable.paths
    x, y, *z = timetable.paths.points(np.arange(graph.nodes), timetable.within(seconds[:, None]))
    if graph.geographic:
        return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z[0], np.hypot(x, y)))
    return x, y


def _moments(tracks: list[Track], count: int, exists: Array) -> dict[str, Array]:
    records, experiment = tracks[0].outcome.records, tracks[0].experiment
    nodes, links = records.node_moments, records.link_moments
    taken = np.unique(nodes.iteration)
    # An earlier end, from which the run was extended, is no moment of the longer run.
    is_due = [stop % stride(stop, experiment) == 0 for stop in (taken + 1).tolist()]
    taken = taken[[*is_due[:-1], True]]
    node_rows, link_rows = _rows(nodes, taken, np.ones(count, bool)), _rows(links, taken, exists)

    # The early moments lie closer together than the late ones, and are joined to match those.
    firsts = np.unique(taken // stride(int(taken[-1]) + 1, experiment), True)[1]
    lasts = np.append(firsts[1:], len(taken)) - 1
    last_node_rows, last_link_rows = node_rows[lasts], link_rows[lasts]

    def summed(column: Array, rows: Array) -> Array:
        return np.array([part.sum(axis=0) for part in np.split(column[rows], firsts[1:])])

    inputs, outputs = (column[last_node_rows] for column in nodes.readings.T)
    counts = summed(nodes.count, node_rows)
    arrays: dict[str, Array] = {}
    for track in tracks:
        at = track.position
        own = {
            "iteration": taken[lasts],
            "input": inputs,
            "output": outputs,
            "error": ratio(summed(nodes.error[:, at], node_rows), counts),
            "held": nodes.held[:, at][last_node_rows],
            "dead": nodes.dead[last_node_rows],
            "trusted": links.in_use[:, at][last_link_rows],
            "received_bytes": summed(links.received[:, at], link_rows),
            "heard": links.heard[:, at][last_link_rows],
        }
        arrays |= {f"{track.name}/moments/{name}": array for name, array in own.items()}
    return arrays


def _rows(table: NodeMoments | LinkMoments, taken: Array, is_listed: Array) -> Array:
    """Its row for each moment that is taken, and each listed node or link."""
    rows = np.empty((len(taken) + 1, is_listed.sum()), np.intp)  # the last line is for the rest
    moment_of = np.full(taken[-1] + 1, -1)
    moment_of[taken] = np.arange(len(taken))
    rows[moment_of[table.iteration], (is_listed.cumsum() - 1)[table.id]] = np.arange(len(table))
    return rows[:-1]


def traced_tables(setup: Setup, tracks: list[Track]) -> dict[str, pd.DataFrame]:
    labels, links = pd.array(setup.graph.labels, dtype="str"), setup.job.topology.links_in
    at_nodes, on_links = [], []
    for track in tracks:
        if len((records := track.outcome.records).traced_nodes):
            rows, ids = _in_order(records.traced_nodes)
            at_nodes.append(_table(track, records.traced_nodes, rows, node=labels[ids]))
            rows, ids = _in_order(records.traced_links)
            ends = {"sender": labels[links.sender[ids]], "receiver": labels[links.receiver[ids]]}
            links_table = _table(track, records.traced_links, rows, **ends)
            # A rule that is told whom to trust keeps no level.
            links_table.loc[(links_table.in_use > 0) & (links_table.level == 0), "level"] = 1
            on_links.append(links_table.rename(columns={"level": "trust", "in_use": "trusted"}))
    tables = {"traced_nodes": at_nodes, "traced_links": on_links}
    return {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items() if parts}


def _in_order(table: TracedValues) -> tuple[Array, Array]:
    """Its rows by iteration and id, each once, and their ids."""
    keys = table.iteration * (table.id.max(initial=0) + 1) + table.id.astype(np.int64)
    rows = np.unique(keys, return_index=True)[1]
    return rows, table.id[rows]


def _table(track: Track, table: TracedValues, rows: Array, **places: object) -> pd.DataFrame:
    fields = [(*field.split("/"), field) for field in table.values.dtype.names or ()]
    own = {name: table.values[key][rows] for at, name, key in fields if int(at) == track.position}
    columns = {"algorithm": track.name, "iteration": table.iteration[rows]} | places | own
    return pd.DataFrame(columns, copy=False)
