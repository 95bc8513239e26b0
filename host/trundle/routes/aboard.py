"""Episodes that a board drives and learns from. Its stored policy is not touched meanwhile."""

from collections.abc import Callable
from dataclasses import replace

from trundle import interrupts
from trundle.grounds import Ground
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.routes.learner import EPISODE_S, Episode, episode_seeds
from trundle.sim.evaluate import Outing
from trundle.sim.goal import Task
from trundle.sim.score import score
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_outing
from trundle_core import controller, protocol


class BoardLearner:
    """As `Learner`. After each episode its learning is fetched, and set aside in its flash."""

    def __init__(self, board: Board, policy: Policy, seed: int = 0) -> None:
        self._board, self._policy = board, policy
        self._seeds = episode_seeds(seed, policy)
        self._radius_m = board.rover().body.radius_m

    @property
    def needs_carrying(self) -> bool:
        """Whether a person must put the rover at the start before each episode."""
        return not isinstance(self._board.port, VirtualBoard)

    def policy(self) -> Policy:
        return self._policy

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
        board, order = self._board, self._order(task, seconds)
        board.try_out(self._policy)  # it may have been reset while it was carried
        try:
            if self.needs_carrying:
                journey = board.drive(order, lambda _: going())
                run = score(
                    ground,
                    journey.trace(),
                    journey.outcome,
                    seconds,
                    self._radius_m,
                    order.task,
                    "odometry",
                )
            else:
                run, journey = drive_outing(board, Outing(ground, task.start, order.seed), order)
        except KeyboardInterrupt:
            self._fetch()
            raise
        self._fetch()
        if run.end != "contact" and journey.status.state != protocol.STALLED:
            journey.check(board.name)
        return Episode(run)

    def leave_to_button(self, task: Task, seconds: float = EPISODE_S) -> None:
        """Each press of the button drives one episode, until a reset or the next command.

        No host is there to take what it learns, so the board stores it.
        """
        self._board.push(self._policy)
        self._board.arm(
            replace(self._order(task, seconds), trial=False, set_aside=False, keep=True)
        )

    def _fetch(self) -> None:
        with interrupts.deferred():
            self._policy = self._board.pull(working=True)

    def _order(self, task: Task, seconds: float) -> Order:
        seed, task = next(self._seeds), task.within(seconds)
        return Order(seconds, controller.LEARN_FSL, seed, trial=True, set_aside=True, task=task)
