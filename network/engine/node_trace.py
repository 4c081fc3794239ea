"""What the traced nodes read, hold and hear, in every traced iteration of the first run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from graphlms.agents.execution import Execution
from graphlms.agents.memory import Array
from graphlms.agents.messages.port import Port
from graphlms.network.engine.experiment import Experiment
from graphlms.network.problems.base import World
from graphlms.network.table import TableById

Source = tuple[str, Callable[[], Array]]
"""A name, and where to find its values, which end in lanes."""


@dataclass(frozen=True)
class TracedValues(TableById):
    """A row per iteration and node, or link."""

    iteration: Array
    values: Array
    """A record for each row, whose fields are named ALGORITHM/COLUMN, the first by its number."""


NO_TRACED_VALUES = TracedValues(*np.empty((3, 0)))


class NodeTrace:
    """Copies the traced lanes in each round, and arranges them into rows once a span."""

    def __init__(self, experiment: Experiment, world: World, executions: list[Execution]) -> None:
        batch, self._faults, self._executions = world.batch, world.faults, executions
        is_traced = np.isin(batch.ids, experiment.traced_nodes)
        links = batch.links_in.traced & batch.links_in.exists
        nodes = np.flatnonzero(is_traced | links.any(axis=0))
        self.wanted = experiment.trace if len(nodes) and not experiment.muted else range(0)
        self._lanes, self._is_traced = nodes * batch.runs, is_traced[nodes]
        self._node_ids = batch.ids[is_traced]
        self._slots, self._receivers = np.nonzero(links[:, nodes])
        self._link_ids = batch.links_in.id[:, nodes][self._slots, self._receivers]
        self._sources = {
            f"{number}/{name}": source
            for number, execution in enumerate(executions)
            for name, source in _sources(execution)
        }
        nothing = np.full((2, batch.lanes), np.nan)
        self._sources["input"] = lambda: (world.readings or nothing)[0]
        self._sources["output"] = lambda: (world.readings or nothing)[1]
        if world.node.links_vary:
            self._sources["exists"] = lambda: world.node.hears
        self._iterations: list[int] = []
        self._copies: list[list[Array]] = []

    def note(self, iteration: int) -> None:
        lanes = self._lanes
        self._copies.append([source().take(lanes, -1) for source in self._sources.values()])
        self._iterations.append(iteration)

    def settle(self, span: range) -> tuple[TracedValues, TracedValues]:
        """The span's traced values: of the nodes, and of the links to and from them."""
        if not self._iterations:
            return NO_TRACED_VALUES, NO_TRACED_VALUES
        iterations = np.array(self._iterations)
        stacks = map(np.array, zip(*self._copies, strict=True))
        found = dict(zip(self._sources, stacks, strict=True))
        self._iterations, self._copies = [], []
        is_down = self._faults.resting[iterations - span.start, None][..., self._lanes]
        read = np.where(is_down, np.nan, np.stack([found["input"], found["output"]], axis=1))

        at_nodes: dict[str, Array] = {}
        on_links: dict[str, Array] = {}
        for number, execution in enumerate(self._executions):
            level, in_use = found[f"{number}/level"], found[f"{number}/in_use"]
            if "exists" in found:
                level, in_use = np.where(found["exists"], [level, in_use], np.nan)
            at_nodes |= {f"{number}/input": read[:, 0], f"{number}/output": read[:, 1]}
            at_nodes |= _by_entry(f"{number}/estimate", found[f"{number}/estimate"])
            on_links |= {f"{number}/level": level, f"{number}/in_use": in_use}
            for name in _ports(execution):
                key = f"{number}/{name}"
                if f"{key} value" in found:
                    at_nodes |= _by_entry(key, np.where(is_down, np.nan, found[f"{key} value"]))
                heard = found[f"{key} heard"][:, :, None]
                on_links |= _by_entry(key, np.where(heard, found[f"{key} received"], np.nan))
        return (
            _rows(self._node_ids, iterations, at_nodes, (self._is_traced,)),
            _rows(self._link_ids, iterations, on_links, (self._slots, self._receivers)),
        )


def _sources(execution: Execution) -> Iterator[Source]:
    program = execution.program
    yield "estimate", program.result
    yield "level", program.neighbor_levels
    yield "in_use", program.neighbors_in_use
    for name, port in _ports(execution).items():
        for part in ("received", "heard", "value")[: 3 if len(port.shape) == 2 else 2]:
            yield f"{name} {part}", partial(getattr, port, part)


def _ports(execution: Execution) -> dict[str, Port]:
    """The ports that send something, by the names of their columns."""
    named: dict[str, Port] = {}
    for port in execution.ports:
        if port.streams:
            name = f"message_{port.name}"
            named[f"{name}{len(named)}" if name in named else name] = port
    return named


def _by_entry(name: str, values: Array) -> dict[str, Array]:
    return {f"{name}_{entry}": values[..., entry, :] for entry in range(values.shape[-2])}


def _rows(
    ids: Array, iterations: Array, columns: dict[str, Array], at: tuple[Any, ...]
) -> TracedValues:
    table = np.stack(list(columns.values()), axis=-1, dtype=float)[:, *at]
    values = np.ascontiguousarray(table).view([(name, float) for name in columns]).ravel()
    return TracedValues(np.tile(ids, len(iterations)), iterations.repeat(len(ids)), values)
