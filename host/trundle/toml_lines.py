"""On which line of a TOML file a value stands, for messages."""

import uuid
from collections.abc import Iterable
from typing import Any

Place = tuple[int | str, ...]

_MOST_CHARACTERS = 100_000  # a longer file would be slow to read a second time


def lines_of(text: str, places: Iterable[Place]) -> dict[Place, int]:
    """A place that is missing has its table's line, and a table or a list that of its first value.

    No parser keeps positions. So each value is replaced by a mark, in a document that keeps its
    layout, and the marks are looked for.
    """
    if not 0 < len(text) <= _MOST_CHARACTERS:
        return {}
    import tomlkit

    try:
        document = tomlkit.parse(text)
    except (ValueError, RecursionError):
        return {}
    plain = document.unwrap()
    leaves = {place: leaf for place in places if (leaf := _leaf(plain, place))}
    marks = {leaf: uuid.uuid4().hex for leaf in leaves.values()}
    for (*parents, key), mark in marks.items():
        table: Any = document
        for parent in parents:
            table = table[parent]
        table[key] = mark
    marked = tomlkit.dumps(document)
    return {
        place: marked.count("\n", 0, marked.find(marks[leaf])) + 1 for place, leaf in leaves.items()
    }


def _leaf(value: Any, place: Place) -> Place:
    found: list[int | str] = []
    for part in place:
        if part not in _keys(value):
            break
        value = value[part]
        found.append(part)
    while found and (keys := _keys(value)):
        value = value[keys[0]]
        found.append(keys[0])
    return () if isinstance(value, dict) else tuple(found)


def _keys(value: Any) -> list[Any]:
    return list(
        value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    )
