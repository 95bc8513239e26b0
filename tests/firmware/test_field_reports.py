"""Faults that other people have met with these parts, each put to the firmware."""

import shutil

import pytest

from tests.support.watching import (
    keep_alive,
    last_run,
    motor_outputs,
    seconds_until_off,
    set_going,
    stays_still,
)
from trundle.deploy.install import deploy
from trundle.deploy.remote import mpremote
from trundle.errors import BoardError
from trundle.grounds import Pose
from trundle.link.board import Board
from trundle.link.channel import Lost
from trundle.link.orders import Order
from trundle.rover import SENSOR_NAMES, wiring
from trundle.virtual.standins import bus
from trundle_core import actions, frames, parts, sensing


@pytest.fixture(params=["reference", "kit"])
def built_in(request):
    return request.param


def sonars(board):
    return [name for name, each in board.port.circuit.rover.sensors.items() if each.kind == "sonar"]


@pytest.mark.parametrize("trap", [bus.RAISE, bus.INTERRUPT], ids=["exception", "ctrl-c"])
def test_a_fault_at_any_hardware_call_leaves_the_motors_off(make_board, trap):
    board = make_board()
    world = board.port
    world.circuit.lifted = True
    for calls in range(90):  # a sweep makes about 80
        set_going(board, 0.2)
        world.plant(trap, calls)
        with pytest.raises(Lost):
            keep_alive(board, 1)
        assert not any(motor_outputs(world)), calls
        board.greet()
    assert world.resets == ["power"]


def test_a_fault_while_stopping_leaves_them_off_too(make_board):
    board = make_board()
    board.port.circuit.lifted = True
    for calls in range(45):
        set_going(board, 0.2)
        board.channel.send(frames.encode(frames.TO_BOARD, 0, 1, b""))
        board.port.plant(bus.INTERRUPT, calls)
        board.port.wait(1.5)
        assert not any(motor_outputs(board.port)), calls
        board.greet()


@pytest.mark.parametrize("damage", ["none", "setup", "application"])
def test_boot_clears_outputs_that_outlive_a_watchdog_reset(make_board, damage):
    board = make_board()
    world = board.port
    set_going(board)
    if damage == "setup":
        (world.flash / "a/setup.json").write_text("{")
    elif damage == "application":
        shutil.rmtree(world.flash / "a")
    world.reset("watchdog")
    world.wait(0.25)
    assert any(world.circuit.powers())
    world.wait(0.06)
    assert not any(motor_outputs(world))
    assert stays_still(world, 2)


def test_enable_stays_low_while_pwm_starts_at_half(make_board):
    board = make_board()
    circuit, seen = board.port.circuit, []
    pwm = circuit.pwm
    circuit.pwm = lambda pin, duty: (pwm(pin, duty), seen.append((duty, circuit.enabled)))
    set_going(board)
    board.port.reset("software")  # with the enable pin left high
    seen.clear()
    board.greet()
    assert [enabled for duty, enabled in seen if duty == 32768] == [False] * 4
    assert not any(motor_outputs(board.port))
    assert circuit.misuses == []


def test_an_armed_watchdog_does_not_break_a_deploy(make_board):
    board = make_board()
    world = board.port
    world.circuit.lifted = True
    changed = world.flash / "a/trundle_core/lcs.mpy"
    original = changed.read_bytes()
    changed.write_bytes(original + b"stale")
    world.press_button()
    world.wait(3)
    assert any(world.circuit.powers())
    began_s = world.now()
    assert deploy(world, None).sent == ["trundle_core/lcs.mpy"]
    assert world.now() - began_s > 5
    assert world.resets == ["power"]
    assert (world.flash / "b/trundle_core/lcs.mpy").read_bytes() == original


def test_no_value_puts_a_control_byte_on_the_wire(make_board, default):
    board = make_board()
    lines = []
    board.channel.transcript = lambda _time, _way, line: lines.append(line)
    for value in range(256):  # the sequence number goes round too
        board.channel.request("begin", 256 + value)
        board.channel.request("write", value, rest=bytes([value] * 3))
    assert board.pull() == default
    assert all(32 <= byte < 127 for line in lines for byte in line.removesuffix(b"\n"))
    set_going(board)
    board.port.write(b"\x03")
    assert seconds_until_off(board.port) < 0.04


def test_a_flood_runs_no_damaged_command(make_board, default):
    board = make_board()
    set_going(board)
    stop = frames.encode(frames.TO_BOARD, 9, 1, b"")
    cut_short = b"".join(stop[:at] + b"x" * 40 for at in range(2, len(stop) - 3))
    for _ in range(6):
        board.port.write(cut_short)  # more than the buffer holds, within one slot
        keep_alive(board, 0.05)
    assert len(cut_short) > 259
    assert any(board.port.circuit.powers())
    board.port.write(b"#>" + b"A" * 2048)
    board.port.wait(0.3)
    assert board.pull() == default


def test_stalled_writes_do_not_keep_the_motors_running(make_board):
    board = make_board()
    world = board.port
    set_going(board)
    world.circuit.faults.write_stall_s = 0.5
    world.write(frames.encode(frames.TO_BOARD, 0, 8, bytes(4)))
    assert seconds_until_off(world) < 0.3
    world.wait(2)
    written = world.to_host.total_bytes
    assert stays_still(world, 2)
    assert world.to_host.total_bytes == written


def test_a_reset_on_opening_is_waited_out_and_nothing_moves(make_board):
    world = make_board().port
    world.reset()
    again = Board(world)
    assert any("POWERON_RESET" in line for line in again.channel.chatter)
    assert stays_still(world, 3)


def test_counts_are_exact_at_top_speed(make_board):
    board = make_board()
    circuit = board.port.circuit
    circuit.lifted = True
    board.jog(1, 1, 1)
    board.stop()
    board.port.wait(1)
    board.drive(Order(seconds=3))  # with its blocking pings
    assert list(board.sense().counts) == circuit.wheel_counts
    assert min(circuit.wheel_counts) * circuit.rover.wheels.count_m[0] > 0.54


def test_without_a_hardware_counter_it_refuses_to_drive(make_board, monkeypatch):
    world = make_board().port
    crippled = wiring.Chip(**vars(wiring.CHIPS["esp32"]) | {"counts_pulses": False})
    monkeypatch.setitem(wiring.CHIPS, "esp32", crippled)
    world.reset()
    with pytest.raises(BoardError, match="no hardware counter"):
        Board(world).drive(Order())
    assert not any(motor_outputs(world))


def test_time_outs_never_become_distances(make_board):
    board = make_board()
    board.port.circuit.faults.sensors["cross_left"] = "unplugged"
    sweeps = [board.sense() for _ in range(4)]
    sound = SENSOR_NAMES.index(sonars(board)[-1])
    assert {(each.raw[sound], each.readings_mm[sound]) for each in sweeps} == {
        (-1, sensing.NOTHING)
    }
    assert [sweep.raw[3] for sweep in sweeps] == [-2] * 4
    assert [sweep.readings_mm[3] for sweep in sweeps] == [-2, -2, sensing.DEAD, sensing.DEAD]


def test_a_slow_clone_neither_haunts_open_floor_nor_hides_a_wall(make_board):
    board = make_board(start=Pose(0.5, 2, 0), policy="reflex")
    circuit = board.port.circuit
    circuit.faults.sensors = dict.fromkeys(sonars(board), "slow clone")
    log = board.drive(Order(seconds=30, until_failure=True))
    assert log.outcome == "failure"
    assert 0.1 < 4 - circuit.pose.x_m - circuit.rover.body.rim_m(0).real < 0.3
    assert (circuit.misuses, circuit.contact_us) == ([], None)


def test_one_false_reading_does_not_latch(make_board):
    board = make_board(policy="reflex")
    circuit = board.port.circuit
    circuit.lifted = True
    real = circuit.echo_on
    ghosts = [1]

    def echo_on(pin):
        rise_us, fall_us = real(pin)
        if ghosts and board.port.now_us < rise_us and circuit.wheel_counts[0]:
            ghosts.pop()
            return rise_us, rise_us + 400
        return rise_us, fall_us

    circuit.echo_on = echo_on
    layers = [
        actions.layer_of(decision.decision) for decision in board.drive(Order(seconds=3)).decisions
    ]
    assert 1 <= layers.count(actions.REFLEX) <= 3
    assert layers[-1] == actions.LCS


def test_an_echo_stuck_high_is_a_dead_sensor(make_board):
    board = make_board()
    circuit = board.port.circuit
    set_going(board)
    circuit.faults.sensors[sonars(board)[-1]] = "stuck high"
    keep_alive(board, 0.4)
    assert not any(circuit.powers())
    keep_alive(board, 1.2)
    assert last_run(board) == "dead sensor"
    here = circuit.pose
    log = board.drive(Order(seconds=5))
    assert (log.outcome, circuit.pose, circuit.misuses) == ("dead sensor", here, [])
    assert log.status.worst_slot_us < 1000 * sensing.SLOT_MS


def test_flash_is_written_only_at_rest(make_board):
    board = make_board()
    world, writes = board.port, []
    world.on_flash_write = lambda: writes.append(world.now())
    board.drive(Order(seconds=3, learning=parts.LEARN_LCS, keep=True))
    board.channel.request("drive", *Order(learning=parts.LEARN_LCS, keep=True).fields())
    keep_alive(board, 0.5)
    with pytest.raises(BoardError, match="driving"):
        board.channel.request("commit", 1)
    world.wait(1)  # ends by the host's silence
    world.press_button()
    world.wait(2)
    world.press_button()
    world.wait(1)
    assert len(writes) == 6
    assert world.circuit.misuses == []


def test_the_virtual_board_is_as_awkward_as_the_real_one(make_board):
    """What the tests above rely on, seen with no firmware in the way."""
    world = make_board(policy=None, deployed="reference").port
    program = """
from machine import PWM, WDT, Pin
import sys, time
for attempt in (lambda: Pin(7), lambda: Pin(34, Pin.OUT), lambda: bytearray(400000)):
    try:
        attempt()
    except (ValueError, MemoryError):
        continue
    raise AssertionError
PWM(Pin(25)); Pin(4, Pin.OUT, value=1); WDT(timeout=60000)
raise KeyError
"""
    with pytest.raises(BoardError, match="KeyError"):
        mpremote(world, ["exec", program])
    assert motor_outputs(world)[:2] == [65535, 32768]
    world.write(
        b"import time, sys; time.sleep(1); b = bytearray(259); sys.stdin.buffer.readinto(b)\r"
    )
    world.write(b"x" * 300)
    world.wait(2)
    assert b"x" not in world.read(0).rpartition(b">>> ")[2]  # the last 41 were dropped
    world.wait(60)
    assert world.resets == ["power", "watchdog"]
