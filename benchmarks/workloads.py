"""Policies and orders to measure and test with."""

import random

from trundle.grounds import Point, Pose
from trundle.link.orders import Order
from trundle.policy import Learning, Policy, Rule
from trundle.policy.brain import install_chart, make_brain
from trundle.rover import load_rover
from trundle.runs.task import Task
from trundle_core import exercise, parts, rehearsal

DRIVING = Order(learning=parts.LEARN_LCS | parts.LEARN_FSL, seed=7)
ROUTING = Order(
    learning=DRIVING.learning, seed=7, task=Task(Pose(-3, 2, 200), Point(-1, 3), 0.3, 200)
)


def random_rules(count: int, chance: random.Random, tested: float = 0.12) -> tuple[Rule, ...]:
    """Each of the 16 positions is `tested` with this chance, and is otherwise a #."""
    rules = []
    for _ in range(count):
        care = sum((chance.random() < tested) << bit for bit in range(16))
        value = chance.getrandbits(16) & care
        strength, baseline = chance.randint(5_000, 200_000), chance.randint(0, 1024)
        rules.append(Rule(care, value, chance.randrange(5), strength, baseline))
    return tuple(rules)


def by_the_paper(rules: tuple[Rule, ...]) -> Policy:
    """It learns by the published credit rule, which does far more work than ours."""
    return Policy(rules, learning=Learning())


def hundred_rules() -> tuple[Rule, ...]:
    """About as general as trained rules are: one in eight matches a state."""
    return random_rules(100, random.Random(0), tested=0.25)


def rehearsed(policy: Policy, order: Order, decisions: int) -> tuple[bytearray, list[int]]:
    """The host's decisions for `home` on made-up readings, and then its digest."""
    brain, scene, made = (
        make_brain(policy, load_rover("home")),
        exercise.create(),
        bytearray(decisions),
    )
    if order.errand:
        install_chart(brain, order.errand.chart.image())
    rehearsal.follow(brain, order.fields())
    exercise.start(scene, order.seed)
    rehearsal.rehearse(brain, scene, made)
    return made, rehearsal.digest(brain)
