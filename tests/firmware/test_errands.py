"""A deployed errand, and the user's own program, from the button with no host attached."""

import math

import pytest

from tests.support.homes import NEAR_DOOR, write_flat
from trundle.deploy.extras import plan_file
from trundle.errors import BoardError
from trundle.grounds import Pose, load_ground
from trundle.link.orders import Order
from trundle_core.protocol import PLAN_FILE, PROGRAM_FILE

STUBBORN = """
import rover, time
for _ in range(200):
    try:
        print(rover.roam(seconds=2))
    except SystemExit:
        pass
    time.sleep(1)
"""


@pytest.fixture
def board(make_board, tmp_path):
    flat = write_flat(tmp_path / "flat.toml")
    board = make_board(flat, start=Pose(0.7, 0.8, 0))
    (board.port.flash / PLAN_FILE[1:]).write_bytes(
        plan_file(load_ground(flat), 0.1, goals=["kitchen"])
    )
    return board


def press(world, then_s):
    world.wait(0.5)
    world.press_button()
    world.wait(then_s)


def with_program(board, source):
    (board.port.flash / PROGRAM_FILE[1:]).write_text(source)
    return board.port


def stays_put(world, seconds=6):
    world.wait(1)
    pose = world.circuit.pose
    world.wait(seconds)
    return world.circuit.pose == pose and not any(world.circuit.powers())


def test_the_button_runs_the_errand_and_its_lessons_outlast_a_reset(board, tmp_path):
    world, shut = board.port, load_ground(write_flat(tmp_path / "shut.toml", NEAR_DOOR))
    paths_m = []
    for seed in range(2):
        world.reset()
        world.circuit.place(Pose(0.7, 0.8, 0), seed, shut)
        world.wait(1)
        press(world, 80)
        assert math.dist(world.circuit.pose[:2], (5.3, 0.8)) < 0.3
        board.greet()
        log = board.saved_log()
        assert (log.outcome, log.status.worst_slot_us < 20_000) == ("arrived", True)
        paths_m.append(log.path_m)
    assert board.pull().home.lessons
    assert paths_m[1] < paths_m[0]


def test_a_rover_that_gets_lost_stops_and_keeps_nothing(board):
    world = board.port
    world.circuit.place(load_ground("home:2").start, 0, load_ground("home:2"))
    log = board.drive(Order(300, as_button=True))
    assert log.outcome == "lost"
    assert stays_put(world)
    assert board.pull().home is None


def test_it_does_not_drive_on_a_damaged_plan(board):
    path = board.port.flash / PLAN_FILE[1:]
    path.write_bytes(path.read_bytes()[:900] + b"?" + path.read_bytes()[901:])
    with pytest.raises(BoardError, match="plan is damaged"):
        board.drive(Order(5, as_button=True))
    press(board.port, 2)
    assert stays_put(board.port)


@pytest.mark.parametrize("after_s", [2.5, 3.9], ids=["in a call", "between calls"])
def test_the_button_ends_a_program_that_tries_to_go_on(board, after_s):
    world = with_program(board, STUBBORN)
    press(world, after_s)
    assert world.circuit.pose.x_m > 0.8
    assert any(world.circuit.powers()) == (after_s < 3)
    world.press_button()
    assert stays_put(world)


def test_a_fault_is_told_to_the_program_and_ends_its_driving(board):
    world = with_program(board, STUBBORN)
    world.circuit.faults.sensors["left"] = "unplugged"
    press(world, 4)
    assert b"dead sensor" in world.read(0)
    world.circuit.faults.sensors.clear()
    assert stays_put(world)


def test_a_silent_host_ends_a_program(board):
    world = with_program(board, STUBBORN)
    board.channel.request("drive", *Order(as_button=True).fields())
    assert stays_put(world)


def test_an_error_in_a_program_is_shown_and_the_firmware_goes_on(board):
    world = with_program(board, "import rover\nrover.roam(1)\nrover.go('attic')")
    assert board.drive(Order(60, as_button=True)).outcome == "program error"
    assert "no place is called attic" in "".join(board.channel.chatter)
    assert stays_put(world)
    assert board.drive(Order(2)).outcome == "timeout"


def test_a_program_may_say_where_it_is_and_needs_no_plan(board):
    source = "import rover\nrover.set_down((1, 2, 90))\nrover.wait(1)\n"
    source += "print(rover.go((1, 3)), '%.0f %.0f' % rover.where()[:2])"
    world = with_program(board, source)
    (world.flash / PLAN_FILE[1:]).unlink()
    board.drive(Order(60, as_button=True))
    assert "arrived 1 3" in board.channel.chatter
    assert world.circuit.pose[:2] == pytest.approx((1.7, 0.8), abs=0.15)


def test_a_goal_off_the_plan_is_blocked_at_once(board):
    with_program(board, "import rover\nprint(rover.go((3, 40)))")
    log = board.drive(Order(60, as_button=True))
    assert ("blocked" in board.channel.chatter, log.path_m < 0.05) == (True, True)
