"""What a GROUND on the command line means."""

import re
from collections.abc import Iterable
from pathlib import Path

from trundle.errors import InputError
from trundle.files import unknown
from trundle.grounds.generated import GENERATORS, generate
from trundle.grounds.ground import Ground
from trundle.grounds.images import read_floor_plan, read_ros_map
from trundle.grounds.polygons import read_polygons

MAX_GENERATED = 5000

_BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("builtin/*.toml"))}
_GENERATED = re.compile(rf"({'|'.join(GENERATORS)}):(\d{{1,9}})(?:-(\d{{1,9}}))?")


def load_grounds(sources: Iterable[str | Path], scale_m: float | None = None) -> list[Ground]:
    """As `load_ground`, and `track:1-200` or `room:1-200` stands for so many generated ones."""
    grounds = []
    for source in sources:
        if match := _GENERATED.fullmatch(str(source)):
            numbers = range(int(match[2]), int(match[3] or match[2]) + 1)
            if not 0 < len(numbers) <= MAX_GENERATED:
                raise InputError(f"{source}: a range names 1 to {MAX_GENERATED} grounds, rising")
            grounds += [generate(match[1], number) for number in numbers]
        else:
            grounds.append(_read(str(source), scale_m))
    return grounds


def load_ground(source: str | Path, scale_m: float | None = None) -> Ground:
    """A built-in name, `track:N`, `room:N`, TOML polygons, a ROS map's YAML, or a floor plan.

    A floor plan is a PNG, and needs `scale_m`, the width of a pixel.
    """
    first, *others = load_grounds([source], scale_m)
    if others:
        raise InputError(f"{source}: name one ground here, not a range")
    return first


def _read(source: str, scale_m: float | None) -> Ground:
    path = _BUILT_IN.get(source, Path(source))
    match path.suffix.lower():
        case ".toml":
            return read_polygons(path, source)
        case ".yaml" | ".yml":
            return read_ros_map(path)
        case ".png" if scale_m is not None:
            return read_floor_plan(path, scale_m)
        case ".png":
            raise InputError(f"{path}: a floor plan needs --scale, in metres a pixel")
        case "":
            raise InputError(unknown("ground", source, [*_BUILT_IN, "track:1", "room:1"]))
    raise InputError(f"{path}: a ground is a .toml, a ROS map's .yaml, or a .png floor plan")
