"""Episodes that a board drives and learns from. Its stored policy is not touched meanwhile."""

from collections.abc import Callable

from trundle import interrupts
from trundle.grounds import Ground
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.routes.learner import EPISODE_S, episode_seeds
from trundle.routes.tethered import drive_and_judge
from trundle.runs.run import Run
from trundle.runs.task import Errand, Setup, Task
from trundle.virtual.board import VirtualBoard
from trundle_core import parts


class BoardLearner:
    """As `Learner`. After each episode its learning is fetched, and set aside in its flash."""

    def __init__(
        self, board: Board, policy: Policy, seed: int = 0, errand: Errand | None = None
    ) -> None:
        self._board, self._policy, self._errand = board, policy, errand
        self._seeds = episode_seeds(seed, policy)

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
    ) -> Run:
        """A physical rover has no true pose, so its run is judged by its own odometry.

        `going` is asked often while one drives, and stops it by returning False.
        """
        board, task = self._board, task.within(seconds)
        setup = Setup(ground, task.start, next(self._seeds), seconds, task, self._errand)
        order = Order.for_trial(setup, parts.LEARN_FSL)
        board.try_out(self._policy)  # it may have been reset while it was carried
        try:
            run, log = drive_and_judge(board, setup, order, lambda _: going())
        except KeyboardInterrupt:
            self._fetch()
            raise
        if run.end != "lost":
            self._fetch()
        board.remark_on_gyro()
        if not run.crashed and not log.trapped:
            log.check(board.name)
        return run

    def leave_to_button(self, task: Task, seconds: float = EPISODE_S) -> None:
        """Each press of the button drives one episode, until a reset or the next command.

        No host is there to take what it learns, so the board stores it.
        """
        self._board.push(self._policy)
        seed, task = next(self._seeds), task.within(seconds)
        self._board.arm(
            Order(seconds, parts.LEARN_FSL, seed, keep=True, task=task, errand=self._errand)
        )

    def _fetch(self) -> None:
        with interrupts.deferred():
            self._policy = self._board.pull(working=True)
