"""Making code for the virtual board tell its clock how much it computes.

Each block of bytecode reports its size as it runs, in nodes of its syntax tree. That is the same
on every run and machine. docs/simulator.md says how it becomes an estimate of time.
"""

import ast
from collections.abc import Iterator

from trundle.deploy.rewriter import edited

SPEND = "_spend"  # the stand-ins make it a built-in, which returns None

_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_SIMPLE = ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr | ast.Return | ast.Pass


def metered(text: str) -> str:
    """Line numbers stay as they were."""
    edits: list[tuple[ast.AST, str]] = []
    for function in ast.walk(ast.parse(text)):
        if isinstance(function, ast.FunctionDef) and not function.decorator_list:  # so not viper
            edits += _meters(function.body)
    return edited(text, edits)


def _meters(block: list[ast.stmt]) -> Iterator[tuple[ast.AST, str]]:
    size = sum(map(_size, block))
    for statement in block:
        if size and isinstance(statement, ast.If):
            yield statement.test, f"{SPEND}({size}) or ({ast.unparse(statement.test)})"
            size = 0
        elif size and isinstance(statement, _SIMPLE):
            point = ast.Pass(lineno=statement.lineno, col_offset=statement.col_offset)
            point.end_lineno, point.end_col_offset = point.lineno, point.col_offset
            yield point, f"{SPEND}({size}); "
            size = 0
        for name in _BLOCKS:
            yield from _meters(getattr(statement, name, []))


def _size(node: ast.AST) -> int:
    """Without the blocks inside it, which report for themselves."""
    inner = (
        value
        for name, value in ast.iter_fields(node)
        if isinstance(node, ast.expr) or name not in _BLOCKS
    )
    children = (each for value in inner for each in (value if isinstance(value, list) else [value]))
    return 1 + sum(_size(each) for each in children if isinstance(each, ast.expr | ast.keyword))
