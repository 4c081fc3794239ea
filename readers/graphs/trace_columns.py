"""Which columns of a trace hold the times, the nodes, and what happened to their link."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.graphs.edge_lists import SOURCES, TARGETS
from graphlms.readers.labels import counted, keyword, listed
from graphlms.readers.questions import Answers, Question
from graphlms.readers.settings import TimedSettings
from graphlms.readers.tables import roles
from graphlms.readers.tables.cells import below_units
from graphlms.readers.tables.numbers import FLAGS, is_number, is_text, unit_answer, words_in
from graphlms.readers.tables.seconds import TIME_NAMES, time_columns, with_units
from graphlms.readers.tables.table import Table
from graphlms.readers.tables.times import is_time

EVENTS = dict.fromkeys(("up", "on", "start", "open", "connect", "connected"), "1")
EVENTS |= dict.fromkeys(("down", "off", "end", "stop", "close", "disconnect", "disconnected"), "0")
STATES = EVENTS | FLAGS | {"ok": "1", "received": "1", "lost": "0", "failed": "0"}
"""The words that may stand for 1 and 0 in a column of events or deliveries."""

_ENDS = (
    (SOURCES, TARGETS),
    *(((one,), (other,)) for one, other in ("ij", "uv", ("sender", "receiver"), ("tx", "rx"))),
    *(((f"{thing}1",), (f"{thing}2",)) for thing in ("node", "id")),
)
_STARTS = with_units("start", "starttime", "tstart", "begin")
# What a further column can say of its row, by the key that names it.
_KINDS = {
    "delivery": ("delivery", "pdr", "prr", "deliveryratio", "deliveryrate"),
    "until": with_units("end", "endtime", "tend", "stop", "stoptime", "until"),
    "duration": with_units("duration"),
    "loss": (),
    "event": (),
}
_MEANINGS = {
    "delivery": "is the share that arrives",
    "loss": "is the share that is lost",
    "event": "says whether the link goes up or down",
    "until": "is when the contact ends",
    "duration": "is how long the contact lasts",
}


@dataclass
class Columns:
    time: list[int] = field(default_factory=list)
    """Empty if the links never change."""
    ends: list[int] = field(default_factory=list)
    kind: str | None = None
    """The key that names the column `value`. With none, each row is a contact on a grid."""
    value: int | None = None
    channel: int | None = None

    @property
    def taken(self) -> list[int | None]:
        return [*self.time, *self.ends, self.value, self.channel]

    @property
    def has_deliveries(self) -> bool:
        return self.kind in ("delivery", "loss")


def headed(table: Table, settings: TimedSettings) -> Table:
    """The rows of a trace, under their names if they have any."""
    if table.names is None and table.width > 4 and is_number(table.head[0][0]):
        is_link = (table.cells[1] == "CONN").to_numpy()
        if is_link.any():  # the ONE simulator's events, among which are those of messages
            return _from_one(table, is_link)
    times = settings.time if isinstance(settings.time, tuple) else [settings.time]
    keys = (*times, *(getattr(settings, kind) for kind in _KINDS), *(settings.ends or ()))
    known = {*TIME_NAMES, *(keyword(key) for key in keys if isinstance(key, str))}

    def fits(row: list[str]) -> bool:
        words = set(map(keyword, row))
        is_known = words & known or any(words & {*a} and words & {*b} for a, b in _ENDS)
        return len(row) > 2 and not any(map(is_number, row)) and bool(is_known)

    found = table.find_header(fits)
    if found is None and table.names is None:
        timed = [
            any(is_number(c) or is_time(c) or unit_answer(c) for c in row) for row in table.head
        ]
        whole = [len(row) >= 3 for row in table.head]
        first = int(np.argmax(np.logical_and(timed, whole)))
        is_above = first > 0 and len(table.head[first - 1]) == len(table.head[first])
        if is_above if settings.header is None else settings.header:
            found = table.with_header(max(first - 1, 0))
        else:
            found = table.below_titles(first).named(None)
    table = below_units(found or table)
    if table.cells.empty or table.width < 3:
        raise _too_little(table)
    return table


def _from_one(table: Table, is_link: np.ndarray) -> Table:
    if others := int((~is_link).sum()):
        table.notes.append(f"left out {counted(others, 'line')} without CONN, which set no link")
    links = table.only(is_link)
    names = ("time", "CONN", "source", "target", "event", "interface")
    return links.named(names[: links.filled_width])


def _too_little(table: Table) -> InputError:
    cause = "a trace needs rows of a source, a target, and a time or a delivery"
    return InputError(f"{table.name}: {cause}; a graph that never changes goes in `file`")


def find_columns(table: Table, settings: TimedSettings) -> Columns:
    """By the keys, then by the columns' names, and then by what they hold."""
    found = Columns(ends=[table.column(end, "ends") for end in settings.ends or ()])
    if len(kinds := [kind for kind in _KINDS if getattr(settings, kind)]) > 1:
        raise InputError(f"{table.name}: give one of {' and '.join(kinds)}, not both")
    for kind in kinds:
        found.kind, found.value = kind, table.column(getattr(settings, kind), kind)

    def free(names: tuple[str, ...] | None = None) -> list[int]:
        unused = table.unused(found.taken)
        unused = [column for column in unused if not roles.is_index(table, column)]
        return unused if names is None else [c for c in table.columns_like(names) if c in unused]

    found.time = time_columns(table, settings, free())
    pairs = [[*a[:1], *b[:1]] for a, b in (map(free, names) for names in _ENDS) if a and b]
    if not found.ends and (len(pairs) == 1 or (found.time and len(free()) == 2)):
        found.ends = pairs[0] if pairs else free()
    if not found.time and settings.time is None:
        found.time = free(_STARTS)[:1]
    for kind, names in _KINDS.items():
        named = free(names) or [c for c in free() if _holds(table, c, kind)]
        if kind == "delivery":  # even if a key gave it another role, which is then refused
            named += [c for c in table.columns_like(names) if c in found.taken]
        if named and found.kind is None and getattr(settings, kind) is not False:
            found.kind, found.value = kind, named[0]
    if found.has_deliveries:
        found.channel = (*free(("channel", "channels")), None)[0]
    _settle_time_and_ends(table, settings, found, free(), pairs)
    is_open = found.kind is None and table.names is None and settings.delivery is None
    if is_open and len(rest := free()) == 1 and _are_shares(table, rest[0]):
        found.kind, found.value = "delivery", rest[0]
    if not found.time and not found.has_deliveries:
        raise _too_little(table)
    ignored = table.columns(settings.ignore or ())
    kind = found.kind or ""
    roles.check_roles(
        table, {"time": found.time, "ends": found.ends, kind: [found.value], "ignore": ignored}
    )
    return found


def _holds(table: Table, column: int, kind: str) -> bool:
    """Whether a column's words show that it is of this kind."""
    name = keyword(table.key(column))
    if kind == "event" and is_text(table, column) and _mostly(table, column, EVENTS):
        # Rows that all say "up" may be a list of contacts.
        return name == "event" or len({EVENTS.get(word) for word in words_in(table, column)}) > 1
    is_named = name in ("received", "delivered", "success")
    return kind == "delivery" and is_named and _are_states(table, column)


def _mostly(table: Table, column: int, words: Collection[str]) -> bool:
    """A slip among such words is to be named, and no cause to leave the column out."""
    return table.cells[column].astype("str").str.strip().str.lower().isin(words).mean() > 0.5


def _are_states(table: Table, column: int) -> bool:
    if is_text(table, column):
        return _mostly(table, column, STATES)
    return words_in(table, column) <= {"0", "1", "true", "false"}


def _numbers(table: Table, column: int) -> pd.Series:
    """Roughly, to judge a column by: NaN for what is no number."""
    text = table.cells[column].astype("str").str.strip(" %").str.replace(",", ".")
    return pd.to_numeric(text, errors="coerce")


def _are_shares(table: Table, column: int) -> bool:
    values = _numbers(table, column)
    return bool(values.between(0, 1).all() and (values % 1).any())


def _may_be_time(table: Table, column: int) -> bool:
    first = str(table.cells[column].iat[0]).strip()
    return is_time(first) or (
        not first.startswith("-") and bool(is_number(first) or unit_answer(first))
    )


def _settle_time_and_ends(
    table: Table, settings: TimedSettings, found: Columns, free: list[int], named: list[list[int]]
) -> None:
    """Where no name tells them, take `t i j` or `i j delivery` if that fits, and else ask."""
    pairs = [found.ends] if found.ends else named or _likely_ends(table, free)
    is_open = not found.time and settings.time is None
    if table.names is None and pairs[:1] == [[1, 2]] and (is_open or found.time == [0]):
        rises = [_numbers(table, column).is_monotonic_increasing for column in (0, 2)]
        # Some collections list `i j t`, and times are in order.
        if _may_be_time(table, 0) and (found.ends or found.time or rises != [False, True]):
            found.time, found.ends = [0], [1, 2]
            return
        pairs += [[0, 1]] * ([0, 1] not in pairs)
    if not pairs:
        raise InputError(f"{table.name}: no two columns side by side hold nodes; `ends` names them")
    times = [column for column in free if column not in pairs[0] and _may_be_time(table, column)]
    if len(pairs) == 1:
        found.ends = pairs[0]
        is_fixed = not times or not table.cells[found.ends].duplicated().any()
        is_bare = table.names is None and len(times) == 1 and _are_shares(table, times[0])
        if not is_open or not times or (is_fixed and (found.has_deliveries or is_bare)):
            return
    answers: Answers = {}
    for pair in pairs:
        nodes = f"the nodes are {' and '.join(map(table.title, pair))}"
        keys: dict[str, Any] = {} if len(pairs) == 1 else {"ends": [*map(table.key, pair)]}
        for column in [c for c in free if c not in pair and _may_be_time(table, c)][:4] * is_open:
            title, key = table.title(column), table.key(column)
            answers[f"the time is column {title}, and {nodes}"] = {"time": key} | keys
            if found.kind is None and len(free) - len(set(free) & set(pair)) == 1:
                case = f"column {title} {_MEANINGS['delivery']} at all times, and {nodes}"
                answers[case] = {"time": False, "delivery": key} | keys
        if not is_open:
            answers[nodes] = keys
        elif found.has_deliveries:
            answers[f"there is no time, and {nodes}"] = {"time": False} | keys
    cause = f"it is not clear which columns hold the time and the nodes: {listed(table.head[0])}"
    raise Question(f"{table.place(0)}: {cause}", answers)


def _likely_ends(table: Table, free: list[int]) -> list[list[int]]:
    """Columns side by side with labels of one sort, those with most labels in common first."""
    top = table.only(slice(5000))
    labels = {
        column: set(top.labels(column, required=False))
        for column in free[:12]
        if roles.may_label(top, column) and not is_time(str(top.cells[column].iat[0]).strip())
    }
    shared = {
        (a, b): len(labels[a] & labels[b]) / len(labels[a] | labels[b])
        for a, b in pairwise(free)
        # Words further back describe the nodes, as their classes do in SocioPatterns.
        if {a, b} <= labels.keys() and not (is_text(top, a) and free.index(a) > 2)
    }
    alike = [pair for pair in shared if is_text(top, pair[0]) == is_text(top, pair[1])]
    ranked = sorted(alike or shared, key=lambda pair: (-shared[pair], pair != (1, 2)))
    return [list(pair) for pair in ranked if 2 * shared[pair] >= shared[ranked[0]]]


def account_for_rest(
    table: Table, settings: TimedSettings, found: Columns, ends: np.ndarray
) -> None:
    """`ends` are the rows' two nodes. Only words can describe a node: a number may be a reading."""
    taken = found.taken + table.columns_like(_KINDS["delivery"] * (settings.delivery is False))

    def of_node(column: int) -> bool:
        is_word = is_text(table, column) and not _are_states(table, column)
        is_word = is_word and not roles.says_no(table, column)
        repeated = [nodes for nodes in ends if 2 * len(np.unique(nodes)) <= len(nodes)]
        described = (roles.describes(table, column, nodes) for nodes in repeated)
        return is_word and not _may_be_time(table, column) and any(described)

    def uses(column: int) -> Answers:
        kinds = ["until", "duration"] * _may_be_time(table, column)
        if _are_states(table, column):
            kinds = ["delivery", "loss", "event"]
        elif _are_shares(table, column):
            kinds = ["delivery", "loss"]
        elif 10 < _numbers(table, column).max() <= 100:  # percentages
            kinds = ["delivery", *kinds]
        title, key = table.title(column), table.key(column)
        return {f"{title} {_MEANINGS[kind]}": {kind: key} for kind in kinds if not found.kind}

    roles.account_for(table, taken, of_node, uses)
