"""Rover files with a few things changed."""

from functools import reduce
from operator import getitem

import tomlkit

from trundle.rover.edits import edited
from trundle.rover.file import parse_rover, rover_path


def rover_text(changes, base=None):
    """`changes` maps dotted keys to new values, or to None for those that are left out."""
    places = {tuple(dotted.split(".")): value for dotted, value in changes.items()}
    text = edited(rover_path(base).read_text(), {k: v for k, v in places.items() if v is not None})
    document = tomlkit.parse(text)
    for *tables, key in (place for place, value in places.items() if value is None):
        del reduce(getitem, tables, document)[key]
    return tomlkit.dumps(document)


def rover_with(changes, base=None):
    return parse_rover(rover_text(changes, base), "rover.toml")


def rover_file(folder, changes, base=None):
    path = folder / "rover.toml"
    path.write_text(rover_text(changes, base))
    return path


# The reference rover has no pin to spare, so two of this one's sonars share a trigger.
WITH_BATTERY = {
    "sensors.ahead_right.trigger_pin": 5,
    "battery": {"pin": 15, "divider": 4.0, "low_v": 6.4},
}

# These change the kit.
NO_ENCODERS = {"encoders": None, "wheels.counts_per_turn": None}
DIRECTION_PINS = {
    "motors.driver": "dir-pwm",
    "motors.left_pins": [33],
    "motors.right_pins": [26],
    "motors.forward": ["high", "low"],
}
BUMPER = {"kind": "bumper", "position_deg": 10, "aim_deg": 0, "pin": 23}
