"""Checking a table against its settings class, with errors in the file's own terms."""

import difflib
import json
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from graphlms.network.errors import InputError

T = TypeVar("T")
_adapter: Any = cache(TypeAdapter)
_WRONG_SHAPE = ("_type", "literal_error")
_WORDS = {
    "Input should": "should",
    "a valid array": "a list",
    "an object": "a table",
    "a valid ": "a ",
    "a integer": "an integer",
    "Value error, ": "",
    "Tuple should": "should",
    "List should": "should",
    " after validation": "",
}


def validated(kind: type[T], table: Any, place: str = "") -> T:
    """Validate strictly: "0.1" and true are no numbers. InputError has a line per mistake."""
    try:
        text = json.dumps(table, default=_plain)
    except TypeError as error:
        raise InputError(f"{place or 'the scenario'}: {error}") from None
    try:
        return _adapter(kind).validate_json(text, strict=True)
    except ValidationError as error:
        raise InputError("\n".join(_complaints(kind, table, error.errors(), place))) from None


def nearest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`."""
    known = list(choices)
    close = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    listing = f"the choices are {', '.join(known)}"
    return f"did you mean {close[0]!r}?" if close else listing


def _plain(value: Any) -> Any:
    """NumPy values as Python's, and paths and dates as text."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else str(value)


def _complaints(kind: type, table: Any, errors: list[Any], place: str) -> Iterator[str]:
    located = [(_path(table, error), error) for error in errors]
    for path in dict.fromkeys(path for path, _ in located):
        here = [error for at, error in located if at == path]
        # Each branch of a union complains. Those that took the value's shape say more.
        fitting = [error for error in here if not error["type"].endswith(_WRONG_SHAPE)]
        is_deeper = any(at[: len(path)] == path and at != path for at, _ in located)
        if is_deeper and all(error["type"] == "too_short" for error in fitting):
            continue
        key = ".".join(filter(None, [place, *map(str, path)]))
        yield ": ".join(filter(None, [key, _cause(kind, path, fitting or here)]))


def _path(table: Any, error: Any) -> tuple[Any, ...]:
    """The error's location without pydantic's names for the branches of unions."""
    path = []
    for step in error["loc"]:
        is_index = isinstance(table, list | tuple) and isinstance(step, int) and step < len(table)
        if is_index or (isinstance(table, dict) and step in table):
            table = table[step]
            path.append(step)
    return (*path, error["loc"][-1]) if error["type"] == "missing" else tuple(path)


def _cause(kind: type, path: tuple[Any, ...], errors: list[Any]) -> str:
    first = errors[0]
    if first["type"] == "unexpected_keyword_argument":
        return f"unknown key; {nearest(path[-1], _keys(_hint(kind, path[:-1])))}"
    if first["type"] == "missing":
        return "is missing"
    cause = " or ".join(dict.fromkeys(error["msg"] for error in errors))
    for theirs, ours in _WORDS.items():
        cause = cause.replace(theirs, ours)
    if first["type"] in ("value_error", "too_short", "too_long"):
        return cause
    given = json.dumps(first["input"], default=_plain, ensure_ascii=False)
    cause = f"{cause.replace(' or should be', ' or')}, not {given[:60]}"
    words = [w for h in _within(_hint(kind, path)) if get_origin(h) is Literal for w in get_args(h)]
    if isinstance(first["input"], str) and (hint := nearest(first["input"], words)).endswith("?"):
        return f"{cause}; {hint}"
    return cause


def _hint(hint: Any, path: tuple[Any, ...]) -> Any:
    for step in path:
        hint = _keys(hint).get(step, hint)
    return hint


def _keys(hint: Any) -> dict[str, Any]:
    table: Any = next(filter(is_dataclass, _within(hint)), None)
    hints = get_type_hints(table) if table else {}
    return {key.name: hints[key.name] for key in fields(table)} if table else {}


def _within(hint: Any) -> Iterator[Any]:
    yield hint
    for argument in get_args(hint):
        yield from _within(argument)
