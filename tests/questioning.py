"""Clean data, ways to spoil it, and a user who pastes the advice that is printed."""

import io
import re
import tomllib

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from graphlms import InputError
from graphlms.readers.graphs.sources import build_graph
from graphlms.readers.recordings.recording import read_recording

RANDOM = np.random.default_rng(0)
ROWS = 48
CLEAN = (60 + RANDOM.normal(0, 0.4, (ROWS, 1)).cumsum(0) + RANDOM.normal(0, 0.1, (ROWS, 3))).round(
    2
)
FRAME = pd.DataFrame(CLEAN, columns=list("abc"))
HOURS = pd.date_range("2021-02-27 01:00", periods=ROWS, freq="h")
DAYS = pd.date_range("1880-01-10", periods=ROWS)
POINTS = RANDOM.random((12, 2))
DISTANCES = cdist(POINTS, POINTS)
PLACES = "station,lat,lon\na,48.1,2.1\nb,48.3,2.2\nc,48.6,2.5\n"


def beside(header=True, **columns):
    return FRAME[[]].assign(**columns).join(FRAME).to_csv(index=False, header=header)


def marked(value, rows):
    frame = FRAME.copy()
    frame.loc[rows, "b"] = value
    return frame


def long(offsets=(0, 0, 0), times=HOURS, header="time,node,value", labels="abc"):
    rows = (
        f"{time + pd.Timedelta(seconds=late)},{label},{value}\n"
        for time, values in zip(times, CLEAN, strict=True)
        for label, late, value in zip(labels, offsets, values, strict=True)
    )
    return f"{header}\n{''.join(rows)}"


def local(start, step="h", zone="Europe/Paris"):
    return pd.date_range(start, periods=ROWS, freq=step, tz=zone)


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def workbook(rows, merged=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    if merged:
        book.active.merge_cells(merged)
    return saved(book.save)


def following(read, scenario, cases):
    """Paste the lines that stand under each of the cases in turn. Nothing else may be asked."""
    for case in cases:
        with pytest.raises(InputError) as refusal:
            read(scenario.settings)
        advice = re.search(
            rf"If .*{case}.*, set in \[(\w+)\].*:\n((    .*\n?)+)", str(refusal.value)
        )
        assert advice, refusal.value
        scenario = scenario.set(
            {f"{advice[1]}.{k}": v for k, v in tomllib.loads(advice[2]).items()}
        )
    return read(scenario.settings)


def recording_of(settings):
    return read_recording(settings.data.input, settings.data)


def graph_of(settings):
    labels = recording_of(settings).labels if hasattr(settings.data, "input") else ()
    return build_graph(settings.graph, 0, None, labels)


def edges_of(graph):
    links = graph.weights.todok().items()
    return {f"{graph.labels[u]}-{graph.labels[v]}": w for (u, v), w in links if u < v}
