"""A drive in which the board assigns credit, and what becomes of that."""

import logging
from collections.abc import Callable
from dataclasses import replace

from trundle import interrupts
from trundle.deploy.guard import store_if_no_worse
from trundle.explain.fuzzy import home_words
from trundle.link import archive
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.sim.exam import Exam
from trundle_core import parts

_log = logging.getLogger(__name__)


def drive_and_learn(board: Board, order: Order, drive: Callable[[Order], Log]) -> bool:
    """Have `drive` carry out the order, and return whether what it learned was stored.

    With a plan it learns the home, and otherwise the rules learn. Ctrl-C loses none of it.
    """
    old, exam = board.pull(), Exam(board.rover(), seed=order.seed)
    board.back_up()

    def settle(lost: bool = False) -> bool:
        with interrupts.deferred(swallow=True):
            learned = board.pull(working=True)
            if not order.errand:
                return store_if_no_worse(board, old, learned, exam)
            if lost:
                copy = archive.keep_policy(board.name, learned)
                _log.warning("Not stored, since it got lost. What it learned is in %s", copy)
                return False
            # Lessons are of a real home, which no simulation has. It checks them as it drives.
            _log.warning(
                "%s What it had before is in %s", home_words(learned.home), board.push(learned)
            )
            return True

    board.try_out(old)
    learning = parts.LEARN_FSL if order.errand else parts.LEARN_LCS
    try:
        log = drive(replace(order, learning=learning, trial=True, set_aside=True))
    except KeyboardInterrupt:
        settle()
        raise
    return settle(log.outcome == "lost")
