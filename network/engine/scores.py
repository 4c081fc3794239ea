"""Measuring a batch's nodes from outside, and reducing that to records at the end of each span."""

import numpy as np

from graphlms.agents.memory import Array, Stateful
from graphlms.agents.program import Program
from graphlms.network.engine import records
from graphlms.network.engine.experiment import Experiment
from graphlms.network.engine.moments import Moments
from graphlms.network.engine.records import Divergence, Finals, Records
from graphlms.network.links.fates import ALWAYS
from graphlms.network.links.ledger import Ledger
from graphlms.network.links.trace import Trace, traced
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
        self._moments = Moments(experiment, world, programs, ledgers)
        self._has_traced_links = self.batch.links_in.traced.any()
        self._liars = self.faults.lying_senders()

    def settle(self, span: range, alive: Array | None = None) -> Records:
        batch, honest = self.batch, self.faults.scored(span)
        if alive is not None:
            honest &= alive
        squares, scored, baseline, predictions, alone = self.world.errors(honest)
        divergences = self._divergences(span, squares)
        counts = np.full(len(span), float(batch.lanes))
        self._moments.add(squares, scored)
        if not scored.all():
            squares, counts = np.where(scored, squares, 0), scored.sum(axis=1, dtype=float)
        if (first := self.experiment.score_from - span.start) < len(span):
            steady = slice(max(0, first), None)
            self.steady_error += squares[:, steady].sum(axis=1)
            self.steady_baseline += baseline[steady].sum(axis=0)
            self.steady_count += scored[steady].sum(axis=0)

        iterations = records.PerIteration(
            error=squares.sum(axis=2).T,
            scored=counts,
            baseline=baseline.sum(axis=1),
            alone=alone.sum(axis=2).T if alone.size else np.zeros((len(span), len(squares))),
            traffic=np.stack([ledger.settle(span) for ledger in self.ledgers], axis=1),
        )
        links, trusted = self._trust(span[-1], honest[-1])
        spans = records.PerSpan(
            run_error=squares[None, :, -1].reshape(1, -1, batch.size, batch.runs).sum(axis=2),
            run_scored=scored[-1].reshape(1, batch.size, batch.runs).sum(axis=1, dtype=float),
            links=links[None],
            trusted=trusted[None],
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
        settled.node_moments, settled.link_moments = self._moments.settle(span)
        return settled

    def _divergences(self, span: range, squares: Array) -> list[Divergence]:
        """The first error of the span that is past the limit, if any is."""
        limit = self.experiment.error_limit
        if squares.max() < limit:
            return []
        step, algorithm, lane = np.argwhere(~(squares.swapaxes(0, 1) < limit))[0].tolist()
        return [
            Divergence(span.start + step, algorithm, int(self.batch.ids[lane // self.batch.runs]))
        ]

    def _trust(self, iteration: int, scored: Array) -> tuple[Array, Array]:
        """The links of each class, and how many of them each algorithm trusts."""
        alike, liars = self.world.alike, self._liars
        live = self.world.node.hears & scored & ~self.faults.crashed_senders(iteration)
        honest = live & ~liars
        classes = (honest & alike, honest & ~alike, live & liars)
        trusted = [program.mixer.trusted() for program in self.programs]
        counts = [[np.count_nonzero(mask & links) for links in classes] for mask in trusted]
        return np.array([*map(np.count_nonzero, classes)], float), np.array(counts, float)

    def _times_fired(self, ledger: Ledger) -> Array:
        fates = [message.fates for message in ledger.messages]
        met = [entry for each in fates for entry in each.met.items()]
        return self.faults.times_fired(met, fates[0].exists() if met else ALWAYS)

    def _trace(self, span: range) -> Trace:
        wanted = self.experiment.trace if self._has_traced_links else range(0)
        traces = [
            traced(algorithm, message, span, wanted)
            for algorithm, ledger in enumerate(self.ledgers)
            for message in ledger.messages
            if wanted.start < span.stop and span.start < wanted.stop
        ]
        return Trace.joined(traces) if traces else records.NO_TRACE

    def finals(self) -> Finals:
        batch, programs, by_node = self.batch, self.programs, self.batch.by_node

        def by_link(arrays: list[Array]) -> Array:
            return batch.by_link(np.stack(arrays))

        nodes = records.FinalNodes(
            id=batch.ids,
            estimates=by_node(np.stack([program.result() for program in programs])),
            truth=by_node(self.world.truth)[..., 0],
            error=by_node(self.steady_error),
            baseline=by_node(self.steady_baseline),
            scored=by_node(self.steady_count),
            traffic=by_node(np.stack([ledger.by_node[:, 0] for ledger in self.ledgers]))[..., 0],
        )
        links = records.FinalLinks(
            id=batch.link_ids(),
            level=by_link([program.mixer.trust_levels() for program in programs]),
            trusted=by_link([program.mixer.trusted() for program in programs]),
            traffic=by_link([ledger.by_link for ledger in self.ledgers])[..., 0],
        )
        return Finals(nodes, links, self.ledgers[0].columns)
