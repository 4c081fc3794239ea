"""A live class as the text of a file that defines it again, with all that it needs.

Text can travel to any actor and be stored with the results, as a plug-in's own file does.
"""

import __future__

import ast
import inspect
import sys
from importlib.util import find_spec, module_from_spec
from itertools import accumulate
from types import FunctionType, ModuleType
from typing import Any

from graphlms.agents.plugins import Plugins
from graphlms.network.errors import InputError
from graphlms.scenarios.transcribing.definitions import (
    Definition,
    definition_of,
    functions_of,
    is_installed,
)
from graphlms.scenarios.transcribing.literals import plain, spelled

_ADVICE = "it can take along modules, functions, classes, numbers, text, arrays and lists of them"


def source_of(kind: type) -> str:
    """Raises InputError unless the text gives the class as it is now."""
    script = _Script()
    script.define(kind)
    text, path = script.text(), f"<{kind.__name__}>"
    try:
        rebuilt = vars(Plugins({path: text}).module(path))
    except NameError as error:
        raise InputError(
            f"it was defined with {error.name!r}, which is gone or belongs to a function; make "
            "that a global name, or pass it through `options`"
        ) from None
    except Exception as error:
        raise InputError(f"its source cannot be run on its own: {error!r}") from None
    for name, thing in script.defined.items():
        script.check_same(name, thing, rebuilt[name])
    return text


class _Script:
    """Source in one namespace, each statement after those that it needs at once."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.statements: list[str] = []
        self.bound: dict[str, Any] = {}
        self.defined: dict[str, Any] = {}
        self.definitions: list[Definition] = []

    def text(self) -> str:
        is_lazy = any(
            d.names.get("annotations") is __future__.annotations for d in self.definitions
        )
        imports = ["from __future__ import annotations"] * is_lazy
        imports += sorted(self.imports, key=lambda line: (line.startswith("from"), line))
        return "\n\n\n".join(filter(None, ["\n".join(imports), *self.statements])) + "\n"

    def define(self, thing: Any) -> str:
        """The name under which the user's class or function is defined."""
        if known := [name for name, other in self.defined.items() if other is thing]:
            return known[0]
        name = thing.__name__ if isinstance(thing, type) else inspect.unwrap(thing).__code__.co_name
        is_lambda, definition = name == "<lambda>", definition_of(thing)
        name = f"lambda_{len(self.defined)}" if is_lambda else name
        self._is_new(name, thing)
        self.defined[name] = thing
        self.definitions.append(definition)
        _check_imports(definition, name)
        self._supply(definition, when_called=False)
        self.statements.append(f"{name} = {definition.text}" if is_lambda else definition.text)
        self._supply(definition, when_called=True)
        return name

    def _supply(self, definition: Definition, *, when_called: bool) -> None:
        for name in definition.uses(when_called=when_called):
            value = definition.names[name]
            if isinstance(value, ModuleType):
                self._module(name, value, definition.attributes_of(name))
            elif self._is_new(name, value):
                if place := _installed_place(value, name):
                    alias = f" as {name}" * (place[1] != name)
                    self.imports.add(f"from {place[0]} import {place[1]}{alias}")
                elif (expression := self._expression(value, name)) != name:
                    self.statements.append(f"{name} = {expression}")

    def _is_new(self, name: str, value: Any) -> bool:
        if name not in self.bound:
            self.bound[name] = value
            return True
        if self.bound[name] is not value and plain(self.bound[name], 0) != plain(value, 1):
            raise InputError(
                f"it needs two different things that are both called {name!r}; rename one, or in "
                "a notebook run the cells that use it again"
            )
        return False

    def _module(self, name: str, module: ModuleType, chains: list[list[str]]) -> None:
        """A module of the user's own is replaced by those of its attributes that are used."""
        is_new, own = self._is_new(name, module), module.__name__
        if is_installed(module):
            dotted = (".".join([own, *chain]) for chain in chains)
            self.imports |= {f"import {inner}" for inner in dotted if inner in sys.modules}
            if is_new and "." in name:
                self.imports.add(f"import {own}")
                self.statements.append(f"{name} = {own}")
            elif is_new:
                self.imports.add(f"import {own}" + f" as {name}" * (own != name))
            return
        if not chains:
            raise InputError(f"it uses your module {own} as a whole; name what it needs from it")
        if is_new:
            self.imports.add("import types")
            self.statements.append(f"{name} = types.SimpleNamespace()")
        for first in dict.fromkeys(chain[0] for chain in chains if hasattr(module, chain[0])):
            inner, value = f"{name}.{first}", getattr(module, first)
            if isinstance(value, ModuleType):
                self._module(inner, value, [c[1:] for c in chains if c[0] == first and c[1:]])
            elif self._is_new(inner, value):
                self.statements.append(f"{inner} = {self._expression(value, inner)}")

    def _expression(self, value: Any, name: str) -> str:
        def spell(part: Any) -> str:
            if place := _installed_place(part):
                self.imports.add(f"import {place[0]}")
                return ".".join(place)
            is_function = inspect.isfunction(inspect.unwrap(part)) and not inspect.ismethod(part)
            if is_function or isinstance(part, type):
                return self.define(part)
            raise InputError(f"it uses {name}, which holds a {type(part).__name__}; {_ADVICE}")

        return spelled(value, spell, self.imports)

    def check_same(self, name: str, live: Any, rebuilt: Any) -> None:
        """A class keeps the values that names had when it was defined, and may be changed later."""
        pairs = {name: (live, rebuilt)}
        if isinstance(live, type):
            own = {key: v for key, v in vars(live).items() if key[:2] != "__" or callable(v)}
            pairs = {f"{name}.{key}": (v, vars(rebuilt).get(key, ...)) for key, v in own.items()}
        for place, (one, other) in pairs.items():
            if other is ... or self._traits(one, is_live=True) != self._traits(other):
                raise InputError(
                    f"{place} is not what its source gives now; define {name} again, and pass "
                    "what varies through `options`"
                )

    def _traits(self, member: Any, is_live: bool = False) -> list[Any]:
        traits: list[Any] = [plain(member, None)]
        for function in functions_of(member):
            code = function.__code__
            is_copied = any(known.holds(code) for known in self.definitions)
            defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            home = sys.modules.get(function.__globals__.get("__name__", ""))
            is_foreign = code.co_filename == "<string>" or is_installed(home)  # as in a dataclass
            traits += [code.co_name, is_copied or is_foreign or not is_live]
            traits += [plain(default, None) for default in defaults]
        return traits


def _installed_place(value: Any, alias: str = "") -> tuple[str, str] | None:
    """The module and the name under which an installed package offers this very object.

    A ufunc or a type's alias may not know its own, and is then looked for as `alias`.
    """
    if plain(value, 0) == plain(value, 1):
        return None
    home, name = (str(getattr(value, key, "")) for key in ("__module__", "__name__"))
    # The outermost package that offers it is the likeliest to go on doing so.
    places = [(package, name) for package in accumulate(home.split("."), "{}.{}".format)]
    if not isinstance(value, type | FunctionType):
        modules = sorted(
            sys.modules, key=lambda module: ("._" in f".{module}", len(module), module)
        )
        places += [(module, word) for word in (alias, name) for module in modules]
    for home, name in places:
        module = sys.modules.get(home)
        if getattr(module, "__dict__", {}).get(name) is value and is_installed(module):
            return home, name
    return None


def _check_imports(definition: Definition, name: str) -> None:
    for node in ast.walk(definition.tree):
        if isinstance(node, ast.ImportFrom):
            wanted = ["." * node.level + (node.module or "")]
        else:
            wanted = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for module in wanted:
            top = module.partition(".")[0]
            spec = find_spec(top) if top not in ("", "__main__") else None
            if not is_installed(sys.modules.get(top) or (module_from_spec(spec) if spec else None)):
                raise InputError(
                    f"{name} imports {module}, which is no installed package; import what it needs "
                    "at the top of its file or in a cell"
                )
