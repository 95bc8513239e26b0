"""Which of the routes that some episodes learned is to be kept."""

import logging
from collections.abc import Sequence

from trundle import backups, interrupts
from trundle.grounds import Ground
from trundle.policy import Policy, policy_text
from trundle.rover import Rover
from trundle.sim.exam import Exam
from trundle.sim.goal import Task

_MOST_TRIED = 8

_log = logging.getLogger(__name__)


def latest_no_worse(
    stages: Sequence[Policy], ground: Ground, task: Task, rover: Rover, seconds: float, seed: int
) -> Policy | None:
    """`stages` is the policy at first and after each episode. None if all came out worse.

    One lucky arrival can leave a best route that the rover then seldom manages to follow.
    """
    exam, last = Exam(rover, [ground], task, seconds, seed), stages[-1]
    # Without learning, two policies with the same best route drive alike.
    by_route = {stage.route and stage.route.best_cm: stage for stage in stages[1:]}
    tried = sorted(by_route.values(), key=stages.index, reverse=True)[:_MOST_TRIED] or [last]
    with interrupts.deferred(swallow=True):
        chosen = next((each for each in tried if not exam.compare(stages[0], each).worse), None)
        if chosen != last:
            copy = backups.keep(backups.folder(), "policy.toml", policy_text(last).encode())
            kept = (
                f"the route as it was after episode {stages.index(chosen)}"
                if chosen
                else "the policy that it began with"
            )
            _log.warning(
                "What it ended with drives worse than what it began with: %s. "
                "So %s is kept, and the other is in %s",
                exam.compare(stages[0], last).scores,
                kept,
                copy,
            )
    return chosen
