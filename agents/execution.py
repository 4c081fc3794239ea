"""Taking a program through an iteration, from one exchange to the next."""

from collections.abc import Sequence
from types import GeneratorType
from typing import Any

from graphlms.agents.guard import is_users, isolate, named_lanes
from graphlms.agents.local_steps import LocalSteps
from graphlms.agents.messages.port import Port
from graphlms.agents.peers import Peers
from graphlms.agents.program import Exchanges, Program
from graphlms.agents.round import Round
from graphlms.agents.rule import Rule

_SEVERAL = (tuple, list)


class Execution:
    """No generator outlives its iteration, so a checkpoint never has to hold one."""

    def __init__(self, program: Program, other_ports: Sequence[Port]) -> None:
        """`other_ports` are those that the problem has the node send, in the first exchange."""
        self.program = program
        self._judged_in = program.judged.exchange if program.judged else -1
        fields = [port for rule in program.rules for port in rule.ports]
        for port in fields:
            port.exchange = max(0, self._judged_in)
        self.ports = [*other_ports, *program.ports, *fields]
        """All that the node sends for this algorithm."""
        self._probing = [port for port in self.ports if port.encoding.probe]
        self._observers = [r for r in program.rules if type(r).observe is not Rule.observe]
        exchanges = range(len({port.exchange for port in program.ports}) + 1)
        self._due = [{p for p in program.ports if p.exchange == at} for at in exchanges]
        self._is_users = is_users(program)
        settings, node = program.settings, program.mixer.node
        is_plain = not settings.momentum and settings.local_steps == 1
        self._local_steps = None if is_plain else LocalSteps(node, settings)
        self.peers = Peers(node, settings.peers) if settings.peers else None
        isolate(program, "measures", named_lanes(program.node.lanes))

    def start(self, now: Round) -> None:
        """Run up to the first exchange."""
        program = self.program
        program.begin(now)
        if self._local_steps:
            now = self._local_steps.within(now, program.step)
        for port in self._probing:
            port.wanted = program.neighbors_in_use()
        self._steps = self._checked(now) if self._is_users else program.iterate(now)
        self._exchange = -1
        self._sent: Any = None
        self.resume()

    def resume(self) -> None:
        """Run on to the next exchange or to the end. Another program may have more exchanges."""
        self._exchange += 1
        try:
            self._sent = self._steps.send(self._sent)
        except StopIteration:
            return
        now, judged = self.program.now, self.program.judged
        if self._observers and judged and self._exchange == self._judged_in and now.is_ready:
            now.own = judged.value
            for rule in self._observers:
                rule.observe(now)

    def _checked(self, now: Round) -> Exchanges:
        """Hosts exchange frames of a fixed layout, so a user's program must keep to its ports."""
        program = self.program
        now.estimate = program.now.estimate = now.estimate.copy()
        steps: Any = program.iterate(now.copy())
        sent: Any = None
        for exchange, due in enumerate(self._due):
            try:
                sent = steps.send(sent) if type(steps) is GeneratorType else ()
            except StopIteration:
                sent = ()
            if ({*sent} if isinstance(sent, _SEVERAL) else {sent}) != due:
                name = type(program).__name__
                raise TypeError(
                    f"{name}.iterate must yield its ports once in each iteration, in the order of "
                    f"`setup`: yield {exchange + 1} should be {_listed(due)}. Ports that go "
                    "together are declared with `beside`, and those that go seldom with `every`"
                )
            if due:
                yield sent


def _listed(ports: set[Port]) -> str:
    return " and ".join(sorted(port.name for port in ports)) or "left out"
