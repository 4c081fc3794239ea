"""A host's buffer of messages for one exchange, and which rows go into which frame."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.graphs.timetable import SPARE
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.batch import Batch


class RowSpec(NamedTuple):
    """How many rows a node writes, and whether for all its neighbours or for each alone."""

    rows: int
    is_per_link: bool = False
    is_for_hosts: bool = False
    """Whether the rows are read even where no link leads to the reader."""
    dtype: Any = float
    """Only a model's buffer has rows of another type."""


class BufferView(NamedTuple):
    """A batch's access to the rows of one `RowSpec`."""

    out: Array
    """To write to: rows × lanes, or degree × rows × lanes."""
    read: Callable[[], Array]
    """What the neighbours wrote: degree × rows × lanes. Batches share this memory, so each must be
    done with it before the next one reads."""


class MessageBuffer:
    """A table with a column per run. Row 0 stays blank, for the slots that have no link.

    The host's own rows come first, batch by batch. Each neighbouring host's frame is received
    straight into the rows behind them, so a link reads alike whether its sender is near or far.
    A frame holds the rows of its sending nodes, then those of its links, each in order of id.
    """

    def __init__(
        self, topology: Topology, batches: list[Batch], host: int, row_specs: list[RowSpec]
    ) -> None:
        self._row_specs, self._size, runs = row_specs, 1, batches[0].runs
        nodes = self._nodes = _Directory(sum(s.rows for s in row_specs if not s.is_per_link))
        links = self._links = _Directory(sum(s.rows for s in row_specs if s.is_per_link))
        self._slabs = {
            batch: (self._allot(nodes, batch.ids), self._allot(links, batch.links_out.id.ravel()))
            for batch in batches
        }
        links_in, borders = topology.links_in, borders_of(topology, host) if row_specs else {}
        arrivals = {}
        for peer, border in borders.items():
            first = self._allot(nodes, np.unique(links_in.sender[border]))
            last = self._allot(links, np.sort(links_in.id[border]))
            arrivals[peer] = slice(first.start, last.stop)

        self.table = np.zeros((self._size, runs))
        slots = max(batch.width * batch.size for batch in batches)
        self._inboxes = [np.empty((slots * row_spec.rows, runs)) for row_spec in row_specs]
        self.incoming = {peer: self.table[rows] for peer, rows in arrivals.items()}
        self.outgoing: dict[int, Array] = {}
        self.frame_fillers: list[Callable[[], object]] = []
        """Calls that gather the outgoing frames whose rows are scattered."""
        for peer, border in borders.items():
            of_nodes = nodes.rows(np.unique(links_in.receiver[border]), range(nodes.height))
            of_links = links.rows(np.sort(topology.links_out.id[border]), range(links.height))
            rows = np.append(of_nodes, of_links)
            if (np.diff(rows) == 1).all():
                self.outgoing[peer] = self.table[rows[0] : rows[-1] + 1]
            else:
                frame = self.outgoing[peer] = np.empty((len(rows), runs))
                self.frame_fillers.append(partial(self.table.take, rows, 0, frame, "wrap"))

    def views(self, batch: Batch) -> Iterator[BufferView]:
        """The batch's views, one for each row spec."""
        links, (node_slab, link_slab) = batch.links_in, self._slabs[batch]
        by_node = self.table[node_slab].reshape(self._nodes.height, batch.lanes)
        by_link = self.table[link_slab].reshape(self._links.height, batch.width, batch.lanes)
        taken = {False: 0, True: 0}
        for (height, is_per_link, is_for_hosts, _), inbox in zip(
            self._row_specs, self._inboxes, strict=True
        ):
            first = taken[is_per_link]
            end = taken[is_per_link] = first + height
            directory, keys = (
                (self._links, links.id) if is_per_link else (self._nodes, links.sender)
            )
            rows = directory.rows(keys, range(first, end)) * (links.exists | is_for_hosts)
            out = by_link[first:end].swapaxes(0, 1) if is_per_link else by_node[first:end]
            yield BufferView(out, self._reader(batch, rows.swapaxes(0, 1), inbox))

    def _reader(self, batch: Batch, rows: Array, inbox: Array) -> Callable[[], Array]:
        """A function that reads those rows of the table. `rows` is degree × rows × nodes."""
        (width, height, _), table = rows.shape, self.table
        if batch.size == 1 and width:
            # A lone node needs no copy if its neighbours' frames lie side by side.
            first, stride = rows[0, 0, 0], rows[min(1, width - 1), 0, 0] - rows[0, 0, 0]
            regular = first + stride * np.arange(width)[:, None] + np.arange(height)
            if stride >= 0 and (rows[..., 0] == regular).all():
                shape, strides = (
                    (width, height, batch.lanes),
                    (stride * table.strides[0], *table.strides),
                )
                view = np.lib.stride_tricks.as_strided(table[first:], shape, strides)
                return lambda: view
        flat, space = np.ascontiguousarray(rows).ravel(), inbox[: rows.size]
        gathered, take = space.reshape(width, height, batch.lanes), table.take

        def read() -> Array:
            take(flat, 0, space, "wrap")
            return gathered

        return read

    def _allot(self, directory: "_Directory", ids: Array) -> slice:
        start, self._size = self._size, self._size + directory.height * len(ids)
        directory.add(ids, start)
        return slice(start, self._size)


def borders_of(topology: Topology, host: int) -> dict[int, Array]:
    """For each neighbouring host, in the order of the slots: a mask of the links from it."""
    hosts = topology.sender_hosts()
    peers = hosts[np.sort(np.unique(hosts, return_index=True)[1])].tolist()
    return {peer: hosts == peer for peer in peers if peer != host}


class _Directory:
    """Finds the rows of a node or link by its id. Each has `height` of them."""

    def __init__(self, height: int) -> None:
        self.height = height
        self._pieces = [np.array([[SPARE], [0], [0]])]
        self._sorted: Array | None = None

    def add(self, ids: Array, start: int) -> None:
        if self.height:
            count = len(ids)
            self._pieces.append(np.stack([ids, start + np.arange(count), np.full(count, count)]))

    def rows(self, ids: Array, rows: range) -> Array:
        """rows × the shape of `ids`."""
        if not rows:
            return np.empty((0, *ids.shape), int)
        if self._sorted is None:
            entries = np.concatenate(self._pieces, axis=1)
            self._sorted = np.ascontiguousarray(entries[:, entries[0].argsort(kind="stable")])
        _, first, stride = self._sorted[:, np.searchsorted(self._sorted[0], ids)]
        return first + np.multiply.outer(np.array(rows, int), stride)
