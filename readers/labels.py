"""Node labels, which are text wherever they come from and wherever they go."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from graphlms.network.errors import InputError
from graphlms.network.graphs.graph import numbered

SHOWN = 8
_THINGS = ("node", "station", "sensor", "vertex", "site", "device")
NODE_NAMES = (
    *(thing + suffix for suffix in ("id", "") for thing in _THINGS),
    *("id", "label", "code", "name", "nodes", "location", "city"),
    *(thing + "name" for thing in _THINGS),
)

QUOTED_NUMBER = re.compile(r"""(?=.*['"‘’“”])b?['"‘’“”]*[-+]?[0-9][0-9.,eE+-]*['"‘’“”]*""")

_FORMULA = re.compile(r"'*[=+\-@]")
_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})\.0+|[0-9](\.[0-9]+)?[eE]\+0[0-9]")


def shield(text: str) -> str:
    """Text for a CSV cell: an apostrophe goes before what a spreadsheet would run as a formula.

    So it does before `'=`, which could otherwise not be told from a shielded `=`.
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unshield(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def as_label(value: object) -> str:
    """A label from a scenario or from Python, where 3 and 3.0 are "3".

    What looks the same is the same: é however it was typed, and any run of blanks.
    """
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", " ".join(str(value).replace("\ufeff", "").split()))


def cell_label(text: object) -> str:
    """A label from a cell of a table."""
    if isinstance(text, str) and text.replace(".", "").isalnum() and text.isascii():
        return text
    return unshield(as_label(text))


def plain_ids(labels: Iterable[str]) -> list[str]:
    """Undo what NumPy and pandas make of numbered nodes: 3.0 or 3.000e+00 is 3 if all are whole."""
    every = list(labels)
    spelled = [label for label in every if not label.isdecimal()]
    if not all(_FLOAT.fullmatch(label) and float(label).is_integer() for label in spelled):
        return every
    return [label if label.isdecimal() else as_label(float(label)) for label in every]


def respelled(labels: Sequence[str], known: Collection[str]) -> list[str]:
    """Each label as `known` spells it, where only its case differs and no other could be meant."""
    if not (strangers := set(labels).difference(known)):
        return list(labels)
    free = set(known).difference(labels)
    rivals = Counter(label.casefold() for label in (*strangers, *free))
    spelling = {label.casefold(): label for label in free if rivals[label.casefold()] == 2}
    return [spelling.get(x.casefold(), x) if x in strangers else x for x in labels]


def keyword(name: object) -> str:
    """A column's name without case, unit or punctuation: "Node ID" is nodeid, "Lat (°N)" is lat."""
    return re.sub(r"[(\[].*|[\W_]", "", str(name).casefold())


def name_parts(name: object) -> list[str]:
    """The words of a column's name: "PatientId" and "patient_id (new)" both have patient and id."""
    bare = re.sub(r"[(\[].*", "", str(name))
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", bare).casefold())


def is_numbering(labels: Collection[str]) -> bool:
    """Whether these are 0 to N−1, or 1 to N, in any order."""
    return any(set(labels) == set(numbered(len(labels), first)) for first in (0, 1))


def listed(labels: Iterable[object]) -> str:
    """The first few labels, quoted, for a message."""
    every = list(labels)
    shown = ", ".join(repr(str(label)[:60]) for label in every[:SHOWN])
    return shown + (f" and {len(every) - SHOWN:,} more" if len(every) > SHOWN else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def only_nodes(labels: Sequence[str], wanted: Iterable[object] | None, name: str) -> list[bool]:
    """Whether the key `only_nodes` takes each of a file's labels. Unset, it takes them all."""
    chosen = set(labels if wanted is None else respelled([*map(as_label, wanted)], labels))
    if unknown := sorted(chosen.difference(labels)):
        cause = f"only_nodes names {listed(unknown)}, but the file has {listed(labels)}"
        raise InputError(f"{name}: {cause}")
    return [label in chosen for label in labels]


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
