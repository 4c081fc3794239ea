"""The keys that say how to read a file, for every table of a scenario that names one."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Len

from graphlms.agents.settings import Count, Settings

Column = str | int  # a name in the header, or else a place, counted from 1
TimeUnit = Literal["ns", "us", "ms", "s", "min", "h", "d"]


@dataclass(frozen=True, kw_only=True)
class FileSettings(Settings):
    """The keys that every table and array takes."""

    separator: Annotated[str, Len(1, 1)] | None = None
    """The character between the cells. A space stands for any run of blanks."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    header: bool | None = None
    """Whether the first row names the columns, where it could be data."""
    skip: tuple[Count | str, ...] | None = None
    """Lines to leave out, by their number or their first cell, such as [1, "EOF"]."""
    ignore: tuple[Column, ...] | None = None
    """Columns to leave out."""
    cell_units: tuple[Annotated[str, Len(1)], ...] | None = None
    """Units that stand behind the numbers in the cells, such as ["ms"] or ["°C", "%"]."""
    sheet: str | None = None
    """The sheet, in a workbook that has several."""
    key: str | None = None
    """The array to take from a .mat or .npz file that holds several, such as "G.W"."""
    label: Column | bool | None = None
    """The column, attribute or array that labels the nodes, or false to go by position."""
    fold_case: bool | None = None
    """True makes one node of labels that differ only in letter case."""
    accept: tuple[str, ...] | bool | None = None
    """Answers "as it is" to the questions that it names, or with true to all of them."""
