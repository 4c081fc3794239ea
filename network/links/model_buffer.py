"""A host's buffer of messages that are as large as a model, and so are moved as whole blocks."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.message_buffer import BufferView, RowSpec, borders_of

_ALIGNMENT = 64


class ModelBuffer:
    """Like a `MessageBuffer`, for batches of one node. It is bytes, with a record for each node and
    one for each link. A record holds a block of runs × rows for each spec, in that spec's type."""

    def __init__(
        self, topology: Topology, batches: list[Batch], host: int, row_specs: list[RowSpec]
    ) -> None:
        self._row_specs, self._runs = row_specs, batches[0].runs
        self._lengths, self._offsets = {False: 0, True: 0}, []
        """By `is_per_link`: the bytes of a record."""
        for spec in row_specs:
            self._offsets.append(self._lengths[spec.is_per_link])
            size = self._runs * spec.rows * np.dtype(spec.dtype).itemsize
            self._lengths[spec.is_per_link] += -(-size // _ALIGNMENT) * _ALIGNMENT
        self._starts: dict[bool, dict[int, int]] = {False: {}, True: {}}
        self._size = max(self._lengths.values())  # a first record stays blank
        for batch in batches:
            self._allot(batch.ids, batch.links_out.id.ravel())
        links_in, links_out = topology.links_in, topology.links_out
        borders = borders_of(topology, host) if row_specs else {}
        arrivals = {
            peer: self._allot(np.unique(links_in.sender[border]), np.sort(links_in.id[border]))
            for peer, border in borders.items()
        }
        self._bytes = np.zeros(self._size, np.uint8)
        self._inboxes: dict[int, Array] = {}
        self._width = max(batch.width for batch in batches)
        self.incoming = {peer: self._bytes[span] for peer, span in arrivals.items()}
        self.outgoing: dict[int, Array] = {}
        self.frame_fillers: list[Callable[[], object]] = []
        for peer, border in borders.items():
            ids = {False: np.unique(links_in.receiver[border]), True: np.sort(links_out.id[border])}
            records = [
                self._bytes[self._starts[kind][id] :][: self._lengths[kind]]
                for kind in ids
                for id in ids[kind].tolist()
                if self._lengths[kind]
            ]
            self.outgoing[peer] = frame = records[0]
            if len(records) > 1:
                self.outgoing[peer] = frame = np.concatenate(records)
                self.frame_fillers.append(partial(np.concatenate, records, out=frame))

    def _allot(self, nodes: Array, links: Array) -> slice:
        first = self._size
        for is_per_link, ids in ((False, nodes), (True, links)):
            for id in ids.tolist():
                self._starts[is_per_link][id] = self._size
                self._size += self._lengths[is_per_link]
        return slice(first, self._size)

    def views(self, batch: Batch) -> Iterator[BufferView]:
        links = batch.links_in
        for number, spec in enumerate(self._row_specs):
            starts = self._starts[spec.is_per_link]
            own, theirs = (
                (batch.links_out.id, links.id) if spec.is_per_link else (batch.ids, links.sender)
            )
            out = self._blocks(number, [starts[id] for id in own.ravel().tolist()])
            is_read = (links.exists | spec.is_for_hosts).ravel().tolist()
            sources = [
                starts[id] * reads
                for id, reads in zip(theirs.ravel().tolist(), is_read, strict=True)
            ]
            yield BufferView(out if spec.is_per_link else out[0], self._reader(number, sources))

    def _blocks(self, number: int, starts: list[int]) -> Array:
        """A view of that spec's blocks in evenly spaced records: records × rows × runs."""
        spec, first = self._row_specs[number], starts[0] if starts else 0
        item = np.dtype(spec.dtype).itemsize
        strides = (starts[1] - first if len(starts) > 1 else 0, item, item * spec.rows)
        shape, offset = (len(starts), spec.rows, self._runs), first + self._offsets[number]
        return np.ndarray(shape, spec.dtype, self._bytes.data, offset, strides)

    def _reader(self, number: int, starts: list[int]) -> Callable[[], Array]:
        steps = np.diff(starts)
        if (steps > 0).all() and (steps == steps[:1]).all():
            view = self._blocks(number, starts)
            return lambda: view
        spec, blocks = self._row_specs[number], [self._blocks(number, [start]) for start in starts]
        if number not in self._inboxes:
            self._inboxes[number] = np.empty((self._width, self._runs, spec.rows), spec.dtype)
        return partial(
            np.concatenate, blocks, out=self._inboxes[number][: len(starts)].swapaxes(1, 2)
        )
