"""Decentralized learning over graphs, emulated with one Ray actor per node."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphlms.emulator import Emulator, run, search
    from graphlms.learning import GRASCale
    from graphlms.network.errors import InputError, RunError
    from graphlms.scenarios.schema.scenario import Scenario
    from graphlms.study.result import Result, load

__version__ = "0.2.0"
__all__ = [
    "Emulator",
    "GRASCale",
    "InputError",
    "Result",
    "RunError",
    "Scenario",
    "load",
    "run",
    "search",
]

# Every actor imports this module, so it loads nothing until a name is asked for.
_HOMES = {
    "Emulator": "emulator",
    "GRASCale": "learning",
    "InputError": "network.errors",
    "Result": "study.result",
    "RunError": "network.errors",
    "Scenario": "scenarios.schema.scenario",
    "load": "study.result",
    "run": "emulator",
    "search": "emulator",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'graphlms' has no attribute {name!r}")
    return getattr(import_module(f"graphlms.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
