"""The hands and eyes that a check or a calibration needs."""

from typing import Protocol


class Operator(Protocol):
    """Each call returns once the thing is done."""

    def lift(self) -> bool:
        """Whether the wheels are off the ground."""

    def lower(self) -> bool:
        """Whether it now stands on the floor."""

    def watch(self, side: str) -> None:
        """That wheel is about to turn."""

    def saw(self, side: str) -> str:
        """What it did: `forward`, `backward`, `nothing`, or `other` if the other wheel turned."""

    def set_down(self) -> None:
        """Stand the rover on open floor."""

    def free(self) -> None:
        """The rover is stuck: move it clear."""

    def push(self, metres: float) -> None: ...
    def twist(self, turns: int) -> None:
        """To the left."""

    def hold_wall(self, sensor: str, metres: float) -> None: ...
