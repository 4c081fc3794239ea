"""Node labels, which are text wherever they come from and wherever they go."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from graphlms.network.errors import InputError
from graphlms.network.graph import numbered

SHOWN = 8

_FORMULA = re.compile(r"'*[=+\-@]")


def shield(text: str) -> str:
    """Text for a CSV cell: an apostrophe goes before what a spreadsheet would run as a formula.

    So it does before `'=`, which could otherwise not be told from a shielded `=`.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unshield(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def as_label(value: object) -> str:
    """A label from a scenario or from Python: 3 and 3.0 are "3", and é is é however typed."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", str(value).strip())


def cell_label(text: str) -> str:
    """A label from a cell of a table."""
    return unshield(as_label(text))


def keyword(name: object) -> str:
    """A column's name without case, unit or punctuation: "Node ID" is nodeid, "Lat (°N)" is lat."""
    return re.sub(r"[(\[].*|[\W_]", "", str(name).casefold())


def is_numbering(labels: Collection[str]) -> bool:
    """Whether these are 0 to N−1, or 1 to N, in any order."""
    return any(set(labels) == set(numbered(len(labels), first)) for first in (0, 1))


def listed(labels: Iterable[object]) -> str:
    """The first few, quoted, for a message."""
    every = list(labels)
    shown = ", ".join(repr(str(label)[:60]) for label in every[:SHOWN])
    return shown + (f" and {len(every) - SHOWN:,} more" if len(every) > SHOWN else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_distinct(labels: Sequence[str], name: str, what: str = "node") -> None:
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise InputError(f"{name}: more than one {what} is labelled {listed(repeated)}")


def check_match(labels: Collection[str], nodes: Collection[str], name: str, what: str) -> None:
    """Refuse labels that are not exactly the graph's nodes, listing those that differ."""
    given, known = set(labels), set(nodes)
    sides = []
    if strangers := [label for label in labels if label not in known]:
        sides.append(f"not in the graph: {listed(strangers)}")
    if absent := [label for label in nodes if label not in given]:
        sides.append(f"nodes with no {what}: {listed(absent)}")
    if sides:
        raise InputError(f"{name}: the labels differ from the graph's; {'; '.join(sides)}")
