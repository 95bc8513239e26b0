"""Rover files with a few things changed."""

import tomlkit

from trundle.rover.file import parse_rover, rover_path


def rover_text(changes, base=None):
    """`changes` maps dotted keys to new values."""
    document = tomlkit.parse(rover_path(base).read_text())
    for dotted, value in changes.items():
        *tables, key = dotted.split(".")
        table = document
        for name in tables:
            table = table[name]
        table[key] = value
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
