"""An exchange before each iteration, for what a host cannot work out about its neighbours."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timed.fates import Conditions
from graphlms.network.links.timing import Timing


def needs_status_exchange(timing: Timing, links: LinkSettings, faults: FaultPlan) -> bool:
    """Who is up decides how often a sender tries, and the sender's time decides how a link is."""
    if links.is_csma:  # its medium is told who is up
        return False
    goes_by_own_time = faults.batch.timetable is not None and not timing.is_free
    return timing.has_batteries or goes_by_own_time or bool(links.retries and faults.downing)


class StatusExchange:
    """Hosts tell each other each node's time, and whether it is up. No node learns of it, and no
    ledger books it."""

    row_spec = RowSpec(2, is_for_hosts=True)

    def __init__(self, batch: Batch, messages: list[Departures]) -> None:
        self._batch, self._messages = batch, messages

    def attach(self, view: BufferView) -> None:
        self._out, self._read = view

    def plan(self, span: range) -> None:
        self._start, batch = span.start, self._batch
        self._ours = np.empty((len(span), 1, 2, batch.lanes))
        self._theirs = np.empty((len(span), batch.width, 2, batch.lanes))

    def answer(self, iteration: int, seconds: Array, awake: Array | None) -> None:
        self._out[0], self._out[1] = seconds, True if awake is None else awake
        self._ours[iteration - self._start] = self._out

    def hear(self, iteration: int) -> None:
        now, step = range(iteration, iteration + 1), iteration - self._start
        self._theirs[step] = self._read()
        ours, theirs = self._ours[step : step + 1], self._theirs[step : step + 1]
        for message in self._messages:
            message.arrivals.decide(now, _conditions(theirs, ours))
            message.fates.decide(now, _conditions(ours, theirs))

    def settle(self, span: range) -> None:
        for message in self._messages:
            message.arrivals.decide(span, _conditions(self._theirs, self._ours))


def _conditions(senders: Array, receivers: Array) -> Conditions:
    return Conditions(senders[:, :, 0], receivers[:, :, 0], receivers[:, :, 1] > 0)
