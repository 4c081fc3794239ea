"""The `[search]` table of a scenario: its own keys, and the scenario's keys that it moves."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le, MinLen

from graphlms.agents.settings import Count, Settings, Whole
from graphlms.network.errors import InputError
from graphlms.scenarios.schema.validation import validated

MAX_TRIALS = 10_000
PassingFault = Literal["loss", "delay", "duplicate", "noise", "corrupt", "sleep", "crash"]
_FORMS = "a list of values, { from = 0.1, to = 1 } or { choose = 2 }"


@dataclass(frozen=True, kw_only=True)
class SearchSettings(Settings):
    """What [`graphlms search`](search.md) looks for. Any dotted key of the scenario may stand here
    too, with [the values to try](search.md#reference)."""

    goal: Literal["best", "worst", "break"] = "best"
    """`best` and `worst` move the dotted keys. `break` looks for a passing fault that does lasting
    harm."""
    trials: Annotated[int, Ge(1), Le(MAX_TRIALS)] = 100
    """The most trials for each algorithm. Shrinking a find takes more."""
    measure: str | None = None
    """A number of an algorithm in `summary.json`, such as `to_target.seconds`. Default: the
    headline measure."""
    better: Literal["lower", "higher"] | None = None
    """Which way the `measure` is better. Default: as the measure says; for a cost, `lower`."""
    faults: Annotated[tuple[PassingFault, ...], MinLen(1)] | None = None
    """For `break`: the kinds to draw, of `loss`, `delay`, `duplicate`, `noise`, `corrupt`, `sleep`
    and `crash`. Default: `loss`, `delay` and `crash`."""
    batch: Count | None = None
    """The trials of each algorithm that are chosen together, and so can run side by side. Default:
    a twentieth of `trials`, but from 2 to 32."""
    seed: Whole | None = None
    """Decides which trials are drawn. Default: the scenario's."""

    @property
    def batch_size(self) -> int:
        return self.batch or min(32, max(2, self.trials // 20))


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    is_whole: bool = False


@dataclass(frozen=True, kw_only=True)
class Subset(Settings):
    choose: Count
    among: Annotated[list[Any], MinLen(1)] | None = None


Domain = Range | Subset | list[Any]


def parsed_search(table: dict[str, Any]) -> tuple[SearchSettings, dict[str, Domain]]:
    """The table's own settings, and the values that each of the scenario's keys may take."""
    own = {key.name for key in fields(SearchSettings)}
    moved = {
        key: value
        for key, value in table.items()
        if key not in own and ("." in key or isinstance(value, dict | list | tuple))
    }
    settings = validated(SearchSettings, {k: table[k] for k in table if k not in moved}, "search")
    space = {key: _domain(value, f'search."{key}"') for key, value in _flattened(moved)}
    if settings.goal != "break" and settings.faults:
        raise InputError('search.faults: goes only with goal = "break"')
    if settings.goal == "break" and (space or settings.measure or settings.better):
        stray = next(iter(space), "measure" if settings.measure else "better")
        raise InputError(f"search: `break` draws faults of its own, and takes no `{stray}`")
    return settings, space


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML makes nested tables of dotted keys that are not in quotes."""
    for key, value in table.items():
        if isinstance(value, dict) and value and not value.keys() & {"from", "choose"}:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _domain(value: Any, place: str) -> Domain:
    if isinstance(value, list | tuple) and value:
        return list(value)
    if not (isinstance(value, dict) and value):
        raise InputError(f"{place}: should be {_FORMS}")
    if "choose" in value:
        return validated(Subset, value, place)
    low, high, log = value["from"], value.get("to", ""), value.get("log", False)
    if value.keys() - {"from", "to", "log"} or not isinstance(log, bool):
        raise InputError(f"{place}: a range takes `from`, `to` and `log = true`, and nothing else")
    if not (_is_number(low) and _is_number(high) and low < high):
        raise InputError(f"{place}: `from` and `to` should be numbers, the first the smaller")
    if log and low <= 0:
        raise InputError(f"{place}: with `log`, `from` should be above 0")
    return Range(low, high, log)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
