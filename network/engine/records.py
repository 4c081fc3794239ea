"""What hosts measure, and how their reports add up. Sums are over the nodes and the runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.engine.moments import NO_MOMENTS, LinkMoments, NodeMoments
from graphlms.network.engine.node_trace import NO_TRACED_VALUES, TracedValues
from graphlms.network.engine.times import (
    NO_LINK_TIMES,
    NO_NODE_TIMES,
    NO_TIMES,
    LinkTimes,
    NodeTimes,
    Times,
)
from graphlms.network.errors import RunError
from graphlms.network.links.columns import Column
from graphlms.network.links.trace import NO_TRACE, Trace
from graphlms.network.problems.offsets import Offsets
from graphlms.network.table import ArrayTable, Sums, TableById

LINK_CLASSES = ("same", "cross", "dishonest")
"""Links into honest, live nodes: from the same cluster, from another, and from a liar."""


@dataclass(frozen=True)
class PerIteration(Sums):
    error: Array
    """× algorithms."""
    scored: Array
    survivors_error: Array
    """× algorithms: the same without the dead nodes."""
    survivors: Array
    baseline: Array
    alone: Array
    """× algorithms: the error had the nodes no links. Zero if that is not measured."""
    traffic: Array
    """× algorithms × all the ledger's columns."""

    def of_algorithm(self, at: int) -> Self:
        error, alone, traffic = self.error[:, at], self.alone[:, at], self.traffic[:, at]
        living = self.survivors_error[:, at]
        return replace(self, error=error, survivors_error=living, alone=alone, traffic=traffic)


@dataclass(frozen=True)
class PerSpan(Sums):
    """Measured on the last iteration of each span."""

    run_error: Array
    """× algorithms × runs."""
    run_scored: Array
    """× runs."""
    links: Array
    """× LINK_CLASSES."""
    in_use: Array
    """× algorithms × LINK_CLASSES."""
    fired: Array
    """× algorithms × faults, over the whole span."""

    def of_algorithm(self, at: int) -> Self:
        error, in_use, fired = self.run_error[:, at], self.in_use[:, at], self.fired[:, at]
        return replace(self, run_error=error, in_use=in_use, fired=fired)


@dataclass(frozen=True)
class Predictions(TableById):
    values: Array
    """Of the first run: nodes × iterations × algorithms."""

    @classmethod
    def of_all_nodes(cls, tables: Sequence[Self]) -> Self:
        return cls.joined(tables).in_order()

    @classmethod
    def chained(cls, tables: Sequence[Self]) -> Self:
        return cls(tables[0].id, np.concatenate([table.values for table in tables], axis=1))


@dataclass(frozen=True)
class Measurements(ArrayTable):
    """What programs and problems declare: a row for each mark, algorithm and name."""

    iteration: Array
    algorithm: Array
    name: Array
    total: Array
    count: Array

    @classmethod
    def of_all_nodes(cls, tables: Sequence[Self]) -> Self:
        if any(not np.array_equal(table.name, tables[0].name) for table in tables):
            raise RunError("`measures` must give the same names at every node")
        total, count = np.sum([(table.total, table.count) for table in tables], axis=0)
        return replace(tables[0], total=total, count=count)


@dataclass(frozen=True)
class MeanScores(ArrayTable):
    """The measures of the nodes' mean estimate, where no optimum is known: a row for each mark and
    name. The driver works them out, and keeps them in place of the offsets."""

    iteration: Array
    name: Array
    values: Array
    """× algorithms × runs."""


@dataclass(frozen=True)
class Divergences(ArrayTable):
    """Where an error has passed the limit. A run may have several rows, and its first counts."""

    iteration: Array
    algorithm: Array
    run: Array
    node: Array


NO_MEAN_SCORES = MeanScores(*np.empty((3, 0)))
NO_MEASUREMENTS, NO_DIVERGENCES = (
    Measurements(*np.empty((5, 0))),
    Divergences(*np.empty((4, 0), int)),
)


@dataclass
class Records:
    """The records of some iterations at some nodes. Each table says how its parts merge, and has no
    rows if the run does not measure it."""

    iterations: PerIteration
    spans: PerSpan
    span_ends: Array
    predictions: Predictions
    offsets: Offsets
    trace: Trace = NO_TRACE
    divergences: Divergences = NO_DIVERGENCES
    measurements: Measurements = NO_MEASUREMENTS
    mean_scores: MeanScores = NO_MEAN_SCORES
    wire_bytes: int = 0
    times: Times = NO_TIMES
    node_moments: NodeMoments = NO_MOMENTS[0]
    link_moments: LinkMoments = NO_MOMENTS[1]
    traced_nodes: TracedValues = NO_TRACED_VALUES
    traced_links: TracedValues = NO_TRACED_VALUES

    @staticmethod
    def of_all_nodes(parts: list["Records"]) -> "Records":
        """Merge the records of the same iterations at different nodes."""
        return Records._from(parts, lambda kind: kind.of_all_nodes, parts[0].span_ends)

    @staticmethod
    def chained(parts: list["Records"]) -> "Records":
        """Join the records of consecutive iterations at the same nodes."""
        span_ends = np.concatenate([part.span_ends for part in parts])
        return Records._from(parts, lambda kind: kind.chained, span_ends)

    @staticmethod
    def _from(parts: list["Records"], merge: Callable[[Any], Any], span_ends: Array) -> "Records":
        if len(parts) == 1:
            return parts[0]

        def merged(name: str, kind: type[ArrayTable]) -> Any:
            tables = [getattr(part, name) for part in parts]
            filled = [table for table in tables if len(table)] or tables[:1]
            with np.errstate(all="ignore"):  # an algorithm may have diverged
                return merge(kind)(filled) if len(filled) > 1 else filled[0]

        return Records(
            **{name: merged(name, kind) for name, kind in _TABLES.items()},
            span_ends=span_ends,
            wire_bytes=sum(part.wire_bytes for part in parts),
        )

    def as_arrays(self) -> dict[str, Array]:
        """The records as named arrays, for a checkpoint."""
        arrays = {"span_ends": self.span_ends, "wire_bytes": np.array(self.wire_bytes)}
        for name in _TABLES:
            arrays |= {f"{name}/{key}": a for key, a in getattr(self, name).columns().items()}
        return arrays

    @staticmethod
    def from_arrays(arrays: Mapping[str, Array]) -> "Records":
        tables: dict[str, Any] = {
            name: kind(*(arrays[f"{name}/{column.name}"] for column in fields(kind)))
            for name, kind in _TABLES.items()
        }
        return Records(
            **tables, span_ends=arrays["span_ends"], wire_bytes=int(arrays["wire_bytes"])
        )


_TABLES: dict[str, type[ArrayTable]] = {
    entry.name: entry.type
    for entry in fields(Records)
    if isinstance(entry.type, type) and issubclass(entry.type, ArrayTable)
}


@dataclass(frozen=True)
class FinalNodes(TableById):
    estimates: Array
    """× algorithms × order × runs."""
    buffers: Array
    """What a model keeps beside its unknowns: × algorithms × their number × runs."""
    truth: Array
    """× order, if there is a truth."""
    error: Array
    """The sum over the scored iterations: × algorithms × runs."""
    baseline: Array
    scored: Array
    is_dead: Array
    """× runs: whether it has crashed, or its battery is empty."""
    traffic: Array
    """Broadcasts: × algorithms × the columns in use."""

    def of_algorithm(self, at: int) -> Self:
        estimates, error, traffic = self.estimates[:, at], self.error[:, at], self.traffic[:, at]
        buffers = self.buffers[:, at]
        return replace(self, estimates=estimates, buffers=buffers, error=error, traffic=traffic)


@dataclass(frozen=True)
class FinalLinks(TableById):
    level: Array
    """× algorithms × runs."""
    in_use: Array
    traffic: Array
    """× algorithms × the columns in use."""

    def of_algorithm(self, at: int) -> Self:
        level, in_use, traffic = self.level[:, at], self.in_use[:, at], self.traffic[:, at]
        return replace(self, level=level, in_use=in_use, traffic=traffic)


class Finals(NamedTuple):
    """The end state of some nodes, and of the links into them."""

    nodes: FinalNodes
    links: FinalLinks
    columns: list[Column]
    node_times: NodeTimes = NO_NODE_TIMES
    link_times: LinkTimes = NO_LINK_TIMES

    @staticmethod
    def joined(parts: list["Finals"]) -> "Finals":
        return Finals(
            FinalNodes.joined([part.nodes for part in parts]).in_order(),
            FinalLinks.joined([part.links for part in parts]).in_order(),
            parts[0].columns,
            NodeTimes.joined([part.node_times for part in parts]).in_order(),
            LinkTimes.joined([part.link_times for part in parts]).in_order(),
        )
