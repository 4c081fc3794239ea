"""The keys that say what is what in a file. Most files need none of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge

from graphlms.agents.settings import Count, Positive
from graphlms.network.reading import Column, FileSettings, TimeUnit


@dataclass(frozen=True, kw_only=True)
class ColumnSettings(FileSettings):
    """The keys that recordings and tables of samples take."""

    node: Column | None = None
    """The column that holds the label of each row's node, as in a long table."""
    use: tuple[Column, ...] | None = None
    """The only columns to take, or the only nodes of a long table."""
    ignore: tuple[Column, ...] | None = None
    """Columns to leave out, or the nodes of a long table."""
    missing: tuple[str | int | float, ...] | None = None
    """Further spellings of a missed sample, such as [-999, "mq"]."""

    @property
    def named_columns(self) -> tuple[Column | None, ...]:
        """The columns that a header must hold."""
        return (self.node,)


@dataclass(frozen=True, kw_only=True)
class TableSettings(ColumnSettings):
    """How to read a recording."""

    layout: Literal["wide", "long", "transposed"] | None = None
    """`wide` has a column for each node, `long` a row for each reading, and `transposed` a row for
    each node. The first two are recognised without it."""
    time: Column | bool | tuple[Column, ...] | None = None
    """The column of times; several, from the year or date down to the second; or false."""
    value: Column | None = None
    """The column that holds the readings, in a long table or with one file a node."""
    channel: Count | None = None
    """The place on the last axis of an array of rows × nodes × channels, counted from 1."""
    date_format: str | None = None
    """A format for strptime, such as "%d/%m/%Y %H:%M", if the dates are ambiguous."""
    time_zone: str | None = None
    """Where the clocks stood, such as "Europe/Paris", if they follow summer time."""
    time_step: Positive | str | None = None
    """Round the times to this step, such as "5min" or 0.1, and average what falls together."""
    gaps: bool | None = None
    """False takes each row as one step, however its time is spaced. Else skipped times are gaps."""

    @property
    def named_columns(self) -> tuple[Column | None, ...]:
        times = self.time if isinstance(self.time, tuple) else [self.time]
        return *times, self.node, self.value


@dataclass(frozen=True, kw_only=True)
class EdgeSettings(FileSettings):
    """How to read a source of edges."""

    layout: Literal["edges", "matrix", "adjacency-list", "edge-index"] | None = None
    """The [layout](file-formats.md#graphs) of a table that could have several."""
    ends: tuple[Column, Column] | None = None
    """The columns of an edge list that hold each edge's two ends."""
    weight: Column | bool | None = None
    """The column or edge attribute with the weights ("weight"), or false to make them all 1."""
    distance: Column | bool | None = None
    """The column or edge attribute with distances or costs, or true if a matrix holds them."""
    no_edge: tuple[int | float | Literal["nan", "inf", "-inf"], ...] | None = None
    """Weights or distances that stand for no edge, such as [-1], or ["nan"] for missing ones."""


@dataclass(frozen=True, kw_only=True)
class NodeSettings(FileSettings):
    """How to read a table of nodes."""

    latitude: Column | None = None
    """The column of `coordinates` that holds the latitudes, if its name does not tell."""
    longitude: Column | None = None
    """The column of the longitudes."""
    x: Column | None = None
    """The column of x, for positions in the plane."""
    y: Column | None = None
    """The column of y."""


@dataclass(frozen=True, kw_only=True)
class NodeFile(NodeSettings):
    """A table of nodes with keys of its own."""

    file: Path


@dataclass(frozen=True, kw_only=True)
class TimedSettings(EdgeSettings, NodeSettings):
    """How to read a trace, or a table of movements."""

    time: Column | Literal[False] | tuple[Column, ...] | None = None
    """The column of times in `trace` or `movements`, or a date's and a clock's. False if the
    links never change."""
    until: Column | None = None
    """The column of a trace with the time at which each contact ends."""
    duration: Column | None = None
    """The column of a trace that says how long each contact lasts, from its time on."""
    event: Column | None = None
    """The column of a trace that says whether a link goes up or down."""
    time_unit: TimeUnit | None = None
    """The unit of times that are numbers. Default: that in the column's name, or seconds."""
    date_format: str | None = None
    """A format for strptime, such as "%d/%m/%Y %H:%M", if the dates are ambiguous."""
    delivery: Column | Literal[False] | None = None
    """The column of a trace with the share that arrives, or false if each row is a contact."""
    loss: Column | None = None
    """The column of a trace with the share that is lost."""
    percent: bool | None = None
    """Whether the deliveries are percentages."""
    interval: Annotated[float, Ge(1e-6)] | None = None
    """The seconds that each contact lasts, up to its time. Default: the step of the times."""
    only_placed: bool | None = None
    """True leaves out the rows of `movements` whose position is empty, impossible or a marker."""
