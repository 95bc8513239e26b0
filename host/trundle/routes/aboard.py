"""Episodes that a board drives and learns from, storing what it has learned after each."""

from collections.abc import Callable

from trundle.grounds import Ground
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.policy import Policy, load_policy
from trundle.routes.learner import EPISODE_S, Episode, episode_seeds
from trundle.sim.evaluate import Outing
from trundle.sim.goal import Task
from trundle.sim.score import score
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_outing
from trundle_core import controller, protocol


class BoardLearner:
    """As `Learner`. Without a `policy` it goes on from the board's own, or else the default."""

    def __init__(
        self,
        board: Board,
        policy: Policy | None = None,
        seed: int = 0,
    ) -> None:
        self._board = board
        if policy is None and board.stored_crc:
            self.replaced, policy = board.back_up(), board.pull()
        else:
            policy = policy or load_policy("default")
            self.replaced = board.push(policy)
        self._seeds = episode_seeds(seed, policy)

    @property
    def needs_carrying(self) -> bool:
        """Whether a person must put the rover at the start before each episode."""
        return not isinstance(self._board.port, VirtualBoard)

    def policy(self) -> Policy:
        return self._board.pull()

    def episode(
        self,
        ground: Ground,
        task: Task,
        seconds: float = EPISODE_S,
        going: Callable[[], bool] = lambda: True,
    ) -> Episode:
        """A physical rover has no true pose, so its run is judged by its own odometry.

        `going` is asked often while one drives, and stops it by returning False.
        """
        order = self._order(task, seconds)
        if self.needs_carrying:
            journey = self._board.drive(order, lambda _: going())
            trace = journey.trace()
            ended = controller.ARRIVED * (journey.status.state == protocol.ARRIVED)
            end = task.end(trace, journey.status.state == protocol.STALLED, ended)
            run = score(ground, trace, end, seconds, route=True)
        else:
            run, journey = drive_outing(self._board, Outing(ground, task.start, order.seed), order)
        if run.end != "contact":
            journey.check(self._board.name)
        return Episode(run, journey.status.state == protocol.ARRIVED and run.end != "contact")

    def leave_to_button(self, task: Task, seconds: float = EPISODE_S) -> None:
        """Each press of the button drives one episode, until a reset or the next command."""
        self._board.arm(self._order(task, seconds))

    def _order(self, task: Task, seconds: float) -> Order:
        seed = next(self._seeds)
        return Order(seconds, controller.LEARN_FSL, seed, keep=True, task=task.within(seconds))
