"""A wheel's encoder."""

import machine
from micropython import const

_FILTER_NS = const(2000)


class Encoder:
    def __init__(self, unit: int, pins: list[int]) -> None:
        # Pin interrupts lose edges at speed, and all of them during a ping.
        if not hasattr(machine, "Encoder"):
            raise ValueError("this board has no hardware counter for the encoders")
        phase_a, phase_b = (machine.Pin(pin, machine.Pin.IN) for pin in pins)
        self._counter = machine.Encoder(unit, phase_a, phase_b, phases=4, filter_ns=_FILTER_NS)
        self.total = 0

    def take_counts(self) -> int:
        """The counts since the last call."""
        total: int = self._counter.value()
        counts, self.total = total - self.total, total
        return counts
