"""One wheel: its encoder, the power that gives a speed, and whether it has stalled."""

from typing import Any

import machine
from micropython import const

from trundle_core.protocol import FULL_POWER

_FILTER_NS = const(2000)
_SLOWEST_JUDGED_MM_S = const(40)
_STALL_SLOTS = const(16)


class Wheel:
    def __init__(self, unit: int, setup: dict[str, Any]) -> None:
        # Pin interrupts lose edges at speed, and all of them during a ping.
        if not hasattr(machine, "Encoder"):
            raise ValueError("this board has no hardware counter for the encoders")
        phase_a, phase_b = (machine.Pin(pin, machine.Pin.IN) for pin in setup["pins"])
        self._encoder = machine.Encoder(unit, phase_a, phase_b, phases=4, filter_ns=_FILTER_NS)
        self._dead_band: int = setup["dead_band"]
        self._top_mm_s: int = setup["top_mm_s"]
        self._moving_counts: int = setup["moving_counts"]
        self.total = 0
        self.reset()

    def reset(self) -> None:
        self._wanted_mm_s = self._progress = self._idle_slots = 0
        self.take_counts()

    def power_for(self, speed_mm_s: int) -> int:
        self._wanted_mm_s = speed_mm_s
        if speed_mm_s == 0:
            return 0
        power = self._dead_band + abs(speed_mm_s) * (FULL_POWER - self._dead_band) // self._top_mm_s
        return power if speed_mm_s > 0 else -power

    def take_counts(self) -> int:
        """The counts since the last call, which is made once a slot."""
        total: int = self._encoder.value()
        counts, self.total = total - self.total, total
        if abs(self._wanted_mm_s) >= _SLOWEST_JUDGED_MM_S:
            self._idle_slots += 1
            self._progress = max(self._progress + (counts if self._wanted_mm_s > 0 else -counts), 0)
            if self._progress >= self._moving_counts:
                self._progress = self._idle_slots = 0
        return counts

    def stalled(self) -> bool:
        """Jammed, or turning the wrong way, or its encoder is loose."""
        return self._idle_slots >= _STALL_SLOTS
