"""A wheel's encoder, of two channels, one or none."""

import machine
from micropython import const

_FILTER_NS = const(2000)
_SLOTTED_FILTER_NS = const(12000)  # near the most that there is: a slot sensor's edges chatter


class Encoder:
    def __init__(self, unit: int, pins: list[int]) -> None:
        self._counter: machine.Encoder | machine.Counter | None = None
        self.total = 0
        # Pin interrupts lose edges at speed, and all of them during a ping.
        if pins and not hasattr(machine, "Encoder"):
            raise ValueError("this board has no hardware counter for the encoders")
        phases = [machine.Pin(pin, machine.Pin.IN) for pin in pins]
        if len(pins) == 2:
            self._counter = machine.Encoder(unit, *phases, phases=4, filter_ns=_FILTER_NS)
        elif pins:
            both = machine.Counter.RISING | machine.Counter.FALLING
            self._counter = machine.Counter(unit, *phases, edge=both, filter_ns=_SLOTTED_FILTER_NS)

    def take_counts(self) -> int:
        """The counts since the last call. Those of one channel are never negative."""
        total: int = self._counter.value() if self._counter else 0
        counts, self.total = total - self.total, total
        return counts
