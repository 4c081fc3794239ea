"""Refusals that a line in the scenario settles."""

import json
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from graphlms.network.errors import InputError
from graphlms.readers.settings import FileSettings, NodeFile

Answers = dict[str, dict[str, Any]]  # what may be the case, and the keys that say so
Keys = TypeVar("Keys", bound=FileSettings)
Reading = TypeVar("Reading")

TRIAL_SECONDS = 20.0
TRIAL_DEPTH = 3
"""Through so many further questions an answer is followed."""

_LISTS = ("accept", "categories", "cell_units", "ignore", "missing", "no_edge", "skip")


class Question(InputError):
    """A file leaves its reading open. A key such as "data.ignore" belongs to another table."""

    def __init__(self, cause: str, answers: Answers) -> None:
        super().__init__(cause, answers)
        self.cause, self.answers = cause, answers
        self.table: str | None = None  # none on the command line
        self.outcomes: dict[str, str] = {}  # what each answer gave when it was tried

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
            lines += [f"  {self.outcomes[case]}."] if case in self.outcomes else []
        return "\n".join(lines)


def doubt(settings: FileSettings, topics: Sequence[str], cause: str, answers: Answers) -> None:
    """Ask, unless the user has accepted all these topics as they are."""
    if settings.accept is not True and not set(topics) <= set(settings.accept or ()):
        raise Question(cause, answers | {"it is right as it is": {"accept": list(topics)}})


@contextmanager
def asking(table: str, settings: FileSettings, inside: str | None = None) -> Iterator[None]:
    """Say which table answers a question.

    `inside` is the key of that table whose value `settings` are.
    """
    try:
        yield
    except Question as question:
        if question.table is None:
            question.table = table
            _keep_lists(question, settings)
            if inside:
                own = {key: value for key, value in vars(settings).items() if value is not None}
                question.answers = {
                    case: {inside: own | keys} for case, keys in question.answers.items()
                }
        raise


def _keep_lists(question: Question, settings: FileSettings) -> None:
    for keys in question.answers.values():
        for key in keys.keys() & _LISTS:
            keys[key] = list(dict.fromkeys([*(getattr(settings, key, None) or ()), *keys[key]]))


def with_tried_answers(
    read: Callable[[Keys], Reading], settings: Keys, describe: Callable[[Reading], str]
) -> Reading:
    """Read a file. A question keeps only the answers that work, and says what each gives."""
    start = time.monotonic()
    try:
        return read(settings)
    except Question as question:
        deadline, failures = start + TRIAL_SECONDS, []
        deadline -= time.monotonic() - start  # so that the last trial ends in time
        _keep_lists(question, settings)
        for case, keys in list(question.answers.items()):
            if any("." in key for key in keys):  # another table's key changes another file
                continue
            try:
                outcome = _trial(lambda s: describe(read(s)), settings, keys, deadline, TRIAL_DEPTH)
                question.outcomes[case] = f"That {outcome}"
            except ValueError as error:
                failures.append(f"With {_as_toml(question.answers.pop(case))[2:-2]}: {error}")
        if failures and not question.answers:
            question.cause += f".\n  No key makes it readable. {failures[0].rstrip('.')}"
        raise


def _trial(
    read: Callable[[Keys], str], settings: Keys, keys: dict[str, Any], deadline: float, depth: int
) -> str:
    """What the keys lead to. Raises ValueError if no further answers give a reading."""
    if time.monotonic() > deadline:
        return "was not tried, for the file takes too long to read"
    if (changed := replace(settings, **_as_settings(keys))) == settings:
        raise InputError("the same question would come again")
    try:
        return f"gives {read(changed)}"
    except Question as question:
        _keep_lists(question, changed)
        for further in question.answers.values():
            if any(not isinstance(keys[key], list | dict) for key in keys.keys() & further):
                continue  # it would take this answer back
            with suppress(ValueError):
                if depth and not any("." in key for key in further):
                    _trial(read, changed, further, deadline, depth - 1)
                return "leads to a further question"
        raise InputError(question.cause) from None


def _as_settings(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Keys as a scenario would hold them. Only a table of nodes has keys within a key."""
    kinds: dict[type, Any] = {list: tuple, dict: lambda inner: NodeFile(**_as_settings(inner))}
    return {key: kinds[type(of)](of) if type(of) in kinds else of for key, of in keys.items()}


def _as_toml(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {_as_toml(entry)}' for key, entry in value.items())} }}"
    return json.dumps(value, ensure_ascii=False, default=str)
