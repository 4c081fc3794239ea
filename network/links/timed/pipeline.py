"""The way of a stream in time."""

from graphlms.agents.memory import Array
from graphlms.network.links import stages
from graphlms.network.links.mailbox import new_mailbox
from graphlms.network.links.pipeline import Heard, Pipeline
from graphlms.network.links.timed.arrivals import Arrivals
from graphlms.network.links.timed.clocks import FreeClock


class TimedPipeline(Pipeline):
    """The stages are the same. The message's arrivals say what is lost and what is late, and a
    mailbox holds what the node cannot use at once."""

    _fates: Arrivals
    needs_step = False

    def _needs_presence(self) -> bool:
        return self.stream.may_stay_silent

    def _comes_at_once(self) -> bool:
        return False

    def _new_screening(self, factor: float) -> stages.Screening:
        return stages.Screening(self.stream, factor, between_steps=self._fates.timing.is_free)

    def _prepare_transit(self) -> list[stages.Stage]:
        port, arrivals = self.port, self._fates
        self._keeps_late = port.use_late or port.buffer > 0
        is_needed = port.buffer or (port.use_late and arrivals.may_be_late)
        self.mailbox = None
        if is_needed or not arrivals.timing.is_common:
            self.mailbox = new_mailbox(self.stream, arrivals, port, arrivals.timing)
        return []

    def plan(self, span: range) -> None:
        super().plan(span)
        self._is_empty = not self.mailbox or self.mailbox.is_empty()

    def _arrived(self, iteration: int, count: int) -> Heard | None:
        """What has come by the time that the nodes go on."""
        arrivals, mailbox, clock = self._fates, self.mailbox, self._fates.clock
        horizon, ticks = arrivals.horizon, clock.ticks
        # Shifted signals are needed only for the next regressor.
        has_longer = ticks and self.port.kind == "signals" and isinstance(clock, FreeClock)
        if has_longer and isinstance(clock, FreeClock):
            horizon = clock.before_next_tick(iteration)
        is_prompt = arrivals.timing.is_common and self._is_empty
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
            mailbox.put(codes, heard, counts, arrivals.held, arrivals.times_in)
            self._is_empty = False
        if not (ticks and mailbox) or self._is_empty:
            return None
        released = mailbox.release(count, horizon, clock.stepping)
        self._is_empty = arrivals.timing.is_common and mailbox.is_empty()
        return self._distorted(iteration, *released)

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
