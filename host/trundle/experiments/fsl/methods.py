"""The learners that `trundle reproduce fsl` compares, and the equal tuning that each is given."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trundle_core.settings import EPSILON_GREEDY, RANGES, SOFTMAX, RouteLearning


class Method(NamedTuple):
    name: str
    settings: RouteLearning
    tuned: bool = False
    learns: bool = True
    tutored: int = 0  # episodes


DEFAULT = RouteLearning()
# A stride of 0.2 m makes the shortest way through A1 about 20 steps, as in the paper.
PAPER = DEFAULT._replace(inputs=RANGES, keep_route=0, stride_mm=200, arrival_mm=3000)

SHIPPED = Method("FSλL, default", DEFAULT)
PRIOR_ALONE = Method("prior alone", DEFAULT, learns=False)
ROUTE_ALONE = Method("best route, no Sarsa", DEFAULT._replace(alpha=0, epsilon=0))
SARSA_ALONE = Method("FSλL, no best route", DEFAULT._replace(keep_route=0), tuned=True)
CRISP_WITH_PRIOR = Method("Sarsa(λ), prior and route", DEFAULT._replace(fuzzy=0), tuned=True)
CRISP = Method("Sarsa(λ), no prior", DEFAULT._replace(fuzzy=0, prior=0, keep_route=0), tuned=True)

TABLE_ONE = Method("FSλL, Table I", PAPER, tuned=True)
TABLE_ONE_TUTORED = Method("FSλL, Table I, 3 tutored", PAPER, tuned=True, tutored=3)
PAPER_PRIOR = Method("prior alone", PAPER, learns=False)
PAPER_CRISP_WITH_PRIOR = Method("Sarsa(λ), prior", PAPER._replace(fuzzy=0), tuned=True)
PAPER_CRISP = Method("the paper's Sarsa(λ)", PAPER._replace(fuzzy=0, prior=0), tuned=True)

SPACE = {
    "alpha": (51, 102, 256, 512),
    "gamma": (922, 973, 1024),
    "trace_decay": (512, 819, 922),
    "epsilon": (10, 102, 307),
    "selection": (EPSILON_GREEDY, SOFTMAX),
    "trust_mm": (10, 50, 200),
    "bump_mm": (300, 1000),
}


def candidates(settings: RouteLearning, count: int) -> Iterator[RouteLearning]:
    """The settings themselves, then random changes to them: the same changes for every method."""
    random = np.random.default_rng(0)
    yield settings
    for _ in range(count - 1):
        yield settings._replace(**{key: int(random.choice(among)) for key, among in SPACE.items()})
