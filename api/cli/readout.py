"""What `graphlms check` shows of the files it read, so that a misreading meets the eye."""

import numpy as np

from graphlms.cli.terminal import console, print_table
from graphlms.network.graphs.graph import Graph, numbered
from graphlms.readers.recordings.recording import Recording, RecordingFiles, read_recording
from graphlms.scenarios.setup import Setup

ROWS, COLUMNS = 3, 6


def print_readout(setup: Setup) -> None:
    for line in (*setup.graph.notes, *_weight_lines(setup.graph)):
        console().print(line)
    for line in setup.notes[len(setup.graph.notes) :]:
        console().print(line)
    settings = setup.scenario.settings.data
    if not isinstance(settings, RecordingFiles):
        return
    for key in ("input", "output"):
        if path := getattr(settings, key):
            _print_recording(key, read_recording(setup.scenario.objects.get(key, path), settings))


def _weight_lines(graph: Graph) -> list[str]:
    links = graph.weights.T.tocsr(copy=True).tocoo()
    links.eliminate_zeros()
    if not links.nnz:
        return []
    if links.data.min() == links.data.max():
        return [f"Every edge has weight {links.data[0]:.6g}."]
    weakest, strongest = (
        f"{links.data[at]:.6g} ({graph.labels[links.row[at]]!r} to {graph.labels[links.col[at]]!r})"
        for at in (links.data.argmin(), links.data.argmax())
    )
    return [f"The weights run from the weakest edge, {weakest}, to the strongest, {strongest}."]


def _print_recording(key: str, recording: Recording) -> None:
    from graphlms.readers.recordings.time_grid import as_step, show

    values, times = recording.values, recording.times
    labels = recording.labels or numbered(values.shape[1])
    more = ["…"] * (len(labels) > COLUMNS)
    console().print(f"The {key} begins:")
    print_table(
        ["row" if times is None else "time", *labels[:COLUMNS], *more],
        (
            [
                row + 1 if times is None else show(times[row]),
                *("–" if np.isnan(value) else f"{value:.8g}" for value in cells),
                *more,
            ]
            for row, cells in enumerate(values[:ROWS, :COLUMNS])
        ),
    )
    if times is not None and len(times) > 1:
        intervals = np.sort(np.diff(times))
        step = as_step(intervals[len(intervals) // 2])
        console().print(
            f"The times run from {show(times[0])} to {show(times[-1])}, usually {step} apart."
        )
    least, most = (
        f"{values.flat[at]:.8g} ({labels[at % len(labels)]!r})"
        for at in (np.nanargmin(values), np.nanargmax(values))
    )
    console().print(f"The readings run from {least} to {most}.")
