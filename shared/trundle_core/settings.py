"""Every setting of the two learners, with its range and its default.

A policy's file, its image and the core's arrays all follow these two classes. Like `declare`, this
module never goes to a board: the core reads a setting as `rules[LCS.beta]`.
"""

from typing import Annotated, NamedTuple

ONE = 1024  # a rate of 1
MAX_RULES = 160


class Range(NamedTuple):
    most: int
    least: int = 0
    per: int = 1  # a file gives the value over this
    words: tuple[str | bool, ...] = ()  # or gives one of these, which count from 0


def _choice(*words: str | bool) -> Range:
    return Range(len(words) - 1, words=words)


Rate = Annotated[int, Range(ONE, per=ONE)]
Switch = Annotated[int, _choice(False, True)]
Millimetres = Annotated[int, Range(0xFFFF)]

GREEDY, BOLTZMANN, ROULETTE = range(3)
PER_RULE, GLOBAL, FIXED = range(3)
PAPER, BLAME = range(2)
PLACE, RANGES = range(2)
EPSILON_GREEDY, SOFTMAX = range(2)


class Learning(NamedTuple):
    """The LCS's. The defaults are the paper's."""

    beta: Rate = 205  # Eq. 2: the share of its strength that an acting rule gives up
    gamma: Rate = 819  # Eq. 2: how much of that reaches the rules that acted before it
    eta: Rate = 154  # Eq. 2: the learning rate
    baseline_decay: Rate = 922  # Eq. 3's lambda
    tax: Rate = 205  # the paper's delta, on matching rules that did not act
    temperature: Annotated[int, Range(60 * ONE, 1, ONE)] = 512  # Eq. 1's T
    selection: Annotated[int, _choice("greedy", "boltzmann", "roulette")] = BOLTZMANN
    baseline_kind: Annotated[int, _choice("per rule", "global", "fixed")] = PER_RULE
    shared_baseline: Rate = 512  # the global or the fixed one
    population: Annotated[int, Range(MAX_RULES, 1)] = 100  # beyond it, covering replaces rules
    mutate_on_failure: Switch = 1
    credit: Annotated[int, _choice("paper", "blame")] = PAPER


class RouteLearning(NamedTuple):
    """Fuzzy Sarsa(lambda)'s."""

    inputs: Annotated[int, _choice("place", "ranges")] = PLACE
    selection: Annotated[int, _choice("epsilon-greedy", "softmax")] = EPSILON_GREEDY
    fuzzy: Switch = 1  # off, only the truest rule is active: conventional Sarsa(lambda)
    prior: Switch = 1
    keep_route: Switch = 1
    alpha: Rate = 512
    gamma: Rate = ONE
    trace_decay: Rate = 922  # lambda
    epsilon: Rate = 10
    temperature_mm: Millimetres = 100
    trust_mm: Millimetres = 200  # the head start of the prior's action
    stride_mm: Millimetres = 300  # of one step
    bump_mm: Millimetres = 300  # what a bump costs
    arrival_mm: Millimetres = 0  # the reward at the goal


def ranges(settings: type[Learning | RouteLearning]) -> dict[str, Range]:
    return {name: kind.__metadata__[0] for name, kind in settings.__annotations__.items()}


# Each setting's place in its engine's array, and then the most and the least that it may be.
LCS = Learning(*range(len(Learning())))
FSL = RouteLearning(*range(len(RouteLearning())))
LCS_LIMITS = tuple(each[:2] for each in ranges(Learning).values())
FSL_LIMITS = tuple(each[:2] for each in ranges(RouteLearning).values())
