"""What all faults share, and one base class for each kind of effect.

A fault says where it *fires*, a span of iterations at a time, as a mask of iterations × lanes, or
iterations × degree × lanes on links. The emulator cuts that down to the fault's nodes, links and
period, counts it, and applies the effect there.

The object in a scenario holds only its keys. Each batch works with a copy, whose `scope` is the
emulator's business. Built-in faults use nothing else that a user's fault cannot.
"""

import sys
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from graphlms.agents.guard import isolate
from graphlms.agents.memory import Array, Stateful
from graphlms.agents.messages.stream import Layout
from graphlms.agents.plugins import origin_of, revive
from graphlms.agents.settings import Label, NonNegative, Settings, Share, Whole
from graphlms.network.faults.scope import Scope
from graphlms.network.lanes.draws import KeyedRandom


@dataclass(kw_only=True)
class Fault(Settings, Stateful):
    """Keys that every `[[fault]]` takes."""

    kind: str
    """A built-in kind, or `file.py:Class`."""
    nodes: tuple[Label, ...] | Share | None = None
    """Labels, or a share of the nodes drawn at random. For a link fault: all links at them."""
    start: Whole = 0
    """The first iteration on which it acts."""
    stop: Whole | None = None
    """The first iteration on which it acts no more. Default: never."""
    start_s: NonNegative | None = None
    """In place of `start`: it acts from the first iteration that begins at this time or later."""
    stop_s: NonNegative | None = None
    """In place of `stop`, likewise."""

    on_links: ClassVar[bool] = False
    acts_on_messages: ClassVar[bool] = False
    if TYPE_CHECKING:  # no key of the scenario
        scope: Scope = field(init=False)

    def __post_init__(self) -> None:
        if self.stop is not None and self.stop <= self.start:
            raise ValueError(f"it can never fire: stop ({self.stop}) is not after start")
        if self.is_in_seconds and (self.start or self.stop):
            raise ValueError("give its period in iterations or in seconds, not both")
        if self.stop_s is not None and self.stop_s <= (self.start_s or 0):
            raise ValueError(f"it can never fire: stop_s ({self.stop_s:g}) is not after start_s")
        self.check()

    def check(self) -> None:
        """Raise ValueError for keys that contradict each other or can never fire."""

    @property
    def is_in_seconds(self) -> bool:
        return self.start_s is not None or self.stop_s is not None

    @property
    def period_of_action(self) -> range:
        return range(self.start, self.stop or sys.maxsize)

    @property
    def is_inert(self) -> bool:
        """Whether its keys make it do nothing, as the reference cell of a sweep."""
        return False

    @property
    def lasts_the_round(self) -> bool:
        """Whether all exchanges of an iteration share its draws, as they share a link's state."""
        return False

    def acts_on(self, port_names: set[str]) -> bool:
        return True

    def setup(self) -> None:
        """Declare state."""

    def fires(self, span: range) -> Array:
        return np.ones(1, bool)

    def __reduce__(self) -> tuple[Any, ...]:
        # A user's class exists on other machines only once its source has been run there.
        return revive, (origin_of(type(self)),), vars(self)

    def bound(self, scope: Scope) -> Self:
        """A copy that acts within `scope`."""
        fault = deepcopy(self)
        Stateful.__init__(fault, scope.batch.memory)
        fault.scope = scope
        fault.setup()
        for method in ("garble", "distort", "forge", "forge_for", "sense"):
            isolate(fault, method)
        return fault

    @property
    def labels(self) -> Array:
        """The nodes' labels, as text: lanes."""
        return self.scope.labels(self.scope.batch.ids)

    @property
    def iterations(self) -> int:
        """The length of the whole run."""
        return self.scope.circumstances.iterations

    def is_on(self, span: range) -> Array:
        """Which of those iterations lie from `start` to before `stop`."""
        return self.scope.is_on(span)

    def fired(self, iteration: int) -> Array:
        """Where it fires on the iteration under way."""
        return self.scope.mask_at(iteration).copy()

    def read(self, file: Path) -> str:
        """The text of a file that one of its keys names, on whichever machine this runs."""
        return self.scope.circumstances.files[str(file)]

    def state(self, *shape: int, **keywords: Any) -> Array:
        """An array of `shape` + (lanes,), or + (degree, lanes) on links, that checkpoints keep."""
        return super().state(*shape, *self.scope.targets.shape[:-1], **keywords)

    def dice(self, name: str = "", *, both_ways: bool = False) -> KeyedRandom:
        """Repeatable draws, each iterations × the shape of one round's mask. With `both_ways`, the
        two directions of a link get the same."""
        return self.scope.keyed_random(name, both_ways)

    def uniform(self, span: range, name: str = "") -> Array:
        """Repeatable draws from [0, 1): iterations × the shape of one round's mask."""
        return self.dice(name).uniform(span)

    def normal(self, iteration: int, name: str = "", shape: tuple[int, ...] = ()) -> Array:
        """Repeatable Gaussian draws: `shape` × the shape of one round's mask."""
        return self.scope.normals(name, shape).at(iteration)


@dataclass(kw_only=True)
class LinkFault(Fault):
    """Keys that every fault on links takes too. With neither nodes nor links, it acts on all."""

    links: tuple[tuple[Label, Label], ...] | Share | None = None
    """Pairs of labels, or a share of the edges drawn at random."""
    one_way: bool = False
    """Act only from the first of a pair to the second, or only on what `nodes` send."""
    ports: tuple[str, ...] | None = None
    """Act only on these parts: `signals`, `estimates`, `other`, or the name of a program's port.
    Parts that faults treat apart travel as separate messages."""

    on_links: ClassVar[bool] = True
    acts_on_messages: ClassVar[bool] = True

    def acts_on(self, port_names: set[str]) -> bool:
        return self.ports is None or not port_names.isdisjoint(self.ports)

    @property
    def senders(self) -> Array:
        """The senders' labels, as text: degree × lanes."""
        return self.scope.labels(self.scope.batch.links_in.sender)

    @property
    def receivers(self) -> Array:
        return self.scope.labels(self.scope.batch.links_in.receiver)

    @property
    def lengths(self) -> Array:
        """The links' lengths in metres, and 0 without coordinates: degree × lanes."""
        return self.scope.batch.in_lanes(self.scope.batch.links_in.length)


class Dropping(LinkFault):
    """Where it fires, the message is lost."""

    def fires_again(self, span: range, name: str) -> Array:
        """Where a resend or an acknowledgement is lost. By default, where the first try was."""
        return self.scope.during(span)

    def chance_of_loss(self, span: range) -> Array:
        """Under CSMA, the medium draws each frame's fate with this chance. By default it is 1 where
        the fault fires, and else 0."""
        return self.scope.during(span)


class Delaying(LinkFault):
    @property
    def longest(self) -> int:
        raise NotImplementedError

    @property
    def shortest(self) -> int:
        """The fewest rounds that any message is held up."""
        return 0

    def delays(self, span: range) -> Array:
        """Rounds that each message is held up, where it fires."""
        raise NotImplementedError


class Repeating(LinkFault):
    """Where it fires, a message that arrives does so twice."""


class Garbling(LinkFault):
    def garble(self, codes: Array, layout: Layout, iteration: int) -> Array:
        """The encoded message, degree × rows × lanes, as it arrives where the fault fires."""
        raise NotImplementedError


class Distorting(LinkFault):
    def distort(self, values: Array, kind: str, iteration: int) -> Array:
        """The decoded values, degree × entries × lanes, as they arrive where the fault fires."""
        raise NotImplementedError


class Downing(Fault):
    """Where it fires, the node does nothing. `fires` keeps no state: it is also asked ahead."""

    @property
    def loses_state(self) -> bool:
        """Whether a node starts from nothing each time that it comes back."""
        return False


class Crashing(Downing):
    """Its nodes are dead from `start` to `stop`. With an actor per node, their processes are
    killed. `fires` stays as it is."""


@dataclass
class Receiver:
    """What an informed attack knows of a node that it lies to. Values are as they were before
    encoding, and with free clocks they are each node's latest."""

    own: Array
    """What the receiver itself sends: entries × lanes, or like `theirs` on a port with `each`."""
    theirs: Array
    """What its neighbours would send: degree × entries × lanes."""
    honest: Array
    """Its neighbours that are up and tell no lie now: degree × lanes."""
    lying: Array
    """Those that are up and at which this fault fires: degree × lanes."""
    weights: Array
    """The weights of its combination rule if it trusts every neighbour: degree × lanes."""
    entries: slice
    """Which entries of the port these are. That is all, unless the encoding sends them in turns."""

    def copy(self) -> "Receiver":
        return deepcopy(self)


class Forging(Fault):
    """Its nodes are dishonest, and are left out of the scores."""

    acts_on_messages: ClassVar[bool] = True

    @property
    def flips_labels(self) -> bool:
        """Whether its nodes learn class C − 1 − y for y where it fires."""
        return False

    def is_informed(self, kind: str) -> bool:
        """Whether `forge_for` takes the place of `forge` on that kind of port."""
        return type(self).forge_for is not Forging.forge_for

    def forge(self, values: Array, kind: str, iteration: int) -> Array:
        """What is sent in place of `values` where the fault fires: entries × lanes, or degree ×
        entries × lanes if each neighbour gets its own."""
        raise NotImplementedError

    def forge_for(self, receiver: Receiver, kind: str, iteration: int) -> Array:
        """What each receiver gets from its lying neighbours: entries × lanes, or degree × entries ×
        lanes if each liar says something else. Here the lanes are the receivers."""
        raise NotImplementedError


class Sensing(Fault):
    def sense(self, readings: Array, iteration: int) -> Array:
        """What the node measures of x and y, 2 × lanes, where the fault fires."""
        raise NotImplementedError


class Changing(Fault):
    """Changes true filters. A node's neighbours work the change out too, to know their clusters."""

    def move(self, span: range, targeted: Array, clusters: Array) -> Array:
        """Edit the clusters, iterations × nodes. Returns where it acted. All moves come before all
        changes, so that a node follows the changes of the cluster that it moved to."""
        return np.zeros(clusters.shape, bool)

    def change(self, span: range, targeted: Array, clusters: Array, filters: Array) -> Array:
        """Edit the filters, iterations × nodes × order. Returns where it acted."""
        return np.zeros(clusters.shape, bool)
