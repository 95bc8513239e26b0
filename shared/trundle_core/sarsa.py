"""Sarsa(lambda) on a plan, from real steps.

The plan's part of Q(s', a') - Q(s, a) is the distance gained along its way, and the learned part is
the `slow` of s. So delta = r + gained + slow(s), and learning changes `slow` alone. That does not
depend on the goal, and the next flood carries it across the home.
"""

from . import lessons, pilot, rng
from .declare import Brain, Layout, const, ptr32
from .fixed import clamp, scale, scale_down
from .fsl import MAX_Q_MM
from .native import jit, words
from .parts import EPISODE, FRAME, FUZZY_RULES, LESSONS, RANDOM, TRACES
from .settings import FSL

_DECISION_MM = const(8)  # the cost of time, so that spinning is not free
_USUAL_MM = const(110)  # what that comes to in a step with nothing in the way
TRACED = const(3)  # steps

_array = Layout()
_PLACES = _array.word(2 * TRACED)  # where each step ended, the latest first


def create() -> ptr32:
    return words(_array.size)


@jit
def learn(brain: Brain, u: int, v: int) -> bool:
    """A step has ended at this point. Return whether it cost much more than was expected."""
    traces, episode, rules = brain[TRACES], brain[EPISODE], brain[FUZZY_RULES]
    learned, frame = brain[LESSONS], brain[FRAME]
    for at in range(2 * TRACED - 1, 1, -1):
        traces[_PLACES + at] = traces[_PLACES + at - 2]
    traces[_PLACES], traces[_PLACES + 1] = u, v
    spent_mm = episode[pilot.STRIDE_MM] + episode[pilot.DECISIONS] * _DECISION_MM - _USUAL_MM
    reward_mm = pilot.reward(
        episode[pilot.GAINED_MM], spent_mm, episode[pilot.BUMPS], rules[FSL.bump_mm]
    )
    delta_mm = reward_mm + lessons.learn(learned, frame, u, v, 0, 0)
    change_mm = scale(clamp(-delta_mm, -MAX_Q_MM, MAX_Q_MM), rules[FSL.alpha])
    surprised = change_mm > lessons.SLOW_MM
    for age in range(min(episode[pilot.STEPS], TRACED)):
        at = _PLACES + 2 * age
        lessons.learn(
            learned, frame, traces[at], traces[at + 1], change_mm, rng.draw(brain[RANDOM])
        )
        change_mm = scale(change_mm, scale_down(rules[FSL.gamma], rules[FSL.trace_decay]))
    pilot.begin_step(episode, 0)
    return surprised
