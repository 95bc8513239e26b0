"""The arguments and options that several commands share."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from trundle.errors import InputError

if TYPE_CHECKING:
    from trundle.grounds import Point, Pose

MAX_SECONDS = 36_000

GROUND_HELP = "A built-in name, track:N, room:N-M, home:N, a .toml, a ROS map's .yaml or a drawing."
ROVER_HELP = "A rover file, `reference`, `home`, `kit` or `eight-sonars`."


def finite(number: float | None) -> float | None:
    """A callback for options that take decimals, since `nan` passes any range."""
    if number is not None and not math.isfinite(number):
        raise BadParameter(f"{number} is not a number")
    return number


PolicyName = Annotated[
    str, Argument(metavar="POLICY", help="A policy file, `default`, or `reflex` for no rules.")
]
GroundName = Annotated[str, Argument(metavar="GROUND", help=GROUND_HELP)]
RoverName = Annotated[str | None, Option(metavar="FILE", help=ROVER_HELP)]
NoiseName = Annotated[
    str, Option(metavar="NAME", help="`typical`, `rough`, `ideal`, or a TOML file of errors.")
]
Scale = Annotated[
    float | None,
    Option(metavar="M", callback=finite, help="The width of a drawing's pixel, in metres."),
]
Runs = Annotated[int, Option(metavar="N", min=1, max=10_000, help="Runs on each ground.")]
Seed = Annotated[
    int, Option(metavar="N", min=0, max=10**9, help="The same seed gives the same result.")
]
Jobs = Annotated[
    int | None, Option(metavar="N", min=1, max=256, help="Cores to use; all by default.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Port = Annotated[
    str | None,
    Option(
        "--port",
        metavar="PORT",
        help="A serial device, a pyserial URL or `virtual`. A lone USB board is found unasked.",
    ),
]
Unsafe = Annotated[
    bool, Option("--unsafe", help="Go on even if this policy crashes this rover in the simulator.")
]
Every = Annotated[bool, Option("--all", help="Every board on USB, one after another.")]
VirtualGround = Annotated[
    str, Option("--ground", metavar="GROUND", help="Where a virtual board's rover drives.")
]
PolicyOut = Annotated[Path, Option(metavar="POLICY", help="Where to write the policy.")]
Picture = Annotated[
    Path | None, Option(metavar="FILE", help="Draw paths, steps, bumps and rewards here.")
]
Traces = Annotated[Path | None, Option(metavar="DIR", help="Write each run here as a CSV file.")]
Start = Annotated[
    str | None, Option(metavar="X,Y,DEG|PLACE", help="Where to start, in metres and degrees.")
]
Goal = Annotated[str | None, Option(metavar="X,Y|PLACE", help="Where to go, in metres.")]
Goals = Annotated[
    list[str] | None,
    Option("--goal", metavar="X,Y|PLACE", help="Where to go, in metres. Repeat it for a tour."),
]
Plan = Annotated[
    str | None, Option(metavar="GROUND", help="The floor plan that the rover is given.")
]
GoalRadius = Annotated[
    float, Option(metavar="M", min=0.05, max=10, callback=finite, help="Near enough.")
]
Seconds = Annotated[
    float, Option(metavar="S", min=1, max=MAX_SECONDS, callback=finite, help="For each run.")
]


def numbers(option: str, text: str, form: str) -> list[float]:
    """The comma-separated numbers in `text`, as many as `form` names."""
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = []
    if len(values) != form.count(",") + 1 or not all(map(math.isfinite, values)):
        raise InputError(f"{option} takes {form}, numbers with decimal points, not {text!r}")
    return values


def pose(text: str | None) -> "Pose | str | None":
    """A name stays as it is, for a ground to give its meaning."""
    from trundle.grounds import Pose

    return text if text is None or _is_name(text) else Pose(*numbers("--start", text, "X,Y,DEG"))


def point(text: str | None) -> "Point | str | None":
    return None if text is None else points([text])[0]


def points(texts: list[str] | None) -> "list[Point | str]":
    from trundle.grounds import Point

    return [
        text if _is_name(text) else Point(*numbers("--goal", text, "X,Y")) for text in texts or ()
    ]


def _is_name(text: str) -> bool:
    return text[:1].isalpha() and "," not in text
