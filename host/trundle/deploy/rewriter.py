"""Rewriting the core and the firmware for a board, before mpy-cross sees them.

MicroPython inlines a `const` only within its module, and viper cannot call a function. So the
value of each declaration, and the body of each `@inline` function, is written in wherever it is
used, and the names and all that only the host needs are dropped. Line numbers stay as they were.
"""

import ast
import importlib
import re
from copy import deepcopy
from itertools import accumulate
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any, NamedTuple

from trundle_core.declare import Fields

HOST_ONLY = ("trundle_core.declare", "trundle_core.settings", "collections.abc", "typing")

_MAKERS = ("words", "octets")
_UNKNOWN = object()


class Helper(NamedTuple):
    parameters: list[str]
    body: ast.expr
    home: "_Rewriter"  # which knows the names in its body


class Module(SimpleNamespace):
    """What a module declares."""


def rewrite(sources: dict[str, str], viper: bool = True, wide: bool = False) -> dict[str, str]:
    """`sources` is by path. On a `wide` processor viper loads words unsigned, which is undone."""
    texts = {
        ".".join(PurePosixPath(path).with_suffix("").parts): text for path, text in sources.items()
    }
    done: dict[str, _Rewriter] = {}

    def declared_in(name: str) -> dict[str, Any]:
        if name not in texts:
            return {}
        if name not in done:
            done[name] = _Rewriter(name, texts[name], declared_in, viper, wide)
        return done[name].known

    for name in texts:
        declared_in(name)
    return {path: done[name].text for path, name in zip(sources, texts, strict=True)}


def edited(text: str, edits: list[tuple[Any, str]]) -> str:
    """With new text in place of each of these nodes, on as many lines."""
    data = text.encode()
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    for node, new in sorted(edits, key=lambda e: (-e[0].lineno, -e[0].col_offset)):
        breaks = "\n" * (node.end_lineno - node.lineno)
        new = f"({new}{breaks})" if isinstance(node, ast.expr) and breaks else new + breaks
        first, end = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1]
        data = data[:first] + new.encode() + data[end + node.end_col_offset :]
    return data.decode()


def without_private_names(text: str) -> str:
    """MicroPython keeps each different name on the heap, so all modules share a few numbered ones.

    Viper functions keep their names, for the benchmarks.
    """
    names, letter = [], "f"
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.FunctionDef(name, decorator_list=[]) | ast.Attribute(_, name, ast.Store()):
                names += re.findall(r"^_[a-z]\w*", name)
            case ast.ClassDef(bases=[_, *_]):
                letter = "g"  # apart from its base's
    for number, name in enumerate(dict.fromkeys(names)):
        text = re.sub(rf"\b{name}\b", f"_{letter}{number}", text)
    return text


def without_parameter_names(text: str) -> str:
    """The same for the core's parameters. Only its `create` is called by keyword."""
    edits: list[tuple[Any, str]] = []
    for function in ast.parse(text).body:
        if isinstance(function, ast.FunctionDef) and function.name != "create":
            names = {each.arg: f"_{number}" for number, each in enumerate(function.args.args)}
            for node in ast.walk(function):
                if isinstance(node, ast.arg) and node.arg in names:
                    node.arg = names[node.arg]
                    edits.append((node, ast.unparse(node)))
                elif isinstance(node, ast.Name) and node.id in names:
                    edits.append((node, names[node.id]))
    return edited(text, edits)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, name: str, text: str, declared_in: Any, viper: bool, wide: bool) -> None:
        self._name, self._declared_in, self._viper, self._wide = name, declared_in, viper, wide
        self.known: dict[str, Any] = {}
        self._edits: list[tuple[Any, str]] = []
        tree = ast.parse(text)
        kept = [statement for statement in tree.body if not self._declares(statement)]
        for statement in kept:
            self._edit_within(statement, set())
        self.text = self._without_idle_imports(edited(text, self._edits))

    def _without_idle_imports(self, text: str) -> str:
        """A module that was needed only for its declarations need not be loaded."""
        tree, edits = ast.parse(text), []
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        idle = {name for name, value in self.known.items() if isinstance(value, Module)} - used
        for statement in tree.body:
            if isinstance(statement, ast.ImportFrom):
                statement.names = [a for a in statement.names if (a.asname or a.name) not in idle]
                edits.append((statement, ast.unparse(statement) if statement.names else ""))
        return edited(text, edits)

    def _declares(self, statement: ast.stmt) -> bool:
        """Take note of a statement that is only for the host, and drop it."""
        rest = ""
        match statement:
            case ast.ImportFrom():
                statement.names = [each for each in statement.names if self._stays(statement, each)]
                rest = ast.unparse(statement) if statement.names else ""
            case ast.Assign(value=value) if self._is_declaration(value):
                exec(ast.unparse(statement), self.known)
            case ast.FunctionDef(
                name, arguments, [*_, ast.Return(ast.expr() as body)], [ast.Name("inline") as mark]
            ):
                statement.lineno = mark.lineno
                self.known[name] = Helper(
                    parameters=[a.arg for a in arguments.args], body=body, home=self
                )
            case _:
                return False
        self._edits.append((statement, rest))
        return True

    def _is_declaration(self, value: ast.expr) -> bool:
        while isinstance(value, ast.Call | ast.Attribute):
            value = value.func if isinstance(value, ast.Call) else value.value
        root = self._value(value)
        return root is not _UNKNOWN and not isinstance(root, Module | Helper)

    def _stays(self, statement: ast.ImportFrom, alias: ast.alias) -> bool:
        parents = self._name.split(".")[: -statement.level] if statement.level else []
        source, name = ".".join(filter(None, [*parents, statement.module])), alias.name
        if (source, name) == ("micropython", "const"):
            source = HOST_ONLY[0]
        if source in HOST_ONLY or (source == "trundle_core.native" and name not in _MAKERS):
            self.known[alias.asname or name] = getattr(importlib.import_module(source), name)
            return False
        if name in (theirs := self._declared_in(source)):
            self.known[alias.asname or name] = theirs[name]
            return False
        if theirs := self._declared_in(f"{source}.{name}"):
            self.known[alias.asname or name] = Module(**theirs)
        return True

    def _edit_within(self, node: ast.AST, pointers: set[str]) -> None:
        """Rewrite each outermost expression. `pointers` are the arrays of a wide viper function."""
        if isinstance(node, ast.FunctionDef):
            for mark in node.decorator_list:
                is_viper = ast.unparse(mark) == "micropython.viper"
                if is_viper and self._viper and self._wide:
                    pointers = {a.arg for a in node.args.args if ast.unparse(a).endswith(": ptr32")}
                if not (is_viper and self._viper) and self._value(mark) is not _UNKNOWN:
                    mark.col_offset -= len("@")
                    self._edits.append((mark, ""))
        if isinstance(node, ast.arg) and node.arg in self.known:
            raise SyntaxError(f"{self._name}: {node.arg} hides a declaration")
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "returns", "decorator_list"):
                continue  # MicroPython evaluates no annotation
            for child in value if isinstance(value, list) else [value]:
                # A tuple keeps its own text: `a, b = (c, d)` allocates, and `a, b = c, d` does not.
                if isinstance(child, ast.expr) and not isinstance(child, ast.Tuple):
                    new = _Signed(pointers).visit(self.visit(deepcopy(child)))
                    if ast.dump(new) != ast.dump(child):
                        self._edits.append((child, ast.unparse(new)))
                elif isinstance(child, ast.AST):
                    self._edit_within(child, pointers)

    def _value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute) and (owner := self._value(node.value)) is not _UNKNOWN:
            return (
                getattr(owner, node.attr, _UNKNOWN)
                if isinstance(owner, Module)
                else getattr(owner, node.attr)
            )
        return self.known.get(node.id, _UNKNOWN) if isinstance(node, ast.Name) else _UNKNOWN

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.AST:
        if (value := self._value(node)) is _UNKNOWN:
            return self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            raise SyntaxError(f"{self._name}: {ast.unparse(node)} hides a declaration")
        if isinstance(value, Module):
            return node
        if type(value) not in (int, str, bytes, tuple):
            raise SyntaxError(f"{self._name}: {ast.unparse(node)} is not there on a board")
        return ast.parse(repr(value), mode="eval").body

    visit_Attribute = visit_Name  # noqa: N815

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called = self._value(node.func)
        if isinstance(called, Fields):
            given = {each.arg: ast.unparse(self.visit(each.value)) for each in node.keywords}
            parts = (
                f"tuple({given[name]})" if n else f"({given[name]},)"
                for name, n in called.counts.items()
            )
            return ast.parse(" + ".join(parts).replace(",) + (", ", "), mode="eval").body
        if not isinstance(called, Helper):
            return self.generic_visit(node)
        arguments = dict(zip(called.parameters, map(self.visit, node.args), strict=True))
        inlined: ast.AST = _Given(arguments).visit(called.home.visit(deepcopy(called.body)))
        return inlined


class _Given(ast.NodeTransformer):
    """Puts a call's arguments in place of a helper's parameters."""

    def __init__(self, arguments: dict[str, ast.expr]) -> None:
        self._arguments, self._used = arguments, set[str]()

    def visit_Name(self, node: ast.Name) -> ast.AST:
        argument = self._arguments.get(node.id, node)
        if node.id in self._used and any(isinstance(each, ast.Call) for each in ast.walk(argument)):
            raise SyntaxError(f"{ast.unparse(argument)} would be called twice")
        self._used.add(node.id)
        return deepcopy(argument)


class _Signed(ast.NodeTransformer):
    def __init__(self, pointers: set[str]) -> None:
        self._pointers = pointers

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and ast.unparse(node.value) in self._pointers:
            return ast.parse(f"{ast.unparse(node)} << 32 >> 32", mode="eval").body
        return node
