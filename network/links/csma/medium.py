"""The air that all radios of a job share. It is told who hands over how many bytes for whom, and
answers with fates and times."""

from functools import cache
from math import comb

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network import portable
from graphlms.network.graphs.topology import Topology
from graphlms.network.lanes.draws import KeyedRandom
from graphlms.network.lanes.snapshot import MEDIUM, Snapshot
from graphlms.network.links import standard
from graphlms.network.links.channel import Channel
from graphlms.network.links.csma import events
from graphlms.network.links.csma.rows import DONE, USE, Answer, named, no_rows
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.clocks import exchange_end
from graphlms.network.links.timing import Timing

_COLUMNS = events.RADIO.names or ()
_USE = slice(_COLUMNS.index(USE[0]), None)
_SPENT = slice(_USE.start, _COLUMNS.index("held"))


class Medium:
    def __init__(
        self,
        topology: Topology,
        links: LinkSettings,
        timing: Timing,
        seed: int,
        runs: range,
        iterations: int,
    ) -> None:
        """`topology` is the whole graph."""
        self._timing, self._iterations, nodes = timing, iterations, topology.nodes.id
        self._channel = Channel(topology, links.path_loss, seed)
        halves = KeyedRandom(seed, "csma", nodes, runs).bits(range(2)).astype(np.uint64)
        self._keys = (halves[0] << 32 | halves[1]).reshape(len(nodes), -1).T.copy()
        self._rules = events.Rules(
            max(1.0, round(1e9 * links.seconds_per_byte / standard.SYMBOLS_PER_BYTE, 0)),
            float(links.header_bytes),
            float(links.ack_bytes),
            float(links.frame_bytes or 2**52),
            float(links.retries),
        )
        self._radios, self._rows = np.zeros((len(runs), len(nodes), len(_COLUMNS))), no_rows()
        self._radios[..., _COLUMNS.index("places")] = timing.queue + 1
        self._run(0, 0.0)  # the first call compiles, which no host should have to wait for

    def advance(self, iteration: int, exchange: int, rows: Array, is_down: Array) -> Answer:
        """Take new messages, and go to the end of that exchange. `is_down` is nodes × runs."""
        radios = self._radios
        radios[..., _COLUMNS.index("is_down")] = is_down.T
        if len(rows):
            every = named(rows := np.concatenate([self._rows, rows]))
            order = (every["run"] * radios.shape[1] + every["sender"]).argsort(kind="stable")
            self._rows = rows.take(order, 0)
        self._run(iteration, np.rint(1e9 * exchange_end(self._timing, iteration, exchange)))
        use = radios[..., _USE].T.copy()
        use[:2] *= 1e-9
        radios[..., _SPENT] = 0
        rows, every = self._rows, named(self._rows)
        is_done = every["status"] == DONE
        self._rows = rows.compress(~is_done, 0)
        if (iteration + 1, exchange + 1) == (self._iterations, self._timing.exchanges):
            return Answer(np.concatenate([rows[is_done], self._to_the_last(iteration)]), use)
        return Answer(rows.compress(is_done | (every["arrival"] > 0), 0), use)

    def _to_the_last(self, iteration: int) -> Array:
        """The fates of all that the radios hold as the run ends. Its state stays as it was."""
        radios, rows = self._radios.copy(), self._rows.copy()
        self._run(iteration, np.inf)
        finished, self._radios, self._rows = self._rows, radios, rows
        return finished

    def _run(self, iteration: int, until: float) -> None:
        hearing = self._channel.at(iteration * self._timing.slot)
        radios, rows = self._radios.view(events.RADIO)[..., 0], named(self._rows)
        events.run_each(radios, rows, self._keys, hearing, _hazards(), self._rules, until)

    def save(self) -> Snapshot:
        arrays = {"radios": self._radios[None].copy(), "rows": self._rows[None].copy()}
        return Snapshot(np.array([MEDIUM]), arrays)

    def restore(self, snapshots: list[Snapshot]) -> None:
        (arrays,) = (snapshot.arrays for snapshot in snapshots if MEDIUM in snapshot.ids)
        self._radios, self._rows = arrays["radios"][0].copy(), arrays["rows"][0].copy()


@cache
def _hazards() -> Array:
    """−ln(1 − the standard's bit error rate), by the ratio of signal to interference."""
    ratio = np.arange(4 * events.STEPS + 1) / events.STEPS
    terms = [(-1) ** k * comb(16, k) * portable.exp(20 * ratio * (1 / k - 1)) for k in range(2, 17)]
    return -portable.log(1 - sum(terms) / 30)
