"""What a deploy may put on a board besides the firmware: a plan with its errand, and a program."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import mpy_cross

from trundle import files
from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose
from trundle.grounds.places import usual_start
from trundle.rover.integers import milli
from trundle.runs.task import FULL_RUN_S, GOAL_RADIUS_M, course, draw_setups
from trundle_core import plan

MAX_PROGRAM_BYTES = 8000  # the board compiles it, in what is left of its heap


def plan_file(
    ground: Ground,
    radius_m: float,
    start: Pose | str | None = None,
    goals: Sequence[Point | str] = (),
    goal_radius_m: float = GOAL_RADIUS_M,
) -> bytes:
    """The plan's image, with its places and what the button is to do. With no goals, it roams."""
    ground, goal = ground.bare or ground, goals[-1] if goals else None
    start = start or usual_start(ground)
    (setup,) = draw_setups(
        ground,
        radius_m,
        start=start,
        goal=goal,
        goal_radius_m=goal_radius_m,
        via=goals[:-1],
        plan=ground,
    )
    assert setup.errand
    notes = {
        "places": {name: list(map(milli, place)) for name, place in ground.places.items()},
        "course": course(setup.task and setup.task.within(FULL_RUN_S * len(goals)), setup.errand),
    }
    text = json.dumps(notes, separators=(",", ":"), ensure_ascii=False).encode()
    if len(text) > plan.MAX_NOTES:
        raise InputError(f"{ground.name}: its places do not fit on a board; shorten their names")
    return setup.errand.chart.image(text)


def program_file(path: Path) -> bytes:
    """Refuse one that MicroPython could not compile."""
    source = files.read_text(path, MAX_PROGRAM_BYTES).encode()
    with tempfile.TemporaryDirectory() as scratch:
        (copy := Path(scratch, "program.py")).write_bytes(source)
        compiler = mpy_cross.run("-s", path.name, str(copy), stderr=subprocess.PIPE, text=True)
        complaint = compiler.communicate()[1].split("\n", 1)[-1]
    if compiler.returncode:
        raise InputError(f"{path}: {' '.join(complaint.split()).partition(', ')[2]}")
    return source
