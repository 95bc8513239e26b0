"""What a person can do to the rover of `trundle board`, by typing."""

import math

from trundle.errors import InputError
from trundle.grounds import Pose
from trundle.spelling import unknown
from trundle.virtual.board import VirtualBoard
from trundle.virtual.operator import VirtualOperator

HELP = """\
button, reset         press BOOT, or EN
lift, down            stand it on a box with its wheels in the air, or on the floor again
wheels                tell how each wheel has turned since you last asked
roll METRES           roll it ahead by hand
twist TURNS           roll it round to the left, on the spot
place X,Y,DEG         put it there; `carry` puts it at its start, and `where` tells where it is
box SENSOR METRES     hold a box before a sensor; `box` alone takes it away"""

_MOST = 100  # metres or turns


class Hands:
    def __init__(self, board: VirtualBoard) -> None:
        self._board, self._operator = board, VirtualOperator(board)

    def obey(self, line: str) -> str:
        """Return what there is to tell."""
        try:
            return self._do(line.lower().replace(",", " ").split()) or "Done."
        except InputError as error:
            return str(error)
        except ValueError:
            return HELP

    def _do(self, words: list[str]) -> str | None:
        board, operator = self._board, self._operator
        match words:
            case ["button"]:
                board.press_button()
            case ["reset"]:
                board.reset()
            case ["lift"]:
                operator.lift()
            case ["down"]:
                operator.lower()
            case ["wheels"]:
                left, right = (
                    ("not at all", "forward", "backward")[(n > 0) - (n < 0)]
                    for n in operator.turned()
                )
                operator.watch("")
                return f"The left wheel turned {left}, and the right one {right}."
            case ["roll" | "twist" as verb, amount]:
                (operator.push if verb == "roll" else operator.twist)(_number(amount, _MOST))
                return "It has run into something." if board.circuit.body["contact"] else None
            case ["place", x_m, y_m, heading_deg]:
                operator.stand(Pose(*(_number(each) for each in (x_m, y_m, heading_deg))))
            case ["carry"]:
                operator.stand(board.start)
            case ["where"]:
                return "{:.2f},{:.2f},{:.0f}".format(*board.circuit.pose)
            case ["box"]:
                operator.take_box_away()
            case ["box", sensor, metres]:
                if sensor not in (fitted := board.circuit.rover.sensors):
                    raise InputError(unknown("sensor", sensor, fitted))
                operator.hold_wall(sensor, abs(_number(metres, _MOST)))
            case _:
                return HELP
        return None


def _number(word: str, most: float = math.inf) -> float:
    if not abs(number := float(word)) < most:
        raise InputError(f"{word} is out of range")
    return number
