"""What programs, rules and codecs have in common, built in or not."""

from copy import deepcopy
from typing import Any, Generic, TypeVar

from graphlms.agents.guard import is_users
from graphlms.agents.memory import Stateful
from graphlms.agents.node import Node

S = TypeVar("S")


class Part(Stateful, Generic[S]):
    """Code that runs at a node. Lanes must not mix: the last axis is never summed or indexed."""

    def __init__(self, node: Node, settings: S, options: dict[str, Any]) -> None:
        super().__init__(node.memory)
        if is_users(self):
            node, settings, options = node.copy(), deepcopy(settings), deepcopy(options)
        self.node, self.settings = node, settings
        self._prepare()
        self.setup(**options)
        self.name_state()

    def _prepare(self) -> None:
        """A base class's own set-up, which a subclass's `setup` need not call."""

    def setup(self) -> None:
        """Declare state, and what is sent. The scenario's `options` come as keywords."""
