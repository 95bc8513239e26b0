"""How each bench lets the board drive on a simulated ground, and times its loop."""

from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal
from trundle.sim import body as bodies
from trundle.sim.evaluate import Outing
from trundle.sim.scene import scene_of
from trundle.sim.score import score
from trundle.sim.trace import blank_trace, slots_in
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_outing
from trundle_core import controller, sensing


class BareBench:
    """The host feeds ranges and counts from the simulator. The board's motor pins stay off."""

    def __init__(self, board):
        self.board = board
        self._worst_us = 0

    def drive(self, policy, ground, start, seconds, learning=0):
        rover = self.board.rover()
        rehearsal = Rehearsal(self.board, policy, Order(learning=learning), rover)
        scene, body = scene_of(ground), bodies.make_body(rover)
        bodies.place(body, *map(float, start), 1)
        trace, row, wheels = blank_trace(seconds), 0, (0.0, 0.0)
        trace[0]["x_m"], trace[0]["y_m"], trace[0]["heading_deg"] = start
        for slot in range(1, slots_in(seconds) + 1):
            bodies.roll(scene, body, *wheels, bodies.LONGEST_STEP_S)
            if row:
                trace[row]["t_s"] = slot * bodies.LONGEST_STEP_S
                trace[row]["x_m"], trace[row]["y_m"] = body["x"], body["y"]
            if body["contact"]:
                break
            readings = [bodies.read(scene, body, sensor) for sensor in range(sensing.SENSORS)]
            left, right, decided, choice, took_us = rehearsal.feed(
                readings, bodies.take_counts(body)
            )
            wheels, self._worst_us = (left / 1000, right / 1000), max(self._worst_us, took_us)
            if decided:
                row += 1
                trace[row] = trace[row - 1]
                trace[row]["action"], trace[row]["layer"] = choice & 15, choice >> 4
        assert rehearsal.differing_arrays() == []
        stop = "contact" if body["contact"] else "timeout"
        return score(ground, trace[: row + 1], stop, seconds, rover.body.radius_m)

    def worst_slot_us(self, policy, ground):
        """The computing, as the board times it, and the longest that a ping could add."""
        self.drive(policy, ground, ground.start, 10, controller.LEARN_LCS)
        return self._worst_us + 9000


class StandBench(BareBench):
    """A whole rover, wheels lifted. It is fed as a bare board is, but its real loop is timed."""

    def __init__(self, board):
        super().__init__(board)
        if isinstance(board.port, VirtualBoard):
            board.port.circuit.lifted = True

    def worst_slot_us(self, policy, ground):
        self.board.try_out(policy)
        journey = self.board.drive(Order(10, controller.LEARN_LCS, trial=True))
        journey.check(self.board.name)
        assert journey.status.elapsed_ms < 10_100
        return journey.status.worst_slot_us


class VirtualBench(StandBench):
    """The real drivers over simulated pins. Its timings hold waiting, and no computing."""

    def drive(self, policy, ground, start, seconds):
        self.board.try_out(policy)
        return drive_outing(self.board, Outing(ground, start, 1), Order(seconds, trial=True))[0]
