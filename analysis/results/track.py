"""One algorithm's share of an outcome, per run, with the measures that follow from it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphlms.agents.algorithm import Algorithm
from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array
from graphlms.analysis.results.statistics import ratio
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.records import FinalLinks, FinalNodes, PerIteration, PerSpan
from graphlms.network.links.columns import COLUMNS, ENERGIES, PAYLOAD, Column
from graphlms.network.runtime.job import Outcome


@dataclass
class Track:
    algorithm: Algorithm
    experiment: Experiment
    outcome: Outcome
    position: int
    theory: Array | None = None
    """The predicted MSD at each iteration."""
    theory_note: str | None = None
    """Why there is no prediction, if there is none."""
    energy_note: str | None = None
    """Why the energy is unknown, if it is."""
    own_scores: dict[str, Array] | None = None
    """The held-out scores of each node's own last estimate, once worked out: nodes × runs."""

    @property
    def name(self) -> str:
        return str(self.algorithm.name)

    @property
    def headline(self) -> Measure:
        return self.experiment.headline

    @property
    def is_timed(self) -> bool:
        return bool(self.experiment.timings)

    @cached_property
    def seconds(self) -> Array:
        """When the last node has ended each iteration, as the mean over the runs."""
        if not self.is_timed:
            return np.full(len(self.iterations), np.nan)
        return np.maximum.accumulate(self.outcome.records.times.end).mean(axis=1)

    @cached_property
    def iterations(self) -> PerIteration:
        return self.outcome.records.iterations.of_algorithm(self.position)

    @cached_property
    def spans(self) -> PerSpan:
        return self.outcome.records.spans.of_algorithm(self.position)

    @cached_property
    def nodes(self) -> FinalNodes:
        return self.outcome.finals.nodes.of_algorithm(self.position)

    @cached_property
    def links(self) -> FinalLinks:
        return self.outcome.finals.links.of_algorithm(self.position)

    @property
    def curve(self) -> Array:
        """The mean of the headline measure at each iteration."""
        return ratio(self.iterations.error, self.iterations.scored)

    @property
    def steady_error(self) -> float:
        if self.experiment.scores_mean:
            return float(self.curve[-1])
        return float(ratio(self.nodes.error.sum(), self.nodes.scored.sum()))

    @property
    def dead_nodes(self) -> float:
        """The scored nodes that are dead at the end, averaged over the runs."""
        return float((self.nodes.is_dead & (self.nodes.scored > 0)).sum() / self.experiment.runs)

    @property
    def has_survivors(self) -> bool:
        return bool(self.iterations.survivors[self.experiment.score_from :].any())

    @property
    def error_by_run(self) -> Array:
        if self.experiment.scores_mean:
            return ratio(self.spans.run_error[-1], self.spans.run_scored[-1])
        return ratio(self.nodes.error.sum(axis=0), self.nodes.scored.sum(axis=0))

    @cached_property
    def times_fired(self) -> Array:
        """How often each fault fired, in one run."""
        return self.spans.fired.sum(axis=0) / self.experiment.runs

    @property
    def worst_node(self) -> int:
        """The node with the greatest final error."""
        return int(self.nodes.error.sum(axis=1).argmax())

    @cached_property
    def link_traffic(self) -> dict[str, Array]:
        return self._ledger(self.links.traffic, self.outcome.finals.columns)

    @cached_property
    def broadcast_traffic(self) -> dict[str, Array]:
        """The ledger's columns for each node's broadcasts and idling."""
        return self._ledger(self.nodes.traffic, self.outcome.finals.columns)

    @cached_property
    def traffic_over_time(self) -> dict[str, Array]:
        return self._ledger(self.iterations.traffic, COLUMNS)

    @property
    def traffic(self) -> dict[str, float]:
        return {
            name: float(values.sum() + self.broadcast_traffic[name].sum())
            for name, values in self.link_traffic.items()
        }

    def _ledger(self, sums: Array, columns: Sequence[Column]) -> dict[str, Array]:
        """Every column and the totals that follow, per run. The centralised bound has no ledger."""
        links, runs = self.experiment.links, self.experiment.runs
        kept = dict(zip(columns, sums.T, strict=True))
        book = {str(column): kept.get(column, np.zeros(len(sums))) for column in COLUMNS}
        book["lost"] = book["dropped"] + book["collided"] + book["unheard"] + book["unfinished"]
        # These are booked only where they do not follow from the others.
        if Column.OFFERED not in self.outcome.finals.columns:
            book["offered"] = book["sent"] - book["resends"] + book["overflowed"]
        if not (links.retries or self.experiment.contends):
            book["missed"] = book["dropped"] + book["unheard"]
        if not links.retries:
            book["sending_energy"] = book["sender_energy"]
        book["arrived"] = book["offered"] - book["overflowed"] - book["missed"]
        book["payload_bytes"] = book["resent_bytes"] + sum(book[name] for name in PAYLOAD.values())
        book["header_bytes"] = links.header_bytes * book["transmissions"]
        book["ack_bytes"] = links.ack_bytes * book["acks"]
        book["total_bytes"] = book["payload_bytes"] + book["header_bytes"] + book["ack_bytes"]
        if self.energy_note:
            unknown = ("sender_energy", "receiver_energy", "sending_energy")
            book |= dict.fromkeys(unknown, np.full(len(sums), np.nan))
        book["energy"] = sum(book[name] for name in ENERGIES)
        return {
            name: values / (np.nan if self.algorithm.is_centralized else runs)
            for name, values in book.items()
        }

    @property
    def digest(self) -> str:
        """A hash of the final estimates, trust and counts. Adding 0.0 turns −0.0 into 0.0."""
        digest, nodes, links = hashlib.sha256(), self.nodes, self.links
        if self.is_timed:  # the graph may hold nodes that would meet only in a longer run
            links = links[links.traffic.any(axis=1)]
        parts = {"estimates": nodes.estimates, "level": links.level, "trusted": links.in_use}
        for at, column in enumerate(self.outcome.finals.columns):
            counts = np.append(links.traffic[:, at], nodes.traffic[:, at])
            # Which columns are kept depends on the other algorithms, and on faults that never fire.
            if counts.any() and column not in (*ENERGIES, Column.SENDING_ENERGY, Column.MISSED):
                parts[column] = counts
        if self.is_timed:
            parts |= self.outcome.finals.node_times.columns()
            parts["ends"] = self.outcome.records.times.end[-1]
        for name, array in parts.items():
            digest.update(name.encode() + np.ascontiguousarray(array + 0.0, "<f8").tobytes())
        return digest.hexdigest()
