"""What must be so before a policy and a rover go on a board together."""

import logging
from functools import cache

from trundle import interrupts
from trundle.grounds.generated import by_turns
from trundle.link import archive
from trundle.link.board import Board
from trundle.policy import Policy
from trundle.rover import Rover
from trundle.rover.hazards import Unsafe, check_safe
from trundle.sim.evaluate import evaluate
from trundle.sim.exam import Exam

_STREAM = 2**61  # of generated grounds; no training draws on it
_GROUNDS_OF_A_KIND = 10
_RUNS_ON_EACH = 10
_MOST_CONTACTS = 0.1  # of the runs

_grounds = cache(by_turns)
_log = logging.getLogger(__name__)


def check_pair(policy: Policy, rover: Rover) -> None:
    check_safe(rover)
    runs = evaluate(policy, _grounds(_GROUNDS_OF_A_KIND, _STREAM), runs=_RUNS_ON_EACH, rover=rover)
    if (contacts := sum(run.crashed for run in runs)) > _MOST_CONTACTS * len(runs):
        raise Unsafe(
            f"this policy, on this rover, touches something in {contacts} of {len(runs)} simulated "
            "runs; make one for it with `trundle train --rover FILE --out POLICY`, "
            "or pass --unsafe to try it all the same"
        )


def guard(board: Board) -> None:
    """From now on, the board takes no policy that would crash its rover. A bench board has none."""

    def vet(policy: Policy) -> None:
        if not board.info()["fault"]:
            check_pair(policy, board.rover())

    board.vet = vet


def store_if_no_worse(board: Board, old: Policy, learned: Policy, exam: Exam) -> bool:
    """Either way, the host keeps both policies, and the user is told where the other one is."""
    if learned == old:
        _log.warning("It learned nothing new, so %s has the policy that it had.", board.name)
        return False
    with interrupts.deferred(swallow=True):
        _log.warning("Trying what it has learned, in the simulator.")
        copy, verdict = archive.keep_policy(board.name, learned), exam.compare(old, learned)
        try:
            if not verdict.worse:
                before = board.push(learned)
                told = "Stored what it learned: %s. What it had before is in %s"
                _log.warning(told, verdict.scores, before)
                return True
            reason = f"drives worse: {verdict.scores}"
        except Unsafe:
            reason = "touches too many things"
    _log.warning("Not stored, since what it learned %s. That policy is in %s", reason, copy)
    return False
