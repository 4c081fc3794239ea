"""An exchange before each iteration, for what a host cannot work out about its neighbours."""

import numpy as np

from graphlms.agents.memory import Array
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.lanes.batch import Batch
from graphlms.network.links.fates import ALWAYS
from graphlms.network.links.message_buffer import BufferView, RowSpec
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.departures import Departures
from graphlms.network.links.timed.fates import Conditions
from graphlms.network.links.timing import Timing

_ANY_TIME = np.zeros((1, 1, 1))


def needs_status_exchange(timing: Timing, links: LinkSettings, faults: FaultPlan) -> bool:
    """Who is up decides how often a sender tries, and the sender's time decides how a link is."""
    if links.is_csma:  # its medium is told who is up
        return False
    timetable = faults.batch.timetable
    goes_by_own_time = bool(timetable and timetable.changes) and not timing.is_free
    return timing.has_batteries or goes_by_own_time or bool(links.retries and faults.downing)


class StatusExchange:
    """Hosts tell each other each node's time, and whether it is up. No node learns of it, and no
    ledger books it."""

    def __init__(self, batch: Batch, messages: list[Departures], timing: Timing) -> None:
        self._batch, self._messages = batch, messages
        self._has_times = bool(batch.timetable and batch.timetable.changes)
        self.row_spec = RowSpec(1 + self._has_times, is_for_hosts=True)
        are_priced_singly = timing.has_batteries and any(m.may_be_silent for m in messages)
        self._looks_ahead = not (self._has_times or are_priced_singly)
        """Whether fates are decided for the rest of a span, and again if a node comes or goes."""

    def attach(self, view: BufferView) -> None:
        self._out, self._read = view

    def plan(self, span: range) -> None:
        self._span, batch = span, self._batch
        self._known: object = None
        self._ours = np.empty((len(span), 1, len(self._out), batch.lanes))
        self._their_times = np.empty((len(span) * self._has_times, batch.width, batch.lanes))

    def answer(self, iteration: int, seconds: Array, awake: Array | None) -> None:
        self._out[-1] = seconds
        self._out[0] = True if awake is None else awake
        self._ours[iteration - self._span.start] = self._out

    def hear(self, iteration: int) -> None:
        step, theirs = iteration - self._span.start, self._read()[None]
        ours = self._ours[step : step + 1]
        if self._has_times:
            self._their_times[step] = theirs[0, :, 1]
        if self._looks_ahead:
            known, self._known = self._known, (ours.tobytes(), (theirs > 0).tobytes())
            if known == self._known:
                return
        ahead = range(iteration, self._span.stop if self._looks_ahead else iteration + 1)
        for message in self._messages:
            message.arrivals.decide(ahead, self._conditions(theirs[:, :, -1], ours))
            message.fates.decide(ahead, self._conditions(ours[:, :, -1], theirs))

    def settle(self, span: range) -> None:
        for message in self._messages:
            message.arrivals.decide(span, self._conditions(self._their_times, self._ours))

    def _conditions(self, sender_seconds: Array, receivers: Array) -> Conditions:
        awake = receivers[:, :, 0] > 0
        ours, theirs = (
            seconds.copy() if self._has_times else _ANY_TIME
            for seconds in (receivers[:, :, -1], sender_seconds)
        )
        return Conditions(theirs, ours, ALWAYS if awake.all() else awake)
