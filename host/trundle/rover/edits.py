"""Changing values in a rover file, and keeping its comments and its order."""

from typing import Any

import tomlkit

# New values by their place in the file, such as ("wheels", "top_speed_m_s").
Changes = dict[tuple[str, ...], float | str]


def edited(text: str, changes: Changes) -> str:
    document = tomlkit.parse(text)
    for (*tables, key), value in changes.items():
        table: Any = document
        for name in tables:
            table = table[name]
        table[key] = value
    return tomlkit.dumps(document)
