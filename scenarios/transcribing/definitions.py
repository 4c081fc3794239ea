"""The source of a live class or function, whether it stands in a module or in a notebook's cell."""

import ast
import inspect
import linecache
import symtable
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from graphlms.agents.plugins import is_loaded
from graphlms.network.errors import InputError

Statement = ast.ClassDef | ast.FunctionDef | ast.Lambda


@dataclass(frozen=True)
class Definition:
    file: str
    lines: range
    text: str
    """A statement at the left margin, or the expression of a lambda."""
    names: dict[str, Any]
    """What the names around it stand for now."""

    def holds(self, code: CodeType) -> bool:
        return code.co_filename == self.file and code.co_firstlineno in self.lines

    @cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    def uses(self, *, when_called: bool) -> list[str]:
        """The outer names that it needs as it is defined, or else those that its functions need."""

        def within(scope: symtable.SymbolTable, is_called: bool) -> Iterator[str]:
            if is_called == when_called:
                symbols = scope.get_symbols()
                # In a class, `limit = limit` reads an outer name although it binds its own.
                is_open = not isinstance(scope, symtable.Function)
                used = (s for s in symbols if s.is_referenced() and (s.is_global() or is_open))
                yield from (symbol.get_name() for symbol in used)
            for inner in scope.get_children():
                is_function = isinstance(inner, symtable.Function)
                is_inline = ".0" in inner.get_identifiers()  # a comprehension
                yield from within(inner, is_called or (is_function and not is_inline))

        found = within(symtable.symtable(self.text, self.file, "exec"), False)
        return [name for name in sorted(set(found)) if name in self.names]

    def attributes_of(self, name: str) -> list[list[str]]:
        """Each a.b.c that begins with this name, as ["b", "c"]."""
        chains = {ast.unparse(n) for n in ast.walk(self.tree) if isinstance(n, ast.Attribute)}
        parts = (chain.split(".") for chain in sorted(chains))
        return [p[1:] for p in parts if p[0] == name and all(map(str.isidentifier, p))]


def is_installed(module: ModuleType | None) -> bool:
    """Whether any machine with the same packages can import it."""
    spec = getattr(module, "__spec__", None)
    if module is None or spec is None or module.__name__ == "__main__":
        return False
    if spec.name.partition(".")[0] == "graphlms" or spec.origin in ("built-in", "frozen"):
        return True
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or []), ""))
    is_package = bool({"site-packages", "dist-packages"} & set(place.parts))
    return is_package or place.is_relative_to(sysconfig.get_path("stdlib"))


def functions_of(member: Any) -> Iterator[FunctionType]:
    """The functions behind a function, a method or a property, without their decorators."""
    for name in ("__func__", "func", "fget", "fset"):
        if (inner := getattr(member, name, None)) is not None:
            yield from functions_of(inner)
    if callable(member) and isinstance(function := inspect.unwrap(member), FunctionType):
        yield function


def definition_of(thing: Any) -> Definition:
    is_class = isinstance(thing, type)
    members = vars(thing).values() if is_class else [thing]
    functions = [function for member in members for function in functions_of(member)]
    if is_class:
        prefix = f"{thing.__qualname__}."
        functions = [f for f in functions if f.__code__.co_qualname.startswith(prefix)]
    module = vars(sys.modules.get(thing.__module__) or ModuleType(""))
    code = functions[0].__code__ if functions else None
    for file in [code.co_filename] if code else _files_of(module):
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        _check_unchanged(thing, file, text, functions)
        if statement := _statement(thing, text, code):
            names = dict(functions[0].__globals__ if functions else module)
            names |= _enclosing(functions) | (_bases(thing, statement) if is_class else {})
            return Definition(file, _lines(statement), _text(text, statement), names)
    raise InputError(
        f"Python has no source for {thing.__qualname__}; define it in a file or a notebook's cell"
    )


def _is_cell(file: str) -> bool:
    """A notebook leaves its cells in the cache of lines, with no time of change."""
    return linecache.cache.get(file, ())[1:2] == (None,)


def _files_of(module: dict[str, Any]) -> list[str]:
    """Where a class with no function may stand: in its module, or else in the latest cell."""
    if module.get("__file__"):
        return [module["__file__"]]
    return [file for file in reversed(linecache.cache) if _is_cell(file) and not is_loaded(file)]


def _statement(thing: Any, text: str, code: CodeType | None) -> Statement | None:
    nodes: list[Any] = []
    with suppress(SyntaxError):
        nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, Statement)]
    if isinstance(thing, type):
        found = [n for n in nodes if isinstance(n, ast.ClassDef) and n.name == thing.__name__]
        line = code.co_firstlineno if code else vars(thing).get("__firstlineno__")
        found = [node for node in found if line is None or line in _lines(node)]
    else:
        assert code
        found = [node for node in nodes if getattr(node, "name", "<lambda>") == code.co_name]
        found = [node for node in found if _lines(node).start == code.co_firstlineno]
    if len(found) > 1:
        raise InputError(
            f"{thing.__qualname__} may be any of several definitions, as in line "
            f"{found[1].lineno}; give each a name and a line of its own"
        )
    return found[0] if found else None


def _lines(statement: Statement) -> range:
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return range(first, (statement.end_lineno or first) + 1)


def _text(text: str, statement: Statement) -> str:
    """The source at the left margin, with its comments unless the move would change a string."""
    if not isinstance(statement, ast.Lambda):
        span, margin = _lines(statement), statement.col_offset
        lines = text.split("\n")[span.start - 1 : span.stop - 1]
        moved = "\n".join(line[margin:] if line[:margin].isspace() else line for line in lines)
        with suppress(SyntaxError):
            if ast.dump(ast.parse(moved).body[0]) == ast.dump(statement):
                return moved
    return ast.unparse(statement)


def _enclosing(functions: list[FunctionType]) -> dict[str, Any]:
    """The variables that they take from a function around them."""
    names = {}
    for function in functions:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            with suppress(ValueError):  # not assigned yet
                names[name] = cell.cell_contents
    names.pop("__class__", None)
    return names


def _bases(kind: type, statement: Any) -> dict[str, type]:
    """A base's name may be a function's own, or stand for a newer class by now."""
    pairs = zip(statement.bases, kind.__bases__, strict=False)
    return {node.id: base for node, base in pairs if isinstance(node, ast.Name)}


def _check_unchanged(thing: Any, file: str, text: str, functions: list[FunctionType]) -> None:
    def within(code: CodeType) -> Iterator[CodeType]:
        yield code
        for constant in code.co_consts:
            yield from within(constant) if isinstance(constant, CodeType) else ()

    if _is_cell(file) or not text:
        return
    compiled = set()
    with suppress(SyntaxError):
        compiled = set(within(compile(text, file, "exec", dont_inherit=True)))
    for code in (function.__code__ for function in functions):
        is_rewritten = any("@" in name for inner in within(code) for name in inner.co_names)
        if code not in compiled and not is_rewritten:  # as pytest rewrites assertions
            raise InputError(
                f"{file} has changed since {thing.__qualname__} was imported; import it anew"
            )
