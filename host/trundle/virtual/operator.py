"""A person's hands and eyes, on the virtual board. It is a `workshop.operator.Operator`."""

import cmath
import math
from dataclasses import replace

import shapely

from trundle.grounds import Ground, Pose, load_ground
from trundle.grounds.ground import polygon_ground
from trundle.rover import SENSOR_NAMES
from trundle.virtual.board import VirtualBoard

_HAND_M_S = 0.15
_BOX = (-0.2j, 0.05 - 0.2j, 0.05 + 0.2j, 0.2j)  # ahead of a sensor, and to its left


class VirtualOperator:
    def __init__(self, board: VirtualBoard) -> None:
        self._board, self._circuit = board, board.circuit
        self._bare: Ground | None = None  # the ground without the box that is being held
        self._watched = [0, 0]

    def lift(self) -> bool:
        self._circuit.lifted = True
        return True

    def lower(self) -> bool:
        self._circuit.lifted = False
        return True

    def watch(self, _side: str) -> None:
        self._watched = list(self._circuit.wheel_counts)

    def turned(self) -> list[int]:
        """Each wheel's counts since `watch`."""
        pairs = zip(self._circuit.wheel_counts, self._watched, strict=True)
        return [now - then for now, then in pairs]

    def saw(self, side: str) -> str:
        own, other = self.turned()[:: 1 if side == "left" else -1]
        if abs(own) > abs(other):
            return "forward" if own > 0 else "backward"
        return "other" if other else "nothing"

    def set_down(self) -> None:
        self._bare = None
        self._circuit.furnish(load_ground("empty"))
        self.stand(Pose(1, 2, 0))

    def stand(self, pose: Pose) -> None:
        """It is the same rover afterwards, with the same errors."""
        self.take_box_away()
        self._circuit.ground.check_places(self._circuit.rover.body.radius_m, pose)
        self._circuit.lifted, self._circuit.faults.beached = False, None
        self._circuit.stand(pose)

    def free(self) -> None:
        self._circuit.faults.beached = None
        self._circuit.place(self._board.start, self._board.now_us)

    def push(self, metres: float) -> None:
        self._roll(metres, metres)

    def twist(self, turns: float) -> None:
        arc_m = turns * math.pi * self._circuit.rover.body.track_m
        self._roll(-arc_m, arc_m)

    def hold_wall(self, sensor: str, metres: float) -> None:
        self.take_box_away()
        body, bare = self._circuit.body, self._circuit.ground
        mount = body["sensors"][SENSOR_NAMES.index(sensor)]
        middle, heading = complex(body["x"], body["y"]), cmath.rect(1, body["heading"])
        face, aim = complex(mount["x"], mount["y"]), cmath.rect(1, mount["aim"])
        corners = [middle + heading * (face + aim * (metres + corner)) for corner in _BOX]
        box = shapely.Polygon([(corner.real, corner.imag) for corner in corners])
        boxed = polygon_ground(bare.name, bare.floor - box, bare.posts)
        self._bare = bare
        self._circuit.furnish(replace(boxed, drops=bare.drops))

    def take_box_away(self) -> None:
        self._circuit.furnish(self._bare or self._circuit.ground)
        self._bare = None

    def _roll(self, left_m: float, right_m: float) -> None:
        if seconds := abs(right_m) / _HAND_M_S:
            self._board.wait(0.1)
            self._circuit.hand_m_s = left_m / seconds, right_m / seconds
            self._board.wait(seconds)
            self._circuit.hand_m_s = None
            self._board.wait(0.1)
