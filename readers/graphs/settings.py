"""The `[graph]` table of a scenario."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import MinLen

from graphlms.agents.settings import Count, Label, NonNegative, Positive, Share, Whole
from graphlms.network.graphs import generators
from graphlms.network.graphs.graph import check_size
from graphlms.network.graphs.shifts import ShiftKind
from graphlms.readers.settings import EdgeSettings, NodeFile, NodeSettings, TimedSettings

Kind = Literal[
    "sensor",
    "ring",
    "path",
    "grid",
    "star",
    "complete",
    "exponential",
    "tree",
    "erdos-renyi",
    "watts-strogatz",
    "barabasi-albert",
    "geometric",
    "regular",
    "stochastic-blocks",
    "waypoints",
]

NODES = 60
NEIGHBORS = 5

_FIXED_KINDS = {"ring", "path", "grid", "star", "complete", "exponential"}
_NODE_KEYS = {"coordinates", "only_measured", *(key.name for key in fields(NodeSettings))}
_EDGE_KEYS = {"node_list", "symmetrize", "repeated", *(key.name for key in fields(EdgeSettings))}
_DISTANCE_KEYS = {"neighbors", "cutoff"}
_TIMED_KEYS = {"time", "time_unit", "date_format", "repeat", "node_list", "only_nodes"}
_TRACE_KEYS = {"trace", "ends", "delivery", "percent", "interval", "directed", "two_way"}
_TRACE_KEYS |= {"until", "duration", "event", "loss"}
_SOURCES = ("kind", "file", "learn", "trace", "movements")


@dataclass(frozen=True, kw_only=True)
class GraphSettings(TimedSettings):
    """The source of the graph: `kind`, `file`, `coordinates`, `learn`, `trace` or `movements`."""

    kind: Kind | None = None
    """A [generated graph](networks.md#generators). With no other source, it is `sensor`."""
    file: Path | None = None
    """A [graph's file](file-formats.md#graphs), such as an edge list, a matrix or GraphML."""
    coordinates: Path | NodeFile | None = None
    """A table of nodes with latitude and longitude, or x and y. Each node is linked to its
    `neighbors` nearest. Beside `file`, `learn` or `trace`, it gives only the positions."""
    learn: Share | None = None
    """Learn the graph from this first share of the recording."""
    trace: Path | None = None
    """Links over time: a K7 file, a list of contacts or of events, or a table of deliveries."""
    movements: Path | None = None
    """A table of time, node and position, or a file of ns-2 or BonnMotion. Nodes are linked while
    they are within `range`."""
    shift: ShiftKind = "adjacency"
    """The [shift matrix](file-formats.md#shift) S of a graph filter."""
    directed: bool | None = None
    """True gives links [a direction](networks.md#directions)."""

    nodes: Count | None = None
    """The size of a generated graph: 60 by default."""
    neighbors: Count | None = None
    """Nearest nodes to link (sensor and `coordinates`: 5; `distance`: all), the degree (regular and
    watts-strogatz: 4), or the edges of each new node (barabasi-albert: 2)."""
    seed: Whole | None = None
    """Draws a random graph in place of the scenario's seed, to vary the graph alone."""
    probability: Share | None = None
    """The probability of an edge (erdos-renyi: 2 ln N / N), of an edge within a block
    (stochastic-blocks: 6 ln N / N), or of rewiring one (watts-strogatz: 0.1)."""
    crossing: Share | None = None
    """The probability of an edge between blocks (stochastic-blocks: 0.2 ln N / N)."""
    blocks: Count | None = None
    """Near-equal blocks of consecutive nodes (stochastic-blocks: 3)."""
    radius: Positive | None = None
    """Nodes this close in the unit square are linked (geometric: √(2 ln N / πN))."""
    columns: Count | None = None
    """The width of a grid: √N, rounded up, by default."""
    degree: Positive | None = None
    """The mean degree that a learnt graph aims at."""

    range: Positive | None = None
    """Metres within which moving nodes are linked (waypoints: `area` × √(2 ln N / πN))."""
    area: Positive | None = None
    """The side of the square in which nodes walk, in metres (waypoints: 100)."""
    speed: Positive | tuple[Positive, Positive] | None = None
    """Metres a second, or [least, most] to draw one for each leg (waypoints: [0.5, 1.5])."""
    pause: NonNegative | tuple[NonNegative, NonNegative] | None = None
    """Seconds at each waypoint, or [least, most] (waypoints: 0)."""
    horizon: Positive | None = None
    """The seconds for which [nodes move](networks.md#moving-nodes)."""
    repeat: bool | None = None
    """True starts `trace` or `movements` again when it ends."""
    only_nodes: Annotated[tuple[Label, ...], MinLen(1)] | None = None
    """The labels of the nodes to take from `trace` or `movements`. The others are left out."""
    two_way: bool | None = None
    """True keeps only the pairs of a `trace` that are linked both ways, each direction with its own
    delivery. Programs that need symmetric weights can then run on it."""

    node_list: Path | NodeFile | None = None
    """A table of all the nodes, which adds those that have no edge, and node attributes."""
    symmetrize: Literal["mean", "max", "min"] | None = None
    """How to merge the two directions of a pair whose weights differ. Unset, they are refused."""
    repeated: Literal["sum", "mean", "max", "min", "first", "last"] | None = None
    """How to merge the weights of a repeated edge (sum, mean, max, min), or a moving node's places
    at one time (mean, first, last). Unset, they must be equal and count once."""
    cutoff: Positive | None = None
    """With `distance`, pairs that are farther apart than this get no edge."""
    only_measured: bool | None = None
    """True leaves out the nodes that have no column in the recording."""

    def __post_init__(self) -> None:
        sources = [key for key in _SOURCES if getattr(self, key) is not None]
        if len(sources) > 1:
            raise ValueError(f"give one of {' and '.join(sources)}, not both")
        if self.learn in (0, 1):
            raise ValueError("learn must be above 0 and below 1")
        if self.distance and self.weight is not None:
            raise ValueError("give one of weight and distance, not both")
        if self.movements and self.range is None:
            raise ValueError("movements needs range, the metres within which nodes are linked")
        rules = ("mean", "first", "last") if self.movements else ("sum", "mean", "max", "min")
        if self.repeated not in (None, *rules):
            raise ValueError(f"with this source, repeated should be one of {', '.join(rules)}")
        for key in ("speed", "pause"):
            if isinstance(span := getattr(self, key), tuple) and span[0] > span[1]:
                raise ValueError(f"{key} should be [least, most]")
        if self.directed and self.symmetrize:
            raise ValueError("give one of directed and symmetrize, not both")
        # With no source named, a Python object may yet be given: `build_graph` checks again.
        if problem := self.idle_keys(also=set() if sources else self._source_keys):
            raise ValueError(problem)

    @property
    def generated(self) -> bool:
        named = (self.file, self.coordinates, self.learn, self.trace, self.movements)
        return self.kind is not None or all(source is None for source in named)

    @property
    def usual_unit(self) -> float:
        """The metres that a unit of the positions stands for."""
        return 100.0 if self.generated and self.kind != "waypoints" else 1.0

    def resolved(self) -> "GraphSettings":
        """These settings with their defaults written out."""
        usual: dict[str, Any]
        if self.generated:
            kind, nodes = self.kind or "sensor", self.nodes or NODES
            check_size("graph.nodes", nodes)
            usual = {"kind": kind, "nodes": nodes} | generators.defaults(kind, nodes)
            if kind == "waypoints":
                radius = generators.defaults("geometric", nodes)["radius"]
                usual["range"] = radius * (self.area or usual["area"])
        else:
            is_nearest = all(getattr(self, key) is None for key in _SOURCES)
            usual = {"neighbors": NEIGHBORS} if is_nearest else {}
        return replace(self, **{key: usual[key] for key in usual if getattr(self, key) is None})

    @property
    def _source_keys(self) -> set[str]:
        return {"directed"} | _NODE_KEYS | _EDGE_KEYS | (_DISTANCE_KEYS if self.distance else set())

    def idle_keys(self, also: set[str]) -> str | None:
        """A complaint about the keys that are set but have no effect with this source."""
        if self.generated:
            kind = self.kind or "sensor"
            source, used = f'kind = "{kind}"', {"kind", "nodes", *generators.defaults(kind, NODES)}
            used |= set() if kind in _FIXED_KINDS else {"seed"}
            used |= {"directed"} if kind in generators.DIRECTED_KINDS else set()
            used |= {"range", "horizon"} if kind == "waypoints" else set()
        elif self.trace is not None:
            source, used = "trace", _TRACE_KEYS | _TIMED_KEYS | (_NODE_KEYS - {"only_measured"})
        elif self.movements is not None:
            source, used = "movements", {"movements", "range", "horizon", *_TIMED_KEYS}
            used |= {"repeated", "only_placed"} | _NODE_KEYS - {"coordinates", "only_measured"}
        elif self.file is not None:
            source, used = "file", {"file", *self._source_keys}
        elif self.learn is not None:
            source, used = (
                "learn",
                {"learn", "degree", *(_NODE_KEYS if self.coordinates else ("label", "decimal"))},
            )
        else:
            source = "coordinates"
            used = {"neighbors", "directed", "node_list", *_NODE_KEYS}
        used |= set() if self.directed else {"directed"}
        given = [key.name for key in fields(self) if getattr(self, key.name) is not None]
        if idle := [key for key in given if key not in {"shift", *used, *also}]:
            verb = "has" if len(idle) == 1 else "have"
            unless = ", unless distance is set" * bool(self.file and _DISTANCE_KEYS & {*idle})
            return f"{', '.join(idle)} {verb} no effect with {source}{unless}"
        return None
