"""The rover does not run away."""

import pytest

from tests.support.rovers import WITH_BATTERY, rover_file
from tests.support.watching import (
    keep_alive,
    last_run,
    motor_outputs,
    seconds_until_off,
    set_going,
    stays_still,
)
from trundle.errors import BoardError
from trundle.link.board import Board
from trundle.link.channel import Lost
from trundle.link.orders import Order
from trundle.policy import Policy, Rule
from trundle.rover import load_rover
from trundle.virtual.standins import bus
from trundle_core import actions, parts


@pytest.fixture(params=["reference", "kit"])
def built_in(request):
    return request.param


@pytest.mark.parametrize("cause", ["power", "watchdog", "software"])
def test_it_never_moves_after_a_reset_even_if_the_order_is_repeated(make_board, cause):
    board = make_board()
    set_going(board)
    board.port.reset(cause)
    board.port.wait(0.4)
    with pytest.raises(Lost, match="restarted"):
        board.channel.request("drive", *Order().fields())
    assert stays_still(board.port, 3)


def test_the_motors_are_off_within_300_ms_of_the_hosts_last_word(make_board):
    board = make_board()
    board.port.circuit.lifted = True
    for phase_ms in range(0, 120, 7):
        set_going(board, 0.3)
        board.port.wait(phase_ms / 1000)
        spoke_s = board.port.now()
        board.channel.request("poll", 0)
        seconds_until_off(board.port)
        assert board.port.now() - spoke_s < 0.3
        assert last_run(board) == "host silent"


def test_a_jog_lapses_too(make_board, default):
    board = make_board()
    board.jog(0.5, 0.5, 0.01)
    assert 0.1 < seconds_until_off(board.port) < 0.3
    assert board.pull() == default


def test_the_button_stops_a_jog(make_board):
    board = make_board()
    board.jog(0.5, 0.5, 0.1)
    board.port.circuit.button_down = True
    with pytest.raises(BoardError, match="button"):
        board.jog(0.5, 0.5, 1)
    board.port.press_button()
    assert stays_still(board.port, 3)


def test_the_timer_is_started_once_however_many_runs_there_are(make_board):
    """The stand-in stops at the 255th start, as MicroPython 1.28's clock does."""
    board = make_board()
    board.port.circuit.lifted = True
    assert {board.drive(Order(seconds=0.03)).outcome for _ in range(260)} == {"timeout"}


def test_a_hung_loop_is_ended_by_the_watchdog(make_board):
    board = make_board()
    world = board.port
    set_going(board)
    world.patience_s = 1
    world.plant(bus.HANG)
    assert 0.9 < seconds_until_off(world) < 1.4
    assert world.resets == ["power", "watchdog"]


def test_an_exception_on_the_host_stops_it_at_once(make_board):
    board = make_board()
    with pytest.raises(ZeroDivisionError):
        board.drive(Order(), lambda log: log.status.elapsed_ms < 500 or 1 / 0)
    assert not any(motor_outputs(board.port))
    assert last_run(board) == "stopped"


@pytest.mark.parametrize("fault", ["unplugged", "stuck high"])
@pytest.mark.parametrize("sensor", ["left", "front_right", "cross_left"])
def test_it_stops_for_a_dead_sensor(make_board, sensor, fault):
    board = make_board()
    if board.port.circuit.rover.sensors[sensor].kind == "on-off" and fault == "stuck high":
        pytest.skip("that is how a sound module says that the way is clear")
    set_going(board)
    board.port.circuit.faults.sensors[sensor] = fault
    keep_alive(board, 0.6)
    assert not any(board.port.circuit.powers())
    keep_alive(board, 1.2)
    assert last_run(board) == "dead sensor"


@pytest.mark.parametrize("side", ["left", "right"])
def test_it_stops_for_a_stalled_wheel(make_board, side):
    board = make_board()
    set_going(board)
    board.port.circuit.faults.jammed_wheel = side
    keep_alive(board, 1.8)  # in which it tries to get free
    assert not any(motor_outputs(board.port))
    assert last_run(board) == "stalled wheel"


@pytest.mark.parametrize("built_in", ["reference"])
def test_it_stops_if_an_encoder_counts_backward(make_board, tmp_path):
    board = make_board(
        deployed=rover_file(tmp_path, {"encoders.left_pins": [33, 32]}), rover=load_rover()
    )
    log = board.drive(Order(seconds=10))
    assert (log.outcome, log.status.elapsed_ms < 2000) == ("stalled wheel", True)


def test_it_rides_out_a_sag_but_stops_for_a_low_battery(make_board, tmp_path, built_in):
    pin = (
        WITH_BATTERY
        if built_in == "reference"
        else {"battery": WITH_BATTERY["battery"] | {"pin": 35}}
    )
    board = make_board(deployed=rover_file(tmp_path, pin, built_in))
    faults = board.port.circuit.faults
    set_going(board)
    for volts, seconds in ((6, 0.2), (7, 0.5)):
        faults.battery_v = volts
        keep_alive(board, seconds)
    assert any(board.port.circuit.powers())
    faults.battery_v = 6
    keep_alive(board, 0.9)
    assert last_run(board) == "low battery"
    with pytest.raises(BoardError, match="battery is low"):
        board.drive(Order())


def test_the_button_starts_and_stops_it_and_the_log_outlives_the_power(make_board):
    board = make_board("lounge")
    world = board.port
    assert board.saved_log() is None
    world.press_button()
    assert stays_still(world, 0.9)
    world.wait(40)
    assert any(world.circuit.powers())
    world.press_button(0.05)
    assert stays_still(world, 4)
    world.reset()
    log = Board(world).saved_log()
    assert (log.outcome, len(log.decisions)) == ("button", 96)
    assert log.status.decisions > 250
    times = [decision.elapsed_ms for decision in log.decisions]
    assert times == sorted(times) and times[-1] > 39_000


@pytest.mark.parametrize("held_s", [0.02, 3])
def test_a_usb_bridge_pulling_the_boot_pin_does_not_start_it(make_board, held_s):
    world = make_board().port
    world.press_button(held_s)
    assert stays_still(world, 3)


def test_a_button_held_through_power_on_does_not_start_it(make_board):
    world = make_board().port
    world.reset()
    world.press_button(0.8)
    assert stays_still(world, 3)


@pytest.mark.parametrize("driving_s", [0.5, 3], ids=["countdown", "driving"])
def test_connecting_stops_an_untethered_run(make_board, driving_s):
    world = make_board().port
    world.press_button()
    world.wait(driving_s)
    Board(world)
    assert stays_still(world, 3)


def test_with_no_policy_it_will_not_drive(make_board):
    board = make_board(policy=None)
    with pytest.raises(BoardError, match="no policy"):
        board.drive(Order())
    board.port.press_button()
    assert stays_still(board.port, 3)


def test_with_a_damaged_policy_it_will_not_drive(make_board):
    world = make_board().port
    (world.flash / "policy.bin").write_bytes((world.flash / "policy.bin").read_bytes()[:-9])
    world.reset()
    with pytest.raises(BoardError, match="checksum"):
        Board(world).drive(Order())


def test_trials_and_learning_leave_the_stored_policy_in_charge(make_board, default):
    board = make_board()
    board.port.circuit.lifted = True
    board.try_out(Policy((Rule(0, 0, actions.LEFT60),)))
    board.drive(Order(seconds=2, trial=True, learning=parts.LEARN_LCS))
    assert board.pull() == default
    taken = {actions.action_of(each.decision) for each in board.drive(Order(seconds=2)).decisions}
    assert actions.AHEAD in taken and actions.LEFT60 not in taken
    assert board.pull(working=True) == default


@pytest.mark.parametrize("built_in", ["eight-sonars"])
def test_eight_sonars_drive_too(make_board):
    board = make_board("loop")
    log = board.drive(Order(seconds=30))
    assert (log.outcome, board.port.circuit.misuses) == ("timeout", [])
    assert log.path_m > 4
