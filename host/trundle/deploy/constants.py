"""Writing the value of every `const` in where it is used, before mpy-cross sees the source.

MicroPython does so only within a module, and keeps each public one in memory by name. Doing it
across modules saves heap, and two look-ups for each use. TYPE_CHECKING goes the same way, and
takes the code under it along. Line numbers stay as they were.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

Tables = dict[str, dict[str, int]]  # by module, then name


def inline_constants(sources: dict[str, str]) -> dict[str, str]:
    """`sources` is by path. No two modules that define constants may share a name."""
    trees = {path: ast.parse(text) for path, text in sources.items()}
    tables: Tables = {}
    for path, tree in trees.items():
        table = tables.setdefault(PurePosixPath(path).stem, {})
        for name, statement in _definitions(tree):
            table[name] = eval(ast.unparse(statement.value), {"const": int}, table)
    mentions = Counter(re.findall(r"\w+", " ".join(sources.values())))
    inlined = {}
    for path, tree in trees.items():
        lines = sources[path].encode().split(b"\n")
        edits = dict(_edits(tree, dict(tables[PurePosixPath(path).stem]), tables))
        edits |= dict.fromkeys(_unused_names(tree, mentions), "")
        for node, text in sorted(edits.items(), key=lambda edit: -edit[0].col_offset):
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            line = (
                lines[first][: node.col_offset] + text.encode() + lines[last][node.end_col_offset :]
            )
            lines[first : last + 1] = [line, *[b""] * (last - first)]
        inlined[path] = b"\n".join(lines).decode()
    return inlined


def _definitions(tree: ast.Module) -> Iterator[tuple[str, ast.Assign]]:
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name == "TYPE_CHECKING" or _is_const(value):
                yield name, statement


def _unused_names(tree: ast.Module, mentions: Counter[str]) -> Iterator[ast.stmt]:
    """Tuples of words that only the host prints."""
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Tuple(words)) if mentions[name] == 1:
                if all(isinstance(word, ast.Constant) for word in words):
                    yield statement


def _is_const(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and ast.unparse(value.func) == "const"


def _edits(
    tree: ast.Module, known: dict[str, int], tables: Tables
) -> Iterator[tuple[ast.stmt | ast.expr, str]]:
    definitions = [statement for _, statement in _definitions(tree)]
    modules = set()
    for statement in tree.body:
        if statement in definitions:
            yield statement, ""
        elif isinstance(statement, ast.ImportFrom):
            theirs = tables.get((statement.module or "").rpartition(".")[2], {})
            known |= {
                each.name: theirs[each.name] for each in statement.names if each.name in theirs
            }
            statement.names = [each for each in statement.names if each.name not in theirs]
            modules |= {each.name for each in statement.names} & tables.keys()
            yield statement, ast.unparse(statement) if statement.names else ""
        else:
            for node in ast.walk(statement):
                match node:
                    case ast.Name(name, ast.Load()) if name in known:
                        yield node, f"({known[name]})"
                    case ast.Attribute(ast.Name(owner), name) if (
                        owner in modules and name in tables[owner]
                    ):
                        yield node, f"({tables[owner][name]})"
