"""The base of adaptation, trust and combination rules."""

from typing import Any, ClassVar

from graphlms.agents.algorithm import Algorithm, Encoding
from graphlms.agents.context import Context
from graphlms.agents.messages.port import StandingPort
from graphlms.agents.node import Node
from graphlms.agents.part import Part
from graphlms.agents.round import Round

MOST_MATRIX_ORDER = 64


class Rule(Part[Algorithm]):
    needs_regressors: ClassVar[bool] = False
    """Whether it looks at a regressor and its output, and not just at a gradient."""
    keeps_matrix: ClassVar[bool] = False
    """Whether its state has order × order numbers."""

    @classmethod
    def objection(cls, name: str, context: Context) -> str | None:
        """Why it cannot run on this problem."""
        if cls.needs_regressors and not context.traits.has_regressors:
            return f"{name} needs a stream of regressors, which the problem {context.problem} lacks"
        if cls.keeps_matrix and context.order > MOST_MATRIX_ORDER:
            return (
                f"{name} keeps a matrix at each node, and takes {MOST_MATRIX_ORDER} unknowns at "
                f"most, not {context.order:,}; choose another rule"
            )
        return None

    @classmethod
    def default_options(cls, context: Context) -> dict[str, Any]:
        """The options that must differ from the defaults of `setup` in this scenario."""
        return {}

    def __init__(self, node: Node, settings: Algorithm, **options: Any) -> None:
        self.ports: list[StandingPort] = []
        super().__init__(node, settings, options)

    def observe(self, now: Round) -> None:
        """Called once `now.own` is known, before the exchange: the time to set field values."""

    def field(self, entries: int, **encoding: Any) -> StandingPort:
        """More numbers in the node's message. The keywords are those of `[algorithm.estimates]`."""
        self.ports.append(StandingPort(self.node, entries, Encoding(**encoding)))
        return self.ports[-1]
