"""Every column is accounted for: it is used, or ignored, or describes a node, or is asked about."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from graphlms.network.errors import InputError
from graphlms.readers.labels import keyword, listed, name_parts
from graphlms.readers.questions import Answers, Question
from graphlms.readers.tables.numbers import is_flag, is_text, words_in
from graphlms.readers.tables.table import Table

_IDS = ("id", "index", "idx", "row", "rowid", "sampleid", "rownames", "no", "nr", "uuid", "key")
_NO = {"down", "off", "inactive", "lost", "failed"}
_FRACTION = r"\s*[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*([eE][-+]?[0-9]+)?\s*"


def check_roles(table: Table, roles: Mapping[str, Sequence[int | None]]) -> None:
    """Refuse a column that has two roles."""
    known: dict[int, str] = {}
    for role, columns in roles.items():
        for column in (column for column in columns if column is not None):
            if column in known:
                twice = (
                    f"twice in {role}" if known[column] == role else f"{known[column]} and {role}"
                )
                raise InputError(f"{table.name}: the column {table.title(column)} would be {twice}")
            known[column] = role


def columns_worded(table: Table, words: Collection[str], among: Collection[int]) -> list[int]:
    """The columns with one of these words in their names, as "vehicle_x" has x."""
    return [c for c in among if table.names and set(name_parts(table.names[c])) & set(words)]


def is_index(table: Table, column: int) -> bool:
    """Whether it is the unnamed first column in which pandas and R label the rows."""
    is_unnamed = column == 0 and table.names and table.names[0] in ("", "#", "Unnamed: 0")
    return bool(is_unnamed) and may_label(table, 0)


def is_named_id(table: Table, column: int) -> bool:
    name = table.key(column)
    return keyword(name) in _IDS or name_parts(name)[-1:] in (["id"], ["uuid"])


def may_label(table: Table, column: int) -> bool:
    """Labels are words or whole numbers, and no fractions."""
    cells = table.cells[column]
    return cells.dtype.kind not in "Mm" and not cells.astype("str").str.fullmatch(_FRACTION).any()


def is_constant_word(table: Table, column: int) -> bool:
    """One word in every row says nothing of any, unless it is a no."""
    is_word = is_text(table, column) and not says_no(table, column)
    return is_word and table.cells[column].nunique(dropna=False) == 1


def says_no(table: Table, column: int) -> bool:
    """Whether a column may say of some rows that they do not hold."""
    return is_flag(table, column) or (
        is_text(table, column) and bool(words_in(table, column) & _NO)
    )


def describes(table: Table, column: int, nodes: np.ndarray) -> bool:
    """Whether a column has one value for each of the `nodes`, which number the rows' nodes."""
    values = pd.factorize(table.cells[column])[0]
    first = np.empty(nodes.max() + 1, values.dtype)
    first[nodes] = values
    return bool((first[nodes] == values).all())


def account_for(
    table: Table,
    taken: Collection[int | None],
    of_node: Callable[[int], bool],
    uses: Callable[[int], Answers] = lambda column: {},
) -> None:
    """Ask about the columns that are left. `uses` gives the roles that each could have."""
    idle, spare = list[int](), list[int]()
    for column in table.unused(taken):
        is_row_id = is_named_id(table, column) and table.cells[column].is_unique
        is_idle = is_row_id or is_index(table, column) or is_constant_word(table, column)
        is_unit = name_parts(table.key(column))[-1:] in (["unit"], ["units"])
        (idle if (is_idle or of_node(column)) and not is_unit else spare).append(column)
    if spare and table.settings.accept is not True:
        answers = {case: keys for column in spare[:4] for case, keys in uses(column).items()}
        keys = [table.key(column) for column in spare]
        which = f"the column{'s' * (len(keys) > 1)} {', '.join(map(repr, keys[:8]))}"
        cells = listed(table.cells[spare].iloc[0].astype("str").fillna(""))
        cause = f"{table.place(0)}: nothing says what {which} should be used for: {cells}"
        raise Question(cause, answers | {"that is of no use here": {"ignore": keys}})
    if idle or spare:
        table.notes.append(f"did not use the columns {listed(map(table.key, idle + spare))}")
