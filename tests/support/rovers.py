"""Rover files with a few things changed."""

from trundle.rover.edits import edited
from trundle.rover.file import parse_rover, rover_path


def rover_text(changes, base=None):
    """`changes` maps dotted keys to new values."""
    places = {tuple(dotted.split(".")): value for dotted, value in changes.items()}
    return edited(rover_path(base).read_text(), places)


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
