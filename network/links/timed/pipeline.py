"""The way of a stream in time, and the routes that are made of such."""

from graphlms.agents.memory import Array
from graphlms.agents.messages.port import Port
from graphlms.agents.messages.stream import Stream
from graphlms.network.faults.base import Fault
from graphlms.network.faults.plan import FaultPlan
from graphlms.network.links import stages
from graphlms.network.links.fates import Fates
from graphlms.network.links.mailbox import Mailbox
from graphlms.network.links.pipeline import Heard, Pipeline
from graphlms.network.links.routes import Routes
from graphlms.network.links.settings import LinkSettings
from graphlms.network.links.timed.arrivals import Arrivals
from graphlms.network.links.timed.clocks import Clock, FreeClock


class TimedPipeline(Pipeline):
    """The stages are the same. The message's arrivals say what is lost and what is late, and a
    mailbox holds what the node cannot use at once."""

    _fates: Arrivals

    def _needs_presence(self) -> bool:
        return self.stream.may_stay_silent

    def _comes_at_once(self) -> bool:
        return False

    def _new_screening(self, factor: float) -> stages.Screening:
        return stages.Screening(self.stream, factor, between_steps=self._fates.timing.is_free)

    def _prepare_transit(self) -> list[stages.Stage]:
        port, arrivals, self._line = self.port, self._fates, None
        self._keeps_late = port.use_late or port.buffer > 0
        is_needed = port.buffer or (port.use_late and arrivals.may_be_late)
        self._mailbox = None
        if is_needed or not arrivals.timing.is_common:
            self._mailbox = Mailbox(self.stream, arrivals, port.buffer)
        return []

    def plan(self, span: range) -> None:
        super().plan(span)
        if self._mailbox:
            self._mailbox.plan()

    def receive_by(
        self,
        iteration: int,
        count: int,
        horizon: Array | float,
        stepping: Array | None,
        ticks: bool,
    ) -> Heard | None:
        """What has come by `horizon`, for the lanes that are `stepping` if any clock `ticks`."""
        arrivals, mailbox, clock = self._fates, self._mailbox, self._fates.clock
        # Shifted signals are needed only for the next regressor.
        has_longer = ticks and self.port.kind == "signals" and isinstance(clock, FreeClock)
        if has_longer and isinstance(clock, FreeClock):
            horizon = clock.before_next_tick(iteration)
        is_prompt = arrivals.timing.is_common and (not mailbox or mailbox.is_empty)
        if (
            arrivals.is_any
            and arrivals.is_complete
            and self._is_untouched
            and is_prompt
            and not self.port.buffer
        ):
            return (self._read(), arrivals.through, True) if self.stream.is_due(count) else None
        if arrivals.is_any and (came := self._take_in(iteration, horizon, has_longer)):
            codes, heard, counts, is_any_late = came
            if not mailbox or (is_prompt and not (self.port.buffer or is_any_late)):
                return self._distorted(iteration, *self._decoded(count, codes, heard))
            mailbox.put(codes, heard, counts)
        if not (ticks and mailbox) or mailbox.is_empty:
            return None
        return self._distorted(iteration, *mailbox.release(count, horizon, stepping))

    def _take_in(
        self, iteration: int, horizon: Array | float, has_longer: bool
    ) -> tuple[Array, Array, Array, bool] | None:
        """The codes sent now, which of them get through and are of use, the senders' counts, and
        whether any is late."""
        arrivals, stream = self._fates, self.stream
        counts, heard = arrivals.counts_of_senders(iteration), arrivals.through
        on_time, is_any_late = arrivals.punctual, arrivals.is_any_late
        if has_longer and is_any_late:
            on_time = arrivals.in_time(horizon)
            is_any_late = bool((on_time != heard).any())
        if not self._keeps_late:
            heard, is_any_late = on_time, False
        if stream.period > 1:
            if not (is_due := stream.is_due(counts)).any():
                return None
            heard = heard & is_due
        codes = self._read()
        for stage in self._on_codes:
            codes, heard = stage.apply(iteration, codes, heard)
        return codes, heard, counts, is_any_late


class TimedRoutes(Routes):
    def __init__(
        self, faults: FaultPlan, links: LinkSettings, clock: Clock, is_traced: bool
    ) -> None:
        super().__init__(faults, links)
        self._clock, self._is_traced = clock, is_traced

    def _new_fates(self, exchange: int, faults: dict[int, Fault]) -> Fates:
        retries, is_traced = self._links.retries, self._is_traced
        return Arrivals(self._faults, exchange, faults, retries, self._clock, is_traced=is_traced)

    def _pipeline(self, port: Port, stream: Stream, fates: Fates, screen: float | None) -> Pipeline:
        return TimedPipeline(port, stream, fates, screen)
