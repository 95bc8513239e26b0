"""What a GROUND on the command line means."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from trundle.errors import InputError
from trundle.grounds.generated import GENERATORS, generate
from trundle.grounds.ground import Ground
from trundle.grounds.images import read_image
from trundle.grounds.polygons import read_polygons
from trundle.spelling import unknown

MAX_GENERATED = 5000  # in one range
MAX_GROUNDS = 10_000

_BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("builtin/*.toml"))}
_GENERATED = re.compile(rf"({'|'.join(GENERATORS)}):(\d{{1,9}})(?:-(\d{{1,9}}))?")


def load_grounds(sources: Iterable[str | Path], scale_m: float | None = None) -> list[Ground]:
    """As `load_ground`, and `track:1-200` or `room:1-200` stands for so many generated ones."""
    names = ground_names(sources)
    # Files first, so that a fault in one is told before any time is spent.
    read = {name: _read(name, scale_m) for name in names if not _GENERATED.fullmatch(name)}
    return [read.get(name) or _generate(name) for name in names]


def load_ground(source: str | Path, scale_m: float | None = None) -> Ground:
    """A built-in name, `track:N`, `room:N`, `home:N`, TOML, a ROS map's YAML, or a drawing.

    A drawing is a PNG or a JPEG, and needs `scale_m`, the width of a pixel.
    """
    if len(ground_names([source])) > 1:
        raise InputError(f"{source}: name one ground here, not a range")
    return load_grounds([source], scale_m)[0]


def load_plans(
    source: str | Path | None, grounds: Sequence[Ground], scale_m: float | None = None
) -> list[Ground | None]:
    """The plan for each ground: one for them all, or a range as long as theirs."""
    if source is None:
        return [None] * len(grounds)
    names, known = ground_names([source]), {ground.name: ground for ground in grounds}
    if len(names) not in (1, len(grounds)):
        raise InputError(
            f"--plan {source}: give one plan, or one for each of the {len(grounds)} grounds"
        )
    plans: list[Ground | None] = [known.get(name) or load_ground(name, scale_m) for name in names]
    return plans * (len(grounds) // len(plans))


def ground_names(sources: Iterable[str | Path]) -> list[str]:
    """One for each ground, with ranges spelt out. Nothing is read or generated."""
    names: list[str] = []
    for source in map(str, sources):
        if match := _GENERATED.fullmatch(source):
            numbers = range(int(match[2]), int(match[3] or match[2]) + 1)
            if not 0 < len(numbers) <= MAX_GENERATED:
                raise InputError(f"{source}: a range names 1 to {MAX_GENERATED} grounds, rising")
            names += [f"{match[1]}:{number}" for number in numbers]
        else:
            names.append(source)
        if len(names) > MAX_GROUNDS:
            raise InputError(f"more than the limit of {MAX_GROUNDS:,} grounds are named")
    return names


def _generate(name: str) -> Ground:
    kind, number = name.split(":")
    return generate(kind, int(number))


def _read(source: str, scale_m: float | None) -> Ground:
    path = _BUILT_IN.get(source, Path(source))
    if not path.suffix:
        raise InputError(unknown("ground", source, [*_BUILT_IN, *(f"{k}:1" for k in GENERATORS)]))
    return (
        read_polygons(path, source) if path.suffix.lower() == ".toml" else read_image(path, scale_m)
    )


def files_of(grounds: Iterable[Ground], plans: Iterable[Ground | None] = ()) -> list[Path]:
    """All that they were read from."""
    return [path for each in filter(None, [*grounds, *plans]) for path in each.files]
