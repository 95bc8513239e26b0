"""A drive in which the board assigns credit, and what becomes of that."""

from collections.abc import Callable
from dataclasses import replace

from trundle import interrupts
from trundle.deploy.guard import store_if_no_worse
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.sim.exam import Exam
from trundle_core import controller


def drive_and_learn(board: Board, order: Order, going: Callable[[Log], bool], log: Log) -> bool:
    """As `Board.drive`, and return whether what it learned was stored. Ctrl-C loses none of it."""
    old, exam = board.pull(), Exam(board.rover(), seed=order.seed)
    board.back_up()

    def settle() -> bool:
        with interrupts.deferred(swallow=True):
            return store_if_no_worse(board, old, board.pull(working=True), exam)

    board.try_out(old)
    try:
        board.drive(
            replace(order, learning=controller.LEARN_LCS, trial=True, set_aside=True), going, log
        )
    except KeyboardInterrupt:
        settle()
        raise
    return settle()
