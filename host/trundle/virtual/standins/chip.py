"""The chip's side of the bus: its clock, its UART and its soft timers."""

import struct

import bus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TICKS_MASK = bus.TICKS_PERIOD - 1

_NODE_NS = 2000  # an estimate, for a node of `deploy.meter`: see docs/simulator.md
_RING_BYTES = 259
_CALLBACK_LATENCY_US = 30000  # a longer wait is cut up, so that timers can run

# Opened before the board's flash replaces the host's file system.
_from_world = open(0, "rb")  # noqa: SIM115
_to_world = open(1, "wb")  # noqa: SIM115

snapshot = bytearray(bus.SNAPSHOT_BYTES)
_posted = bytearray(2)


class State:
    ticks_us = ticks_ms = lag_us = 0
    counts = (0, 0)
    trap = calls_to_trap = 0
    ring = b""
    ring_at = 0
    interruptible = False


timers: "dict[int, Callable[[], None]]" = {}


def spend(nodes: int) -> None:
    State.lag_us += nodes * _NODE_NS // 1000


def post(what: int, first: int = 0, second: int = 0, third: int = -1) -> None:
    third = State.lag_us if third < 0 else third
    _posted.extend(struct.pack(bus.OPERATION, what, first, second, third))


def hardware_call() -> None:
    """Every stand-in calls this first, so that a fault can be planted at any of them."""
    if State.trap:
        State.calls_to_trap -= 1
        if State.calls_to_trap < 0:
            trap, State.trap = State.trap, 0
            while trap == bus.HANG:
                pass
            raise KeyboardInterrupt if trap == bus.INTERRUPT else RuntimeError("planted fault")


def exchange(what: int, first: int = 0, second: int = 0) -> int:
    """Let time pass. Like the real port, this takes Ctrl-C out of the input and raises it."""
    post(what, first, second)
    struct.pack_into("<H", _posted, 0, len(_posted) - 2)
    _to_world.write(_posted)
    _posted[2:] = b""
    if _from_world.readinto(snapshot) != len(snapshot):
        raise SystemExit
    State.ticks_us, State.ticks_ms, result, received, trap, calls, left, right = struct.unpack_from(
        bus.HEAD, snapshot
    )
    State.lag_us, State.counts = 0, (left, right)
    if trap:
        State.trap, State.calls_to_trap = trap, calls
    if received:
        data = _from_world.read(received)
        interrupted = State.interruptible and b"\x03" in data
        if interrupted:
            data = data.replace(b"\x03", b"")
        State.ring, State.ring_at = (State.ring[State.ring_at :] + data)[:_RING_BYTES], 0
        if interrupted:
            raise KeyboardInterrupt
    return int(result)


def pass_time(what: int, duration_us: int) -> None:
    """Wait for so long, or until the world says that the wait is over."""
    while duration_us > 0:
        part_us = min(duration_us, _CALLBACK_LATENCY_US) if timers else duration_us
        over = exchange(what, part_us)
        for run_if_due in list(timers.values()):
            run_if_due()
        duration_us = 0 if over else duration_us - part_us


def waiting() -> bool:
    return State.ring_at < len(State.ring)


def receive() -> int:
    while not waiting():
        pass_time(bus.WAIT, 1000000)
    State.ring_at += 1
    return State.ring[State.ring_at - 1]


def send(data: bytes) -> int:
    for at in range(0, len(data), 1024):
        part = data[at : at + 1024]
        post(bus.SEND, len(part))
        _posted.extend(part)
        pass_time(bus.DRAIN, 1000000)
    return len(data)
