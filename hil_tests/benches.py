"""How each bench lets the board drive on a simulated ground, and times its loop."""

from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal
from trundle.runs.task import Setup
from trundle.runs.trace import blank_trace, slots_in
from trundle.sim import body as bodies
from trundle.sim.scene import scene_of
from trundle.sim.score import score
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_on_board
from trundle_core import actions, parts, sensing

LONGEST_PING_US = 9000


def feed_from_simulator(rehearsal, setup, rover):
    """Slot by slot, the board's wheel speeds roll a simulated body, which both brains sense.

    Yields the body and the board's reply, until it touches something or its time is up.
    """
    scene, body, wheels_m_s = scene_of(setup.ground), bodies.make_body(rover), (0.0, 0.0)
    bodies.place(body, *map(float, setup.start), setup.seed)
    for _ in range(slots_in(setup.seconds)):
        bodies.roll(scene, body, *wheels_m_s, bodies.LONGEST_STEP_S)
        readings_mm = [bodies.read(scene, body, sensor) for sensor in range(sensing.SENSORS)]
        reply = rehearsal.feed(
            readings_mm,
            bodies.take_counts(body),
            bodies.read_gyro(body),
            bodies.cliffs(scene, body),
        )
        wheels_m_s = reply.left_mm_s / 1000, reply.right_mm_s / 1000
        yield body, reply
        if body["contact"]:
            return


class BareBench:
    """The host feeds ranges and counts from the simulator. The board's motor pins stay off."""

    def __init__(self, board):
        self.board = board
        self._worst_us = 0

    def drive(self, policy, ground, start, seconds, learning=0):
        rover, setup = self.board.rover(), Setup(ground, start, 1, seconds)
        rehearsal = Rehearsal(self.board, policy, Order(learning=learning), rover)
        trace, row = blank_trace(seconds), 0
        trace[0]["x_m"], trace[0]["y_m"], trace[0]["heading_deg"] = start
        for slot, (body, reply) in enumerate(feed_from_simulator(rehearsal, setup, rover), 1):
            self._worst_us = max(self._worst_us, reply.took_us)
            if row:
                trace[row]["t_s"] = slot * bodies.LONGEST_STEP_S
                trace[row]["x_m"], trace[row]["y_m"] = body["x"], body["y"]
            if reply.decided:
                row += 1
                trace[row] = trace[row - 1]
                trace[row]["action"] = actions.action_of(reply.decision)
                trace[row]["layer"] = actions.layer_of(reply.decision)
        assert rehearsal.differing_arrays() == []
        stop = bodies.MISHAPS[body["contact"]] or "timeout"
        return score(setup, trace[: row + 1], stop, rover.body.radius_m)

    def worst_slot_us(self, policy, ground):
        """The computing, as the board times it, and the longest that a ping could add."""
        self.drive(policy, ground, ground.start, 10, parts.LEARN_LCS)
        return self._worst_us + LONGEST_PING_US


class StandBench(BareBench):
    """A whole rover, wheels lifted. It is fed as a bare board is, but its real loop is timed."""

    def __init__(self, board):
        super().__init__(board)
        if isinstance(board.port, VirtualBoard):
            board.port.circuit.lifted = True

    def worst_slot_us(self, policy, ground):
        self.board.try_out(policy)
        log = self.board.drive(Order(10, parts.LEARN_LCS, trial=True))
        log.check(self.board.name)
        assert log.status.elapsed_ms < 10_100
        return log.status.worst_slot_us


class VirtualBench(StandBench):
    """The real drivers over simulated pins. Its computing time is an estimate."""

    def drive(self, policy, ground, start, seconds):
        self.board.try_out(policy)
        return drive_on_board(self.board, Setup(ground, start, 1, seconds))[0]
