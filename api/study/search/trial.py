"""A trial, and the one algorithm of a scenario that it is made on."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any

from graphlms.analysis.results.replicates import Cell
from graphlms.readers.targets import link_ends, reverse_links
from graphlms.scenarios.schema.scenario import Scenario
from graphlms.scenarios.setup import Setup, prepare
from graphlms.study.runner import Runner
from graphlms.study.workload import Workload


@dataclass(eq=False)
class Trial:
    stage: str | None
    """`search` or `shrink`. None for a run that only serves as a reference, and is not listed."""
    values: dict[str, Any]
    """What sets it apart, as the results show it."""
    changes: dict[str, Any]
    """The same, as dotted keys of the algorithm's own scenario."""
    cell: Cell = field(default_factory=dict)
    """Its outcome, once it has run or has been refused."""
    columns: dict[str, Any] = field(default_factory=dict)
    """What the search made of that, for `trials.csv`."""

    @property
    def status(self) -> str:
        """`done`, `diverged` or `refused`."""
        return self.cell["status"]

    @property
    def facts(self) -> dict[str, Any]:
        """Its algorithm's part of the summary, or nothing if it is not done."""
        return next(iter(self.cell["summary"]["algorithms"].values())) if self.is_done else {}

    @property
    def is_done(self) -> bool:
        return self.status == "done"


@dataclass
class Find:
    """What the search has to say of one algorithm."""

    facts: dict[str, Any]
    trial: Trial | None = None
    """The trial to store as a scenario."""
    curves: dict[str, Trial] = field(default_factory=dict)
    """Trials to draw, by their labels."""


Steps = Generator[list[Trial], None, Find]
"""Yields batches of trials, and goes on when all have their outcome."""


@dataclass(frozen=True)
class Subject:
    """One algorithm. It runs alone, which changes none of its results."""

    name: str
    whole: Scenario
    position: int
    runner: Runner
    stand_ins: dict[str, Any]
    """Values for the searched keys that the scenario needs and leaves out."""

    def scenario(self, changes: dict[str, Any]) -> Scenario:
        table = self.whole.tables.get("algorithm", [{}])[self.position] | {"name": self.name}
        return Scenario.set(self.whole, {"algorithm": [table], "search": None} | changes)

    def prepared(self, changes: dict[str, Any]) -> tuple[Setup, Workload]:
        setup = prepare(self.scenario(changes))
        load = self.runner.check(setup, has_twins=False)
        return setup, load


def labels_of(setup: Setup) -> list[Any]:
    """The labels as a user would write them: 3 for "3"."""
    return [int(x) if x.isdecimal() and str(int(x)) == x else x for x in setup.graph.labels]


def links_of(setup: Setup, *, both_ways: bool) -> list[list[Any]]:
    """Each link as [sender, receiver], or without `both_ways` one link of each edge."""
    graph, labels = setup.graph, labels_of(setup)
    senders, receivers = link_ends(graph)
    kept = graph.exists & (both_ways | (senders < receivers) | ~graph.exists[reverse_links(graph)])
    return [[labels[a], labels[b]] for a, b in zip(senders[kept], receivers[kept], strict=True)]
