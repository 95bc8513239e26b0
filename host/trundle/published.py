"""The paper's discovery system: a random population, and the GA that runs at a failure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trundle.compiled import compiled
from trundle.errors import InputError
from trundle.policy import Learning, Policy, Rule
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle_core import actions, lcs, parts, rng
from trundle_core.declare import ptr32
from trundle_core.settings import LCS, MAX_RULES, ONE

FIRST_TEMPERATURE = 5 * ONE

_LEAST_STEPS_BETWEEN = 100  # one run of the GA and the next
_POSITIONS = 16
_COOLING = 0.96
_ANY_ACTION = -1


class Breeding(NamedTuple):
    """The GA's settings. The paper gives all but `offspring`."""

    niches: bool = True  # mates share an action; otherwise the GA is panmictic
    offspring: int = 3  # for each of the five actions
    crossover: float = 0.8
    mutation: float = 0.002  # at each position
    last_temperature: int = ONE // 2


PUBLISHED = Breeding()


def random_policy(size: int, random: np.random.Generator) -> Policy:
    """Each position is 0, 1 or # with equal odds, and the actions are shared out evenly."""
    if not 1 <= size <= MAX_RULES:
        raise InputError(f"a population has 1 to {MAX_RULES} rules, not {size}")
    symbols = random.integers(3, size=(size, _POSITIONS))
    bits = 1 << np.arange(_POSITIONS)
    cares, values = (symbols < 2) @ bits, (symbols == 1) @ bits
    moves = np.arange(size) % actions.RULE_ACTIONS
    return Policy(
        rules=tuple(map(Rule, cares.tolist(), values.tolist(), moves.tolist())),
        learning=Learning(temperature=FIRST_TEMPERATURE, population=size),
    )


def random_engine(learning: Learning, random: np.random.Generator) -> ptr32:
    """The core's rule array, holding a random population with these settings."""
    policy = replace(random_policy(learning.population, random), learning=learning)
    return make_brain(policy, load_rover())[parts.RULES]


def breed(policy: Policy, random: np.random.Generator, breeding: Breeding = PUBLISHED) -> Policy:
    """The policy after one run of the GA, and one step of annealing."""
    rules, dice = lcs.create(), rng.create()
    lcs.fill(rules, policy.rules)
    rules[LCS.temperature] = policy.learning.temperature
    rng.seed(dice, int(random.integers(rng.PERIOD)))
    run_ga(rules, dice, breeding)
    return replace(
        policy,
        rules=tuple(Rule(*lcs.row(rules, number)) for number in range(len(policy.rules))),
        learning=policy.learning._replace(temperature=int(rules[LCS.temperature])),
    )


@compiled
def run_ga(rules: ptr32, dice: ptr32, breeding: Breeding) -> None:
    """`breed`, in the core's own array."""
    for action in range(actions.RULE_ACTIONS):
        for _ in range(breeding.offspring):
            _replace_one(rules, dice, action if breeding.niches else _ANY_ACTION, breeding)
    if rules[LCS.temperature] > breeding.last_temperature:
        cooler = int(rules[LCS.temperature] * _COOLING)
        rules[LCS.temperature] = max(cooler, breeding.last_temperature)


@compiled
def after_failure(rules: ptr32, dice: ptr32, breeding: Breeding, steps: int) -> int:
    """Run the GA if it is due. `steps`, and the result, count the steps since it last ran."""
    if steps < _LEAST_STEPS_BETWEEN:
        return steps
    run_ga(rules, dice, breeding)
    return 0


@compiled
def chance(dice: ptr32) -> float:
    """An even draw between 0 and 1, and never either."""
    return rng.draw(dice) / (rng.PERIOD + 1)


@compiled
def _replace_one(rules: ptr32, dice: ptr32, niche: int, breeding: Breeding) -> None:
    loser = _roulette(rules, dice, niche, -1.0)
    if loser < 0:
        return
    mother = lcs.place_of(_roulette(rules, dice, niche, 1.0))
    father = lcs.place_of(_roulette(rules, dice, niche, 1.0))
    paternal = 0
    if chance(dice) < breeding.crossover:
        paternal = (1 << 1 + rng.draw(dice) % (_POSITIONS - 1)) - 1
    care = rules[mother + lcs.CARE] & ~paternal | rules[father + lcs.CARE] & paternal
    value = rules[mother + lcs.VALUE] & ~paternal | rules[father + lcs.VALUE] & paternal
    for position in range(_POSITIONS):
        if chance(dice) < breeding.mutation:
            bit = 1 << position
            symbol = (value >> position & 1) if care & bit else 2
            symbol = (symbol + 1 + rng.draw(dice) % 2) % 3
            care = care & ~bit | (bit if symbol < 2 else 0)
            value = value & ~bit | (bit if symbol == 1 else 0)
    strength = (rules[mother + lcs.STRENGTH] + rules[father + lcs.STRENGTH]) // 2
    lcs.put(rules, loser, care, value, rules[mother + lcs.ACTION], strength)


@compiled
def _roulette(rules: ptr32, dice: ptr32, niche: int, power: float) -> int:
    """A rule of the niche, drawn in proportion to strength to the `power` of 1 or -1; or -1."""
    drawn, wheel = -1, 0.0
    for number in range(rules[lcs.COUNT]):
        at = lcs.place_of(number)
        if niche == _ANY_ACTION or rules[at + lcs.ACTION] == niche:
            sector = rules[at + lcs.STRENGTH] ** power
            wheel += sector
            if chance(dice) * wheel < sector:
                drawn = number
    return drawn
