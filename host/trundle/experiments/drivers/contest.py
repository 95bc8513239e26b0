"""Training every rival with one budget, and scoring all the drivers on the same unseen runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from trundle import published
from trundle.experiments.drivers import braitenberg, classifiers, policy_gradient, q_learning
from trundle.experiments.drivers.school import TERMS, InOrder, Pupil, educate
from trundle.experiments.lcs import reinforce
from trundle.experiments.lcs.cycles import Classifiers
from trundle.grounds import load_grounds
from trundle.policy import Policy
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.sim.evaluate import evaluate, worker_pool
from trundle.sim.rewards import DRIVING, PAPER, THRIFTY
from trundle.sim.run import Driver, drive
from trundle.training.curriculum import Curriculum
from trundle.training.search import search, size_for
from trundle.training.trainer import GENERATIONS, grounds_for
from trundle_core.settings import FIXED, GLOBAL, MAX_RULES, PER_RULE

GROUNDS = 200  # of each kind
RUNS = 5  # on each

_PAY = {"the paper's reward": PAPER, "driving reward": DRIVING, "thrifty reward": THRIFTY}


class Rival(NamedTuple):
    name: str
    setting: str
    driver: Driver


@dataclass(frozen=True)
class Contest:
    budget_s: float  # of simulated driving, for each rival
    standings: list[tuple[Rival, list[Run]]]


def stages(generations: int) -> int:
    """How many times `hold_contest` calls `on_stage`: three learners, then six drivers."""
    return generations + 3 * 2 * TERMS + 6


def hold_contest(
    policy: Policy,
    name: str,
    *,
    generations: int = GENERATIONS,
    grounds: int = GROUNDS,
    runs: int = RUNS,
    rover: Rover | None = None,
    seed: int = 0,
    jobs: int | None = None,
    on_stage: Callable[[str], None] = lambda _: None,
) -> Contest:
    """`policy` beside rivals that each drive as long in training as `generations` would."""
    rover = rover or load_rover()
    budget_s, rivals = _train_rivals(generations, rover, seed, jobs, on_stage)
    entrants = [(policy, Rival(name, f"{len(policy.rules)} rules", drive))]
    entrants += [(Policy(), rival) for rival in [*rivals, Rival("reflex alone", "", drive)]]
    unseen = load_grounds([f"track:1-{grounds}", f"room:1-{grounds}"])
    standings = []
    for rules, rival in entrants:
        driven = evaluate(
            rules, unseen, runs=runs, rover=rover, seed=seed, jobs=jobs, driver=rival.driver
        )
        standings.append((rival, driven))
        on_stage(f"scoring {rival.name}")
    return Contest(budget_s, standings)


def _train_rivals(
    generations: int, rover: Rover, seed: int, jobs: int | None, on_stage: Callable[[str], None]
) -> tuple[float, list[Rival]]:
    random = np.random.default_rng(seed)
    grounds = grounds_for(generations, seed)
    with worker_pool(jobs) as pool:
        population = braitenberg.Constants.at_random(size_for(generations), random)
        curriculum = Curriculum(grounds, rover, random, pool)
        for report, consensus in search(
            population, braitenberg.try_constants, curriculum, generations, random
        ):
            budget_s, constants = report.driven_s, consensus.tables()[0]
            on_stage("tuning Braitenberg")
        driver = partial(braitenberg.drive, constants)
        rivals = [Rival("Braitenberg", f"{len(constants)} constants", driver)]

        curriculum = Curriculum(grounds, rover, random, InOrder())
        for name, pupils in {
            "Q-learning": _q_learners(),
            "REINFORCE": _networks(),
            "published LCS": _classifier_systems(random),
        }.items():
            best = educate(
                pupils, curriculum, budget_s, pool, partial(on_stage, f"teaching {name}")
            )
            rivals.append(Rival(name, best.setting, best.driver))
    return budget_s, rivals


def _q_learners() -> list[Pupil]:
    return [
        Pupil(
            f"{pay}, gamma {gamma}, epsilon {epsilon}",
            q_learning.blank_table(),
            partial(q_learning.practise, q_learning.Settings(_PAY[pay], gamma, epsilon)),
            q_learning.drive,
        )
        for pay, gamma, epsilon in [
            ("the paper's reward", 0.9, 0.2),
            ("driving reward", 0.9, 0.05),
            ("driving reward", 0.9, 0.2),
            ("driving reward", 0.95, 0.1),
            ("thrifty reward", 0.97, 0.05),
            ("thrifty reward", 0.97, 0.15),
        ]
    ]


def _networks() -> list[Pupil]:
    return [
        Pupil(
            f"{pay}, alpha {alpha}, b {b}, rho {rho}",
            reinforce.blank_network(),
            partial(policy_gradient.practise, _PAY[pay], reinforce.Settings(alpha, b, rho)),
            policy_gradient.drive,
        )
        for pay, alpha, b, rho in [
            ("the paper's reward", *reinforce.Settings()),
            ("the paper's reward", 0.05, 0.8, 0.97),
            ("driving reward", 0.01, 1.3, 0.9),
            ("driving reward", 0.01, 1.3, 0.97),
            ("driving reward", 0.03, 1.3, 0.97),
            ("driving reward", 0.03, 1.3, 0.99),
        ]
    ]


def _classifier_systems(random: np.random.Generator) -> list[Pupil]:
    paper = Classifiers()
    return [
        Pupil(
            f"N {population}, {baseline} baseline",
            published.random_engine(
                paper.learning._replace(population=population, baseline_kind=kind), random
            ),
            partial(classifiers.practise, paper.breeding),
            classifiers.drive,
        )
        for population in (100, MAX_RULES)
        for baseline, kind in (("per-rule", PER_RULE), ("global", GLOBAL), ("fixed", FIXED))
    ]
