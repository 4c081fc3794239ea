"""The cells of a `[sweep]`."""

import math
from collections.abc import Iterator
from dataclasses import fields
from itertools import product
from typing import Any

from graphlms.network.errors import InputError
from graphlms.readers.settings import TableSettings
from graphlms.scenarios.schema.scenario import Scenario

MAX_CELLS = 10_000
OBJECT_WEIGHT_KEYS = tuple(
    f"graph.{key}"
    for key in (
        *("weight", "distance", "no_edge", "cutoff", "neighbors"),
        *("symmetrize", "repeated", "directed"),
    )
)


def cells(scenario: Scenario) -> Iterator[tuple[dict[str, Any], Scenario]]:
    """Each combination with its scenario, the last key changing fastest.

    All share the seed unless it is swept, so they see the same random numbers.
    """
    sweep = scenario.settings.sweep
    if (count := math.prod(map(len, sweep.values()))) > MAX_CELLS:
        raise InputError(f"{scenario.origin}: sweep: {count:,} cells; the limit is {MAX_CELLS:,}")
    with scenario.blamed():
        _check_storable(scenario)
    base = scenario.set({"sweep": None})
    for combination in product(*sweep.values()):
        values = dict(zip(sweep, combination, strict=True))
        if values:
            shown = ", ".join(f"{key} = {value}" for key, value in values.items())
            base.origin = f"{scenario.origin}: sweep cell {shown}"
        yield values, base.set(values)


def _check_storable(scenario: Scenario) -> None:
    """The results hold a scenario that runs again, and a Python object only as it was read."""
    sweep = scenario.settings.sweep
    for key, values in sweep.items():
        if None in values:
            raise InputError(f"sweep.{key}: a scenario file cannot hold None; give a value")
    rereading = []
    if "graph" in scenario.objects:
        rereading += [key for key in sweep if key in OBJECT_WEIGHT_KEYS][1:]
        rereading += [key for key in sweep if key == "graph.label"]
    if scenario.objects.keys() & {"input", "output"}:
        rereading += [f"data.{k.name}" for k in fields(TableSettings) if f"data.{k.name}" in sweep]
    if rereading:
        raise InputError(
            f"sweep.{rereading[0]}: it changes how a Python object is read; save that to a file"
        )
