"""The resolved scenario as TOML, which runs again as it is."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from graphlms.network.graphs.graph import Graph
from graphlms.network.runtime.machines import installation
from graphlms.network.runtime.settings import Runtime
from graphlms.readers.labels import shield
from graphlms.readers.recordings.recording import RecordingFiles, read_recordings
from graphlms.readers.sample_settings import SampleSettings
from graphlms.readers.samples import stored_samples
from graphlms.readers.settings import TableSettings
from graphlms.scenarios.plugin_files import store_plugins
from graphlms.scenarios.schema.rules import located
from graphlms.scenarios.schema.scenario import Scenario, Tables
from graphlms.scenarios.schema.sweep import OBJECT_WEIGHT_KEYS
from graphlms.scenarios.setup import Setup, load_data


def scenario_files(setup: Setup, sweep_of: Scenario | None = None) -> dict[str, bytes]:
    """`scenario.toml`, its plug-ins, and a file for each input that was a Python object.

    `setup` is a sweep's first cell. A sweep's defaults are left open, since they may depend on the
    swept keys.
    """
    tables = _sweep_tables(sweep_of) if sweep_of else _plain(setup.settings)
    if search := tables.get("search"):
        folder = setup.scenario.folder
        tables["search"] = _with_texts(search, lambda text: _files_named(text, folder)[0])
    files = store_plugins(tables, setup.scenario.texts)
    if "graph" in setup.scenario.objects:
        files |= _store_graph(setup, tables)
    if setup.scenario.objects.keys() & {"input", "output"}:
        files |= _store_recordings(setup, tables)
    if "samples" in setup.scenario.objects:
        assert isinstance(setup.settings.data, SampleSettings)
        name, content = stored_samples(setup.settings.data, setup.scenario.objects)
        tables["data"]["samples"], files[name] = name, content
        if isinstance(setup.settings.data.target, Path):  # its labels are stored with the samples
            tables["data"]["target"] = "target"
    return {"scenario.toml": tomli_w.dumps(tables).encode()} | files


def as_toml(settings: Any) -> str:
    return tomli_w.dumps(_plain(settings))


def fingerprint(setup: Setup) -> str:
    """Changes with anything that changes a result: settings, files' contents, plug-ins."""
    job = setup.job
    digest = hashlib.sha256(as_toml(replace(setup.settings, runtime=Runtime())).encode())
    plugins = job.experiment.plugins
    digest.update(repr([plugins.sources, plugins.files, installation()]).encode())
    for part in (job.topology.nodes, job.topology.links_in, job.topology.timetable, job.problem):
        for piece in contents(part):
            digest.update(piece)
    return digest.hexdigest()


def search_fingerprint(setup: Setup) -> str:
    """The fingerprint, with the contents of the files that only some trials will read."""
    digest, folder = hashlib.sha256(fingerprint(setup).encode()), setup.scenario.folder
    for text in _texts(_plain(setup.settings.search)):
        for path in _files_named(text, folder)[1]:
            with open(path, "rb") as file:
                digest.update(os.fsencode(path) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _files_named(text: str, folder: Path) -> tuple[str, list[str]]:
    """The text made absolute, and its files, if it is a path, a pattern or `file.py:Class`. A
    search's values need not make a valid scenario one by one, so none can be asked."""
    file, colon, name = text.rpartition(":")
    for path, ending in ((text, ""), (file, colon + name)):
        # A bare word is a choice such as `ring`, whatever files there are.
        if path.isprintable() and ("." in path or "/" in path or "*" in path):
            place = str(located(path, folder))
            fitting = glob.glob("*".join(map(glob.escape, place.split("*"))))
            if files := sorted(f for f in fitting if os.path.isfile(f) and os.access(f, os.R_OK)):
                return place + ending, files
    return text, []


def contents(value: Any) -> Iterator[bytes]:
    if is_dataclass(value):
        for key in fields(value):
            yield from contents(getattr(value, key.name))
    elif isinstance(value, tuple):
        for entry in value:
            yield from contents(entry)
    elif isinstance(value, np.ndarray):
        yield repr(value.tolist()).encode() if value.dtype == object else value.tobytes("A")
    else:
        yield repr(value).encode()


def edge_list(graph: Graph, directed: bool = False) -> str:
    """`source,target,weight`, with a row of its own for each isolated node."""
    import pandas as pd

    labels = np.array([shield(label) for label in graph.labels], object)
    links = graph.weights.tocoo()
    once = graph.exists if directed else links.row < links.col
    sources, targets = (links.col, links.row) if directed else (links.row, links.col)
    edges = {
        "source": labels[sources[once]],
        "target": labels[targets[once]],
        "weight": links.data[once],
    }
    isolated = {"source": labels[np.diff(graph.weights.indptr) == 0]}
    return pd.concat([pd.DataFrame(edges), pd.DataFrame(isolated)]).to_csv(index=False)


def _sweep_tables(scenario: Scenario) -> Tables:
    tables, sweep = _plain(scenario.settings), scenario.settings.sweep
    # A fault works some defaults out from its other keys, so it keeps only those it was given.
    for table, given in zip(tables.get("fault", []), scenario.tables.get("fault", []), strict=True):
        for key in table.keys() - given.keys():
            del table[key]
    first = {"sweep": None} | {key: values[0] for key, values in sweep.items()}
    for key, values in sweep.items():
        tables["sweep"][key] = [
            _with_texts(value, partial(_anchored, scenario.set(first | {key: value})))
            for value in _plain(values)
        ]
    return tables


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(entry, change) for key, entry in value.items()}
    if isinstance(value, list):
        return [_with_texts(entry, change) for entry in value]
    return change(value) if isinstance(value, str) else value


def _anchored(cell: Scenario, value: str) -> str:
    """The text made absolute, if the cell took it for a path or a plug-in."""
    if value in (resolved := set(_texts(_plain(cell.settings)))):
        return value
    file, _, name = value.rpartition(":")
    readings = (str(located(value, cell.folder)), f"{located(file, cell.folder)}:{name}")
    return next((reading for reading in readings if reading in resolved), value)


def _store_graph(setup: Setup, tables: Tables) -> dict[str, bytes]:
    """Files of the graph's edges, positions and the attributes in use. Changes `tables`."""
    graph, named = setup.graph, set(_texts(tables))
    attributes = {name: values for name, values in graph.attributes.items() if name in named}
    label = "node" + "_" * max((len(name) for name in attributes if "node" in name), default=0)
    keys = {"file": "graph.csv", "shift": tables["graph"]["shift"]}
    graphs, files = {"graph.csv": graph}, {}
    if graph.positions is not None:
        axes = ("longitude", "latitude") if graph.geographic else ("x", "y")
        columns = dict(zip(axes, graph.positions.T, strict=True))
        files["graph-positions.csv"] = _node_table(graph, label, columns)
        keys |= {"coordinates": "graph-positions.csv", "label": label}
    if attributes:
        texts = {name: [v and shield(v) for v in values] for name, values in attributes.items()}
        files["graph-attributes.csv"] = _node_table(graph, label, texts)
        keys |= {"node_list": "graph-attributes.csv", "label": label}
    for key in [key for key in tables.get("sweep", {}) if key in OBJECT_WEIGHT_KEYS]:
        # Each way of reading the weights becomes a file, in the same place among the keys.
        names = [f"graph-{at}.csv" for at in range(len(tables["sweep"][key]))]
        for name, value in zip(names, tables["sweep"][key], strict=True):
            graphs[name] = load_data(setup.scenario.set({key: value})).graph
        tables["sweep"] = dict(
            ("graph.file", names) if swept == key else (swept, values)
            for swept, values in tables["sweep"].items()
        )
    directed = any(stored.is_directed for stored in graphs.values())
    tables["graph"] = keys | ({"directed": True} if directed else {})
    return files | {name: edge_list(stored, directed).encode() for name, stored in graphs.items()}


def _node_table(graph: Graph, label: str, columns: Mapping[str, Any]) -> bytes:
    import pandas as pd

    labels = {label: [shield(name) for name in graph.labels]}
    return pd.DataFrame({**labels, **columns}).to_csv(index=False).encode()


def _store_recordings(setup: Setup, tables: Tables) -> dict[str, bytes]:
    """Files of the recordings: whole, since another cell may take more rows, and with the columns
    in their own order, which a learnt or unlabelled graph follows. Changes `tables`."""
    import pandas as pd

    data, objects = setup.settings.data, setup.scenario.objects
    assert isinstance(data, RecordingFiles)
    recordings = read_recordings(data, objects)
    # They are stored as they were understood, so the keys for reading them no longer apply.
    for reading in fields(TableSettings):
        tables["data"].pop(reading.name, None)
    tables["data"] |= {"layout": "wide", "time": False}
    files = {}
    for key, recording in recordings.items():
        frame = pd.DataFrame(recording.values, columns=list(recording.labels or setup.graph.labels))
        # A sweep leaves its seasons to be found again, and the times have a say in that.
        if "sweep" in tables and len(recordings) == 1 and recording.times is not None:
            frame.insert(0, "time" + "_" * max(map(len, frame)), recording.times)
            tables["data"] |= {"time": frame.columns[0], "gaps": False}
        tables["data"][key] = f"{key}.parquet"
        files[f"{key}.parquet"] = frame.to_parquet(index=False)
    return files


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _texts(entry)


def _plain(value: Any) -> Any:
    """What TOML can hold. A key is left out if it is unset, or empty as it is by default."""
    if is_dataclass(value):
        entries = {key: _plain(getattr(value, key.name)) for key in fields(value)}
        return {
            key.name: entry
            for key, entry in entries.items()
            if entry is not None and (entry not in ({}, [], "") or _is_filled_by_default(key))
        }
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items() if entry is not None}
    if isinstance(value, tuple | list):
        return [_plain(entry) for entry in value]
    return str(value) if isinstance(value, Path) else value


def _is_filled_by_default(key: Field[Any]) -> bool:
    return bool(key.default if key.default_factory is MISSING else key.default_factory())
