"""The base of a user's problem: a class that gives each node its samples and its gradient."""

from collections.abc import Callable
from typing import Any, ClassVar

from graphlms.agents.measure import Measure
from graphlms.agents.memory import Array, Stateful
from graphlms.network.lanes.distributions import Distribution, normal, uniform


class Random:
    """Repeatable draws of `shape` × lanes. Each call, counted in order, has numbers of its own."""

    def __init__(self, draw: Callable[[int, Distribution, tuple[int, ...]], Array]) -> None:
        self._draw, self._calls = draw, 0

    def normal(self, *shape: int) -> Array:
        return self._next(normal, shape)

    def uniform(self, *shape: int) -> Array:
        """Uniform draws from [0, 1)."""
        return self._next(uniform, shape)

    def _next(self, kind: Distribution, shape: tuple[int, ...]) -> Array:
        self._calls += 1
        return self._draw(self._calls, kind, shape)


class Cost(Stateful):
    """The cost of each node. Lanes must not mix, but in `optimum`."""

    headline: ClassVar[Measure | None] = None
    """One of its `measures`, to rank algorithms by in place of the MSD. No optimum is sought."""
    reports: ClassVar[tuple[Measure, ...]] = ()
    """Headings and units for its other `measures`."""

    order: int
    """The number of unknowns: `data.order`, or else that of the features. `setup` may set it."""
    lanes: int
    labels: Array
    """The nodes' labels, as text: lanes."""
    random: Random
    """Draws for `setup`. A node gets the same in every run, so that the optimum is the same."""
    features: Array
    """With `samples`: rows × features × lanes. Past a node's last row, this and the next two are 0.
    With `batch`, the three are that batch's while a gradient is taken."""
    targets: Array
    """rows × lanes."""
    shares: Array
    """1 / the number of the node's rows: rows × lanes."""

    def setup(self) -> None:
        """The `options` of `[data]` come as keywords."""

    def start(self, random: Random) -> Array | None:
        """Where the estimates begin: order × lanes. All nodes of a run get the same draws. By
        default they begin at zero."""
        return None

    def sample(self, random: Random) -> Any:
        """What the node sees in one iteration, if that changes. All programs get the same."""
        return None

    def gradient(self, at: Array, sample: Any) -> Array:
        """order × lanes, like `at`."""
        raise NotImplementedError

    def flip_labels(self) -> None:
        """For the attack `label-flip`: put class C − 1 − y in the place of each y. It is called
        once after `setup`, on a second instance that only the attackers learn from."""
        raise NotImplementedError

    def value(self, at: Array) -> Array | None:
        """The cost itself: lanes. On held-out rows, it is the held-out loss."""
        return None

    def measures(self, at: Array) -> dict[str, Array]:
        """Quantities to report of the nodes' estimates, each with a value for every lane."""
        return {}

    def optimum(self) -> Array | None:
        """Called with a lane for every node: order. By default it is found from the gradients."""
        return None
