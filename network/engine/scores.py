"""Measuring a batch's nodes from outside, and reducing that to records at the end of each span."""

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.agents.program import Program
from graphlms.network.engine import records
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.moments import Moments
from graphlms.network.engine.records import Divergences, Finals, Measurements, Records
from graphlms.network.links.fates import ALWAYS
from graphlms.network.links.ledger import Ledger
from graphlms.network.links.trace import Trace
from graphlms.network.problems.base import World


class Scores(Stateful):
    def __init__(
        self, experiment: Experiment, world: World, programs: list[Program], ledgers: list[Ledger]
    ) -> None:
        super().__init__(world.batch.memory)
        self.experiment, self.world, self.programs, self.ledgers = (
            experiment,
            world,
            programs,
            ledgers,
        )
        self.batch, self.faults = world.batch, world.faults
        self.steady_error = self.state(len(programs))
        self.steady_baseline = self.state()
        self.steady_count = self.state()
        self.is_dead = self.state(dtype=bool)
        self.has_diverged = self.state(len(programs), dtype=bool)
        self.marks = frozenset(experiment.marks)
        self._measured: list[tuple[int, int, str, Array]] = []
        self._moments = Moments(experiment, world, programs, ledgers)
        self._has_traced_links = self.batch.links_in.traced.any()
        self._liars = self.faults.lying_senders()

    def measure(self, iteration: int) -> None:
        """Take the world's and the programs' measures, at a mark."""
        for algorithm, program in enumerate(self.programs):
            of_world, own = self.world.measures(program), program.measures()
            if twice := of_world.keys() & own.keys():
                raise TypeError(f"the problem and the program both have a measure {min(twice)!r}")
            self._measured += [(iteration, algorithm, *entry) for entry in (of_world | own).items()]

    def settle(self, span: range, had_charge: Array | None, has_charge: Array | None) -> Records:
        """Dead nodes are scored too, or a network would gain by losing its worst. `had_charge`
        marks the lanes as each iteration began, and `has_charge` after the last."""
        batch, honest, dead = self.batch, self.faults.honest(span), self.faults.crashed(span)
        self.is_dead[...] = dead[-1] if has_charge is None else dead[-1] | ~has_charge
        if had_charge is not None:
            dead = dead | ~had_charge
        squares, scored, baseline, predictions, alone = self.world.errors(honest, dead)
        survivors = scored & ~dead if dead.any() else scored
        divergences = self._divergences(span, squares)
        counts = np.full(len(span), float(batch.lanes))
        self._moments.add(squares, survivors, had_charge)
        if not scored.all():
            squares, counts = np.where(scored, squares, 0), scored.sum(axis=1, dtype=float)
        if (first := self.experiment.score_from - span.start) < len(span):
            steady = slice(max(0, first), None)
            self.steady_error += squares[:, steady].sum(axis=1)
            self.steady_baseline += baseline[steady].sum(axis=0)
            self.steady_count += scored[steady].sum(axis=0)

        error = survivors_error = squares.sum(axis=2).T
        if survivors is not scored:
            survivors_error = squares.sum(axis=2, where=survivors).T
        iterations = records.PerIteration(
            error=error,
            scored=counts,
            survivors_error=survivors_error,
            survivors=counts if survivors is scored else survivors.sum(axis=1, dtype=float),
            baseline=baseline.sum(axis=1),
            alone=alone.sum(axis=2).T if alone.size else np.zeros((len(span), len(squares))),
            traffic=np.stack([ledger.settle(span) for ledger in self.ledgers], axis=1),
        )
        links, in_use = self._links_in_use(span[-1], honest[-1] & ~dead[-1])
        spans = records.PerSpan(
            run_error=squares[None, :, -1].reshape(1, -1, batch.size, batch.runs).sum(axis=2),
            run_scored=scored[-1].reshape(1, batch.size, batch.runs).sum(axis=1, dtype=float),
            links=links[None],
            in_use=in_use[None],
            fired=np.array([[self._times_fired(ledger) for ledger in self.ledgers]]),
        )
        if batch.copies > 1:
            iterations = iterations.map(lambda sums: sums / batch.copies)
            spans, predictions = spans.map(lambda sums: sums / batch.copies), predictions[:1]
        predicted = records.Predictions(batch.ids[: len(predictions)], predictions)
        ends, offsets = np.array([span[-1]]), self.world.offsets(honest)
        settled = Records(
            iterations, spans, ends, predicted, offsets, self._trace(span), divergences
        )
        settled.measurements = self._measurements(span, honest)
        settled.node_moments, settled.link_moments = self._moments.settle(span, self.is_dead)
        return settled

    def _measurements(self, span: range, scored: Array) -> Measurements:
        if not self._measured:
            return records.NO_MEASUREMENTS
        iterations, algorithms, names, values = map(np.array, zip(*self._measured, strict=True))
        self._measured, counted = [], scored[iterations - span.start]
        total, count = values.sum(axis=1, where=counted), counted.sum(axis=1)
        return Measurements(
            iterations, algorithms, names, total / self.batch.copies, count / self.batch.copies
        )

    def _divergences(self, span: range, squares: Array) -> Divergences:
        """Errors past the limit become NaN, which no later sum can overflow on."""
        limit, batch = self.experiment.error_limit, self.batch
        if squares.max() < limit:
            return records.NO_DIVERGENCES
        is_past = ~(squares < limit)
        squares[is_past] = np.nan
        algorithm, lane = np.nonzero(is_past.any(axis=1) & ~self.has_diverged)
        self.has_diverged[algorithm, lane] = True
        node, run = np.divmod(lane, batch.runs)
        iteration = span.start + is_past[algorithm, :, lane].argmax(axis=1)
        found = Divergences(iteration, algorithm, run + batch.run_numbers.start, batch.ids[node])
        order = iteration.argsort(kind="stable")
        return found[order[np.unique((algorithm * batch.runs + run)[order], return_index=True)[1]]]

    def _links_in_use(self, iteration: int, scored: Array) -> tuple[Array, Array]:
        """The links of each class, and how many of them each algorithm uses."""
        alike, liars = self.world.alike, self._liars
        live = self.world.node.hears & scored & ~self.faults.crashed_senders(iteration)
        honest = live & ~liars
        classes = (honest & alike, honest & ~alike, live & liars)
        in_use = [program.neighbors_in_use() for program in self.programs]
        counts = [[np.count_nonzero(mask & links) for links in classes] for mask in in_use]
        return np.array([*map(np.count_nonzero, classes)], float), np.array(counts, float)

    def _times_fired(self, ledger: Ledger) -> Array:
        fates = [message.fates for message in ledger.messages]
        met = [entry for each in fates for entry in each.met.items()]
        return self.faults.times_fired(met, fates[0].exists() if met else ALWAYS)

    def _trace(self, span: range) -> Trace:
        wanted = self.experiment.trace if self._has_traced_links else range(0)
        traces = [
            trace
            for algorithm, ledger in enumerate(self.ledgers if wanted else [])
            for trace in ledger.trace(algorithm, span, wanted)
        ]
        return Trace.joined(traces) if traces else records.NO_TRACE

    def finals(self) -> Finals:
        batch, programs, by_node = self.batch, self.programs, self.batch.by_node

        def by_link(arrays: list[Array]) -> Array:
            return batch.by_link(np.stack(arrays))

        nodes = records.FinalNodes(
            id=batch.ids,
            estimates=by_node(np.stack([program.result() for program in programs])),
            buffers=by_node(self.world.buffers),
            truth=by_node(self.world.truth)[..., 0],
            error=by_node(self.steady_error),
            baseline=by_node(self.steady_baseline),
            scored=by_node(self.steady_count),
            is_dead=by_node(self.is_dead),
            traffic=by_node(np.stack([ledger.by_node[:, 0] for ledger in self.ledgers]))[..., 0],
        )
        links = records.FinalLinks(
            id=batch.link_ids(),
            level=by_link([program.neighbor_levels() for program in programs]),
            in_use=by_link([program.neighbors_in_use() for program in programs]),
            traffic=by_link([ledger.by_link for ledger in self.ledgers])[..., 0],
        )
        return Finals(nodes, links, self.ledgers[0].columns)
