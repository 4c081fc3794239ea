"""The classes that each node holds."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from graphlms.analysis.report.drawing import WIDE, short
from graphlms.analysis.report.page import Block, Plot
from graphlms.analysis.report.sheet import Sheet
from graphlms.analysis.report.view import Run
from graphlms.analysis.results.wording import sentences

_MOST_NODES, _MOST_CLASSES, _MOST_LABELS = 200, 100, 25


def classes(run: Run) -> Iterator[Block]:
    if "classes" not in run.result.tables:
        return
    table = run.result.tables["classes"]
    names, counts = table["class"].unique(), table["rows"].to_numpy().reshape(len(run.labels), -1)
    held = pd.DataFrame(counts.T, names, run.labels).iloc[:_MOST_CLASSES, :_MOST_NODES]
    seen = np.count_nonzero(counts, axis=1)
    how_many = " to ".join(dict.fromkeys([f"{seen.min():,}", f"{seen.max():,}"]))
    caption = sentences(
        f"The rows of each class that each node holds. A node has {how_many} of the "
        f"{len(names):,} classes.",
        held.size < counts.size and "These are the first; classes.csv has all.",
    )
    yield Plot("classes", partial(_draw, held), caption)


def _draw(held: pd.DataFrame, sheet: Sheet) -> None:
    axes = sheet.chart("Node", "Class", WIDE, min(4.5, 1.4 + 0.2 * len(held)))
    image = axes.imshow(held, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    for axis, labels in ((axes.xaxis, held.columns), (axes.yaxis, held.index)):
        places = range(0, len(labels), -(-len(labels) // _MOST_LABELS))
        axis.set_ticks(places, [short(str(labels[place]), 12) for place in places])
    axes.tick_params("x", labelrotation=90 * (max(map(len, held.columns)) > 3))
    axes.grid(False)
    axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.02, 1)), label="Rows")
