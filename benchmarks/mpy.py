"""The machine code in the .mpy files that a deploy ships (format 6, from persistentcode.c)."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import trundle_core
from trundle.deploy.bundle import compiled_modules

_VIPER = 2
_STR, _BYTES, _TUPLE = 5, 6, 10


def viper_code(march: str) -> dict[tuple[str, str], bytes]:
    """By module and function."""
    code = {}
    for path in Path(trundle_core.__file__).parent.glob("*.py"):
        if names := re.findall(r"^@micropython.viper\ndef (\w+)", path.read_text("utf-8"), re.M):
            file = io.BytesIO(compiled_modules(march)[f"trundle_core/{path.stem}.mpy"])
            _skip_tables(file)
            for name, function in zip(names, _functions(file), strict=True):
                code[path.stem, name] = function
    return code


def _number(file: io.BytesIO) -> int:
    """Seven bits a byte, the highest first."""
    value = 0
    for (byte,) in iter(lambda: file.read(1), b""):
        value = value * 128 + byte % 128
        if byte < 128:
            break
    return value


def _skip_tables(file: io.BytesIO) -> None:
    file.read(4)
    names, objects = _number(file), _number(file)
    for _ in range(names):
        length, built_in = divmod(_number(file), 2)
        file.read(0 if built_in else length + 1)
    while objects:
        objects -= 1
        (kind,) = file.read(1)
        if kind == _TUPLE:
            objects += _number(file)
        elif kind >= _STR:
            file.read(_number(file) + (kind in (_STR, _BYTES)))


def _functions(file: io.BytesIO) -> Iterator[bytes]:
    length, flags = divmod(_number(file), 8)
    code = file.read(length)
    if flags % 4 == _VIPER:
        _number(file)  # its scope's flags
        yield code
    for _ in range(_number(file) if flags & 4 else 0):
        yield from _functions(file)
