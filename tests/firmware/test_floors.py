"""Carpet, a poor battery, rugs and stairs. `python -m benchmarks` has the same at full size."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

from benchmarks.floors import LANDING, approaches, beach, reached_the_edge, speed_ahead_m_s
from tests.support.rovers import WITH_BATTERY, rover_file, rover_with
from tests.support.watching import keep_alive, last_run, set_going
from trundle.errors import BoardError
from trundle.grounds import Pose
from trundle.grounds.ground import polygon_ground
from trundle.link.orders import Order
from trundle.policy import Policy, load_policy
from trundle.rover import load_rover
from trundle.runs.task import Setup
from trundle.sim.noise import IDEAL, ROUGH
from trundle.sim.simulation import Simulation
from trundle.virtual.evaluate import drive_on_board
from trundle.virtual.rangers import Rangers
from trundle_core import actions, sensing

HALL = polygon_ground("hall", shapely.box(0, 0, 90, 9))


def drive(board, seconds, ground=None, start=None, seed=0):
    ground = ground or board.port.circuit.ground
    return drive_on_board(board, Setup(ground, start or board.port.start, seed, seconds))[0]


@pytest.mark.parametrize(
    ("volts", "dead_band", "drag"),
    [(5.92, 0.27, 0), (6.66, 0.16, 0.2), (8.4, 0.12, 0), (8.88, 0.07, 0)],
)
def test_the_pace_depends_on_neither_battery_nor_floor(make_board, volts, dead_band, drag):
    worn = {f"wheels.{side}_dead_band": dead_band for side in ("left", "right")}
    # Friction takes from the top speed too.
    truth = rover_with(worn | {"wheels.top_speed_m_s": 0.5 * (1 - dead_band) / 0.88})
    noise = replace(ROUGH, dead_band_less=0, dead_band_more=0)
    board = make_board("lounge", rover=truth, noise=noise)
    board.port.circuit.faults.battery_v, board.port.circuit.faults.drag = volts, drag
    run = drive(board, 30)
    assert run.end == "timeout"
    assert speed_ahead_m_s(run) == pytest.approx(0.25, rel=0.05)


@pytest.mark.parametrize("deployed", ["reference", "home"])
def test_a_motor_under_load_gets_no_more_than_its_rating_on_average(make_board, deployed):
    board = make_board(deployed=deployed, policy="reflex", start=Pose(0.3, 2, 0))
    circuit, volts = board.port.circuit, []
    circuit.faults.battery_v, circuit.faults.drag = 8.4, 2
    board.drive(Order(10), lambda _: not volts.append(circuit.powers()[0] * circuit.battery_v))
    assert 5.5 < np.mean(volts[20:-3]) <= 6.05
    board.jog(1, 1, 0.2)
    assert 5.5 < circuit.powers()[0] * circuit.battery_v <= 6.05


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("seed", range(3))
def test_a_jammed_wheel_ends_the_run_soon_after_it_tries_to_get_free(make_board, side, seed):
    board = make_board(start=Pose(1, 2, 0), noise=ROUGH, seed=seed)
    faults = board.port.circuit.faults

    def going(log):
        faults.jammed_wheel = side if log.status.elapsed_ms > 2000 else None
        return True

    log = board.drive(Order(20), going)
    tried_ms = next(
        e.elapsed_ms for e in log.decisions if actions.action_of(e.decision) == actions.BACK
    )
    assert log.outcome == "stalled wheel"
    assert tried_ms < 2800 and log.status.elapsed_ms - tried_ms < 2000


def test_it_backs_away_from_something_that_it_cannot_see_and_goes_on(make_board):
    board = make_board(policy="reflex", start=Pose(3, 2, 0))
    circuit = board.port.circuit
    circuit.rangers = Rangers(circuit.rover, circuit.faults, lambda _: sensing.NOTHING)
    log = board.drive(Order(8))
    assert circuit.body["contact"] and log.outcome == "timeout"
    assert actions.BACK in log.trace()["action"] and abs(circuit.pose.y_m - 2) > 0.2


@pytest.mark.parametrize(
    "start",
    [Pose(2.6, 2, 0), Pose(0.4, 0.45, 0), Pose(3.2, 3.2, 45)],
    ids=["ahead", "beside", "corner"],
)
def test_beached_with_something_in_sight_it_stops_within_15_s(make_board, start):
    board = make_board(policy="reflex", noise=ROUGH)
    log, after_s = beach(board, start, seed=1)
    assert (log.outcome, after_s < 15) == ("stuck", True)
    assert not board.port.circuit.enabled


def test_with_nothing_in_sight_it_stops_after_four_minutes(make_board):
    board = make_board()
    board.port.circuit.place(Pose(2, 2, 0), 0)
    board.port.circuit.faults.beached = "fast"
    log = board.drive(Order(300))
    assert (log.outcome, round(log.status.elapsed_ms / 1000, -1)) == ("stuck", 250)
    with pytest.raises(BoardError, match="stuck; its wheels turned"):
        log.check(board.name)


def test_it_backs_off_a_rugs_edge_and_drives_on(make_board):
    board = make_board(start=Pose(2.6, 2, 0))
    set_going(board, 2)
    board.port.circuit.faults.beached = "on a rug"
    keep_alive(board, 20)
    assert board.port.circuit.faults.beached is None
    assert last_run(board) == "stopped"


def test_along_a_straight_wall_it_only_glances_aside():
    run = Simulation(Policy(), noise=IDEAL).drive(Setup(HALL, Pose(1, 0.5, 0), 0, 20))
    assert run.end == "timeout" and run.reflex_firings >= 1
    assert actions.BACK not in run.trace["action"]
    assert run.trace["x_m"][-1] > 5


@pytest.mark.parametrize("deployed", ["eight-sonars", "battery"])
def test_slow_clones_on_shared_triggers_drive(make_board, tmp_path, deployed):
    if deployed == "battery":
        deployed = rover_file(tmp_path, WITH_BATTERY)
    board = make_board("loop", deployed=deployed, policy="reflex")
    sonars = [name for name, each in load_rover(deployed).sensors.items() if each.kind == "sonar"]
    board.port.circuit.faults.sensors.update(dict.fromkeys(sonars, "slow clone"))
    run = drive(board, 60)
    assert (run.end, run.path_m > 8, board.port.circuit.misuses) == ("timeout", True, [])


def test_an_echo_stuck_high_on_a_shared_trigger_is_still_a_dead_sensor(make_board):
    board = make_board(deployed="eight-sonars", policy="reflex")
    set_going(board)
    board.port.circuit.faults.sensors["left"] = "stuck high"
    keep_alive(board, 2.5)
    assert last_run(board) == "dead sensor"


def test_a_brown_out_names_the_supply(make_board):
    board = make_board(policy="reflex")
    board.port.circuit.faults.battery_ohm = 6
    with pytest.raises(BoardError, match=r"Brownout.*its supply sagged"):
        board.drive(Order(5))
    assert not board.port.circuit.enabled


def test_home_does_not_fall_where_the_reference_rover_does():
    setups, policy = approaches(200, seed=0), load_policy("default")
    home, reference = (Simulation(policy, load_rover(name), ROUGH) for name in ("home", None))
    runs = [home.drive(setup) for setup in setups]
    assert not any(run.end == "fall" for run in runs)
    assert sum(map(reached_the_edge, runs)) > 170
    assert sum(reference.drive(setup).end == "fall" for setup in setups) > 170


def test_nor_does_it_on_the_board(make_board):
    board = make_board(deployed="home", noise=ROUGH)
    runs = [drive_on_board(board, setup)[0] for setup in approaches(20, seed=0, seconds=8)]
    assert {run.end for run in runs} == {"timeout"}
    assert sum(map(reached_the_edge, runs)) >= 15
    assert drive(make_board(), 8, LANDING, Pose(2.5, 4, 0)).why.startswith("fell over an edge")


def test_it_backs_only_over_floor_that_it_has_covered():
    home, backs = Simulation(load_policy("default"), load_rover("home"), ROUGH), 0
    for setup in approaches(40, seed=3):
        trace = home.drive(setup).trace
        places = np.column_stack([trace["x_m"], trace["y_m"]])
        for row in np.flatnonzero(trace["action"] == actions.BACK):
            covered = shapely.LineString(places[:row])
            assert covered.distance(shapely.Point(places[row])) < 0.025
            backs += 1
    assert backs > 30


@pytest.mark.parametrize("fault", ["lifted", "unplugged"])
def test_with_no_floor_in_sight_it_goes_nowhere(make_board, fault):
    board = make_board(deployed="home")
    circuit = board.port.circuit
    circuit.lifted = fault == "lifted"
    circuit.faults.sensors["left_cliff"] = "unplugged"
    log = board.drive(Order(32))
    assert abs(log.path_m) < 0.03
    assert log.trace()["action"][-1] == actions.STOP or log.outcome == "stuck"
