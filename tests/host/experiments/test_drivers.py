import json
from functools import partial

import numpy as np
import pytest

from trundle.cli.app import run
from trundle.experiments.drivers import (
    braitenberg,
    classifiers,
    contest,
    policy_gradient,
    q_learning,
)
from trundle.experiments.drivers.school import InOrder, Pupil, educate
from trundle.experiments.lcs import reinforce
from trundle.grounds import load_grounds
from trundle.policy import Policy, load_policy
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle.sim.evaluate import evaluate
from trundle.sim.rewards import DRIVING
from trundle.sim.score import reflex_share
from trundle.training.curriculum import Curriculum, training_grounds
from trundle_core import actions, parts, sensing

ROVER = load_rover()
UNSEEN = load_grounds(["track:1-6"])


def share(driver=None):
    options = {"driver": driver} if driver else {}
    return reflex_share(evaluate(Policy(), UNSEEN, seconds=120, **options))


def school(pupils, budget_s):
    curriculum = Curriculum(training_grounds(8, 0), ROVER, np.random.default_rng(0), InOrder())
    return educate(pupils, curriculum, budget_s, InOrder())


def q_pupil(setting="q", pay=DRIVING):
    practise = partial(q_learning.practise, q_learning.Settings(pay, 0.9, 0.2))
    return Pupil(setting, q_learning.blank_table(), practise, q_learning.drive)


def test_q_learning_needs_the_reflex_far_less_and_the_better_setting_is_kept():
    reckless = q_pupil("reckless", DRIVING._replace(reflex=50.0))
    best = school([reckless, q_pupil()], 100_000)
    assert best.setting == "q"
    assert share(best.driver) < share() / 4


def test_reinforce_needs_the_reflex_far_less():
    practise = partial(policy_gradient.practise, DRIVING, reinforce.Settings(0.03, 1.3, 0.97))
    best = school([Pupil("", reinforce.blank_network(), practise, policy_gradient.drive)], 100_000)
    assert share(best.driver) < share() / 2


def test_lessons_add_up_to_the_budget():
    offered_s = []

    def practise(memory, rig):
        offered_s.append(rig.slots * sensing.SLOT_MS / 1000)
        return q_learning.drive(memory, rig._replace(slots=10))

    school([q_pupil(name)._replace(practise=practise) for name in "ab"], 4800)
    assert sum(offered_s) == 4800


def test_the_published_lcs_is_scored_as_the_core_would_drive_its_rules():
    policy = Policy(load_policy("default").rules)
    memory = make_brain(policy, ROVER)[parts.RULES]
    lent = evaluate(Policy(), UNSEEN, seconds=30, driver=partial(classifiers.drive, memory))
    assert lent == evaluate(policy, UNSEEN, seconds=30)


@pytest.mark.parametrize(
    ("near", "range_mm", "action"),
    [
        (0, 1000, actions.AHEAD),
        (0, 400, actions.RIGHT30),
        (0, 100, actions.RIGHT60),
        (7, 400, actions.LEFT30),
        (7, 100, actions.LEFT60),
    ],
)
def test_braitenberg_turns_away_and_harder_when_nearer(near, range_mm, action):
    constants = np.array([3.0] * 4 + [0] * 4 + [1] * 4 + [0] * 4 + [0, 1])
    senses = make_brain(Policy(), ROVER)[parts.SENSES]
    sensing.forget(senses)
    sensing.record(senses, near, range_mm)
    assert braitenberg.steer(constants, senses) == action


def test_the_command_scores_six_drivers_on_the_same_runs(capsys, monkeypatch):
    monkeypatch.setattr(contest, "educate", lambda p, c, budget_s, *a: educate(p, c, 1, *a))
    arguments = ["--generations", "4", "--grounds", "2", "--runs", "1", "--json"]
    assert run(["reproduce", "drivers", *arguments]) == 0
    drivers = {row["driver"]: row for row in json.loads(capsys.readouterr().out)["drivers"]}
    rivals = ["Braitenberg", "Q-learning", "REINFORCE", "published LCS"]
    assert list(drivers) == ["default", *rivals, "reflex alone"]
    own = evaluate(load_policy("default"), load_grounds(["track:1-2", "room:1-2"]))
    assert drivers["default"]["together"]["reflex_share"] == reflex_share(own)
    shares = {name: row["tracks"]["reflex_share"] for name, row in drivers.items()}
    assert shares["Braitenberg"] < shares["reflex alone"] / 2
