"""What each algorithm sends: messages, bytes and energy, by link and over time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graphlms.agents.arithmetic import einsum
from graphlms.agents.memory import Array, Stateful
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.columns import COLUMNS, Column
from graphlms.network.links.cost_model import CostModel, Entries
from graphlms.network.links.listed import Listed, Sums
from graphlms.network.links.message import Message
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.trace import Trace, traced


class Ledger(Stateful):
    """One algorithm's traffic into a batch, summed over the runs. The receiver's host books a
    link, and a node's own host books its broadcasts and what it spends beside its messages."""

    def __init__(
        self, batch: Batch, links: LinkSettings, messages: list[Message], columns: list[Column]
    ) -> None:
        super().__init__(batch.memory)
        self.batch, self.links, self.messages, self.columns = batch, links, messages, columns
        self.by_link = self._kept(np.zeros((len(columns), batch.width, batch.size)))
        self.by_node = self._kept(np.zeros((len(columns), 1, batch.size)))
        self._streams = [pipeline.stream for message in messages for pipeline in message.pipelines]
        self._is_regular = all(p.is_regular for message in messages for p in message.pipelines)
        self._pattern: object = None

    def settle(self, span: range) -> Array:
        """Book the span, and return iterations × all columns."""
        if not (self._is_regular and self._is_like_the_last(span)):
            self._booking = self._book(span)
        by_link, by_node, over_time = self._booking
        self.by_link += by_link
        self.by_node += by_node
        return over_time

    def book_to_nodes(self, column: Column, joules: Array) -> Array:
        """Book energy that is given as iterations × lanes. Returns the sum of each iteration."""
        self.by_node[self.columns.index(column)] += self.batch.over_runs(joules.sum(0))
        return joules.sum(axis=1)

    def trace(self, algorithm: int, span: range, wanted: range) -> list[Trace]:
        """The messages of the `wanted` iterations whose fates this span has settled."""
        is_wanted = wanted.start < span.stop and span.start < wanted.stop
        return [traced(algorithm, message, span, wanted) for message in self.messages if is_wanted]

    def _is_like_the_last(self, span: range) -> bool:
        sizes = [stream.sizes(span).tobytes() for stream in self._streams if not stream.is_steady]
        before, self._pattern = self._pattern, (len(span), sizes)
        return before == self._pattern

    def _book(self, span: range) -> tuple[Array, Array, Array]:
        by_link, by_node = np.zeros_like(self.by_link), np.zeros_like(self.by_node)
        over_time = np.zeros((len(span), len(COLUMNS)))

        def enter(entries: Entries, totals: Array, summed: Callable[[Array], Sums]) -> None:
            sums: dict[int, Sums] = {}  # several columns are often one array
            for column, amounts in entries.items():
                if id(amounts) not in sums:
                    sums[id(amounts)] = summed(amounts)
                totals[self.columns.index(column)] += sums[id(amounts)][0]
                over_time[:, COLUMNS.index(column)] += sums[id(amounts)][1]

        for message in self.messages if self.batch.width else []:
            fates, parts, is_broadcast = message.fates, message.parts(span), message.is_broadcast
            on_links = partial(self._sums, self.batch.links_in.exists, fates.is_length_per_lane)
            costs = CostModel(self.links, fates, per_lane=fates.is_length_per_lane)
            if listed := Listed.if_few(fates, parts):
                singly = CostModel(self.links, listed.fates, per_lane=True)
                entries = singly.on_links(listed.parts, after_broadcast=is_broadcast)
                enter(entries, by_link, listed.sums)
            else:
                enter(costs.on_links(parts, after_broadcast=is_broadcast), by_link, on_links)
            marks = {Column.REJECTED: message.rejected(), Column.OVERFLOWED: fates.overflowed}
            marked = {column: mask for column, mask in marks.items() if mask.any()}
            enter(marked, by_link, partial(self._sums, self.batch.links_in.exists, True))
            if is_broadcast:
                nodes = np.ones((1, self.batch.size), bool)
                at_nodes = partial(self._sums, nodes, fates.is_length_per_lane)
                enter(costs.of_broadcasts(message.broadcast_parts(span)), by_node, at_nodes)
        return by_link, by_node, over_time

    def _sums(self, where: Array, is_per_lane: bool, amounts: Array) -> Sums:
        if is_per_lane:
            amounts = self.batch.over_runs(amounts)
        alike = tuple(axis for axis in (0, 1) if amounts.shape[1 + axis] == 1)
        repeats = where.sum(axis=alike, keepdims=True, dtype=float)
        return amounts.sum(axis=0) * where, einsum("isn,sn->i", amounts, repeats)
