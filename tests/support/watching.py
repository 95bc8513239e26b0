"""Looking at a virtual board's motors."""

from trundle.link.log import Log
from trundle.link.orders import Order
from trundle_core import protocol


def motor_outputs(world):
    motors = world.circuit.rover.motors
    directions = {*motors.left_pins, *motors.right_pins} if motors.has_direction_pins else ()
    return [world.circuit.duties[pin] for pin in motors.pins if pin not in directions]


def set_going(board, seconds=0.5):
    """Start a tethered run and keep it alive for a while. The host then says no more."""
    board.channel.request("drive", *Order().fields())
    keep_alive(board, seconds + 1.1 * bool(board.port.circuit.gyro))  # which is zeroed first
    assert any(board.port.circuit.powers())


def keep_alive(board, seconds):
    end_s = board.port.now() + seconds
    while board.port.now() < end_s:
        board.port.wait(0.05)
        board.channel.request("poll", 2**29)


def seconds_until_off(world, limit_s=5, meanwhile=lambda: None):
    began_s = world.now()
    while any(motor_outputs(world)) and world.now() < began_s + limit_s:
        meanwhile()
        world.wait(0.002)
    return world.now() - began_s


def stays_still(world, seconds):
    for _ in range(round(seconds / 0.02)):
        world.wait(0.02)
        if any(world.circuit.powers()):
            return False
    return True


def last_run(board):
    log = Log()
    board.greet()
    log.extend(*board.channel.request("poll", 0))
    return protocol.STATES[log.status.state]
