"""The board drives out of the places that matter."""

import numpy as np
import pytest
import shapely

from benchmarks.floors import LANDING
from trundle.grounds import Pose
from trundle.grounds.ground import polygon_ground
from trundle.policy import load_policy
from trundle_core import actions

ROOM = polygon_ground("room", shapely.box(0, 0, 4, 4))
CORRIDOR = polygon_ground("corridor", shapely.box(0, 0, 12, 0.8))
DEAD_END = polygon_ground("dead end", shapely.box(0, 0, 8, 0.9))


@pytest.fixture(params=["default", "reflex"])
def policy(request, board):
    return load_policy(request.param, board.rover())


def test_wall_ahead(bench, policy):
    run = bench.drive(policy, ROOM, Pose(2.8, 2, 0), 10)
    assert run.end == "timeout"
    first_turn = np.flatnonzero(run.trace["action"][1:] != actions.AHEAD)[0]
    assert run.trace["x_m"][first_turn] < 3.8
    assert run.path_m > 1.5


def test_corner(bench, policy):
    run = bench.drive(policy, ROOM, Pose(3.2, 3.2, 45), 15)
    assert run.end == "timeout"
    assert np.hypot(4 - run.trace["x_m"], 4 - run.trace["y_m"]).max() > 1.8


def test_corridor(bench, default):
    run = bench.drive(default, CORRIDOR, Pose(0.5, 0.4, 12), 20)
    rover = bench.board.rover()
    assert run.end == "timeout"
    # An on/off module steers only through the reflex.
    assert run.reflex_firings <= 2 * sum(each.kind == "on-off" for each in rover.sensors.values())
    assert run.trace["x_m"][-1] > 0.8 * 20 * rover.pace.ahead_m_s


def test_dead_end(bench, policy):
    run = bench.drive(policy, DEAD_END, Pose(6.8, 0.45, 0), 25)
    assert run.end == "timeout"
    assert run.trace["x_m"].min() < 6


def test_an_edge(bench, default):
    if not bench.board.rover().cliffs:
        pytest.skip("this rover has no cliff sensors")
    run = bench.drive(default, LANDING, Pose(2.5, 4, 20), 8)
    assert run.end == "timeout"
    assert actions.BACK in run.trace["action"]
    assert run.trace["x_m"][-1] < 2.8
