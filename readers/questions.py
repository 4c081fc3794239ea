"""Refusals that a line in the scenario settles."""

import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from graphlms.network.errors import InputError
from graphlms.readers.settings import FileSettings

Answers = dict[str, dict[str, Any]]  # what may be the case, and the keys that say so

_LISTS = ("accept", "ignore", "missing", "no_edge", "skip")


class Question(InputError):
    """A file leaves its reading open. A key such as "data.ignore" belongs to another table."""

    def __init__(self, cause: str, answers: Answers) -> None:
        super().__init__(cause, answers)
        self.cause, self.answers = cause, answers
        self.table: str | None = None  # none on the command line

    def __str__(self) -> str:
        lines = [f"{self.cause}."]
        for case, keys in self.answers.items():
            other = next(iter(keys)).rpartition(".")[0]
            values = {key.rpartition(".")[2]: _as_toml(value) for key, value in keys.items()}
            if self.table:
                more = " (add to the list, if there is one)" * bool(other)
                lines.append(f"  If {case}, set in [{other or self.table}]{more}:")
                lines += [f"    {key} = {value}" for key, value in values.items()]
            else:
                options = (f"--set {shlex.quote('='.join(pair))}" for pair in values.items())
                lines += [f"  If {case}, add:", f"    {' '.join(options)}"]
        return "\n".join(lines)


def doubt(settings: FileSettings, topics: Sequence[str], cause: str, answers: Answers) -> None:
    """Ask, unless the user has accepted all these topics as they are."""
    if settings.accept is not True and not set(topics) <= set(settings.accept or ()):
        raise Question(cause, answers | {"it is right as it is": {"accept": list(topics)}})


@contextmanager
def asking(table: str, settings: FileSettings, inside: str | None = None) -> Iterator[None]:
    """Say which table answers a question, and keep what its lists hold already.

    `inside` is the key of that table whose value `settings` are.
    """
    try:
        yield
    except Question as question:
        if question.table is None:
            question.table = table
            for keys in question.answers.values():
                for key in keys.keys() & _LISTS:
                    keys[key] = list(dict.fromkeys([*(getattr(settings, key) or ()), *keys[key]]))
            if inside:
                own = {key: value for key, value in vars(settings).items() if value is not None}
                question.answers = {
                    case: {inside: own | keys} for case, keys in question.answers.items()
                }
        raise


def _as_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {_as_toml(entry)}' for key, entry in value.items())} }}"
    return json.dumps(value, ensure_ascii=False, default=str)
