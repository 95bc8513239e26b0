"""A `workshop.operator.Operator` for the virtual board: it does in the simulator what is asked."""

import math

from trundle.grounds import Pose, load_ground
from trundle.rover import SENSOR_NAMES
from trundle.virtual.board import VirtualBoard


class VirtualOperator:
    def __init__(self, board: VirtualBoard) -> None:
        self._board, self._circuit = board, board.circuit
        self._room = load_ground("empty")
        self._watched = [0, 0]

    def lift(self) -> bool:
        self._circuit.lifted = True
        return True

    def watch(self, _side: str) -> None:
        self._watched = list(self._circuit.wheel_counts)

    def saw(self, side: str) -> str:
        turned = [
            now - then for now, then in zip(self._circuit.wheel_counts, self._watched, strict=True)
        ]
        own, other = turned if side == "left" else turned[::-1]
        if abs(own) > abs(other):
            return "forward" if own > 0 else "backward"
        return "other" if other else "nothing"

    def set_down(self) -> None:
        self._circuit.lifted = False
        self._circuit.place(Pose(2, 2, 0), 0, self._room)

    def free(self) -> None:
        self._circuit.place(self._board.start, self._board.now_us)

    def push(self, metres: float) -> None:
        self._roll(metres, metres)

    def twist(self, turns: int) -> None:
        arc_m = turns * math.pi * self._circuit.rover.body.track_m
        self._roll(-arc_m, arc_m)

    def hold_wall(self, sensor: str, metres: float) -> None:
        """By standing the rover before the room's left wall."""
        number = SENSOR_NAMES.index(sensor)
        mount = self._circuit.body["sensors"][number]
        ahead_m = mount["x"] * mount["cos"] + mount["y"] * mount["sin"]
        pose = Pose(metres + ahead_m, 2, 180 - math.degrees(mount["aim"]))
        self._circuit.place(pose, round(1000 * metres) + number, self._room)

    def _roll(self, *metres: float) -> None:
        for wheel, count_m in enumerate(self._circuit.rover.wheels.count_m):
            self._circuit.wheel_counts[wheel] += round(metres[wheel] / count_m)
