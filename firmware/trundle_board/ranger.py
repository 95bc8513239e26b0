"""What every kind of sensor's driver has in common. Each is the `Driver` of its own module."""

from micropython import const

from trundle_core.sensing import DEAD, NOTHING

_MISSES_UNTIL_DEAD = const(3)


class Ranger:
    """As it stands, a sensor that the rover lacks."""

    raw = 0  # the measurement behind the last reading, for calibration
    misses = 0

    def read(self) -> int | None:
        """Millimetres from the sensor's face, NOTHING, DEAD, or None when there is no news."""
        return NOTHING

    def miss(self) -> int | None:
        self.misses = min(self.misses + 1, _MISSES_UNTIL_DEAD)
        return DEAD if self.misses == _MISSES_UNTIL_DEAD else None
