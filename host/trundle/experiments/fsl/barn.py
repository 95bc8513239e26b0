"""Worlds of the BARN benchmark, from a JSON object of names and rows of `#` and `.`."""

import json
from pathlib import Path

import shapely

from trundle import files
from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose
from trundle.grounds.ground import polygon_ground
from trundle.runs.task import Task

TASK = Task(Pose(-2.25, 3, 90), Point(-2.25, 13), radius_m=1)
SECONDS = 300

_FLOOR = (-9, -1, 4.5, 17)  # the benchmark's is unbounded; no run comes near these walls
_PITCH_M = 0.15
_FIRST_COLUMN_M = -4.425


def held_out_worlds(path: Path) -> list[Ground]:
    """The prior was tuned on the odd-numbered worlds; the even-numbered ones are held out."""
    try:
        worlds = json.loads(files.read_text(path)).items()
        grounds = [world(name, rows) for name, rows in worlds if int(name) % 2 == 0]
    except (ValueError, AttributeError, TypeError):
        raise InputError(f"{path}: not a JSON object of world numbers and their rows") from None
    if not grounds:
        raise InputError(f"{path}: has no even-numbered world")
    return grounds


def world(name: str, rows: list[str]) -> Ground:
    posts = [
        (_FIRST_COLUMN_M + _PITCH_M * column, _PITCH_M * (row + 0.5), _PITCH_M / 2)
        for row, marks in enumerate(reversed(rows))
        for column, mark in enumerate(marks)
        if mark == "#"
    ]
    return polygon_ground(f"barn:{name}", shapely.box(*_FLOOR), posts, None, TASK.start, TASK.goal)
