"""A run says truly how it ended, and why it failed."""

import io
import math
import re
from pathlib import Path

import pytest

from tests.support.tools import outside_data
from trundle.grounds import Point, Pose, load_ground
from trundle.policy import load_policy
from trundle.routes.aboard import BoardLearner
from trundle.runs.trace import read_trace
from trundle.sim.evaluate import evaluate
from trundle.virtual.evaluate import evaluate_on_board

PORTS = pytest.mark.parametrize("port", [(), ("--port=virtual",)], ids=["simulator", "board"])


def ground(width_m, depth_m):
    outline = [[0, 0], [width_m, 0], [width_m, depth_m], [0, depth_m]]
    Path("g.toml").write_text(f"version = 1\noutline = {outline}")
    return "g.toml"


@PORTS
def test_stopping_in_the_wrong_place_is_a_miss(trundle, port):
    way = ("--start=1,10,0", "--goal=19,10", "--goal-radius=0.1", "--traces=t", "--json", *port)
    (run,) = trundle("evaluate", "default", ground(20, 20), *way).json["runs"]
    last = read_trace(Path(run["trace"]))[-1]
    assert (run["end"], run["passed"], run["seconds"] < 100) == ("missed", False, True)
    assert run["miss_m"] == pytest.approx(math.dist((19, 10), last.item()[1:3]), abs=1e-3)
    assert f"{run['miss_m']:.2f} m from the goal" in run["why"]


@PORTS
def test_a_timeout_is_time_running_out(trundle, port):
    way = ("--start=0.5,0.8,0", "--goal=3.5,0.8", "--seconds=3", "--json", *port)
    (run,) = trundle("evaluate", "default", "a1", *way).json["runs"]
    assert (run["end"], run["seconds"], "time ran out" in run["why"]) == (
        "timeout",
        3,
        True,
    )


@PORTS
def test_a_rover_with_no_way_out_is_stuck(trundle, port):
    way = ("--start=0.2,0.13,0", "--goal=0.85,0.13", "--goal-radius=0.05", "--json", *port)
    (run,) = trundle("evaluate", "default", ground(1, 0.26), *way).json["runs"]
    assert (run["end"], "no way out" in run["why"]) == ("stuck", True)


def test_a_boards_fault_is_named(make_board):
    board = make_board()
    board.port.circuit.faults.sensors = {"left": "unplugged"}
    (run,) = evaluate_on_board(board, load_policy("default"), [load_ground("empty")])
    assert (run.end, run.passed, "dead sensor" in run.why) == ("dead sensor", False, True)


def test_each_failure_has_its_figures_and_a_pass_does_not_read_as_one(trundle):
    out = trundle("evaluate", "reflex", "lounge", "track:1-8").out
    assert re.search(r"FAIL: .*the reflex made \d+\.\d% of the decisions, over the 5% allowed", out)
    assert re.search(r"FAIL: got [\d.]+ m round, of the 60 needed; turned back", out)
    passing = trundle("evaluate", "default", "loop").out
    assert "ran its time" in passing and "timeout" not in passing
    (run,) = evaluate(
        load_policy("default"), [load_ground("a2")], start=Pose(0.5, 1.4, 0), goal=Point(3.5, 1.6)
    )
    assert (run.end, run.why, run.miss_m < 0.3) == ("goal", None, True)


def test_a_real_rovers_arrival_is_said_to_rest_on_its_own_reckoning(trundle, monkeypatch):
    monkeypatch.setattr(BoardLearner, "needs_carrying", True)
    monkeypatch.setattr("trundle.routes.tethered.VirtualBoard", type(None))
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\n"))
    route = ("route", "a2", "--episodes=1", "--port=virtual")
    assert "goal, by its own reckoning" in trundle(*route).out
    outcome = trundle(*route, "--json")
    assert outcome.json["runs"][0]["judged_by"] == "odometry"
    Path("r.json").write_text(outcome.out)
    trundle("report", "r.json")
    assert "own reckoning" in Path("r.html").read_text("utf-8")


def test_each_failure_in_a_real_home_is_explained(trundle):
    home = outside_data("homes/lee/upstairs.yaml")
    runs = trundle("evaluate", "reflex", home, "--runs=20", "--json").json["runs"]
    assert {(run["passed"], bool(run["why"])) for run in runs} <= {(False, True), (True, False)}
    assert not all(run["passed"] for run in runs)
