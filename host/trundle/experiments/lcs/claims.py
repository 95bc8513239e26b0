"""The paper's experiments over many seeds, and a verdict on each of its claims."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from trundle.experiments.lcs import reinforce
from trundle.experiments.lcs.cycles import Classifiers, Cycles, run_cycles
from trundle.experiments.lcs.vehicles import MOST_STEPS, Kind
from trundle.grounds import load_ground
from trundle.grounds.ground import Floats
from trundle.published import Breeding
from trundle.runs.trace import Trace
from trundle.sim.evaluate import worker_pool
from trundle_core.settings import FIXED, GLOBAL, ONE, ROULETTE

SEEDS = 100
CYCLES = 300

_CIRCLING_M_A_STEP = 0.01


class Variant(NamedTuple):
    learner: Classifiers | reinforce.Settings
    ground: str = "loop"


def _but(**settings: int) -> Variant:
    return Variant(Classifiers(Classifiers().learning._replace(**settings)))


LCS = "LCS as published"
VARIANTS = {
    LCS: Variant(Classifiers()),
    "N = 50": _but(population=50),
    "N = 150": _but(population=150),
    "eta = 0.1": _but(eta=round(0.1 * ONE)),
    "eta = 0.2": _but(eta=round(0.2 * ONE)),
    "REINFORCE": Variant(reinforce.Settings()),
    "LCS, difficult": Variant(Classifiers(), "narrow"),
    "REINFORCE, difficult": Variant(reinforce.Settings(), "narrow"),
    "panmictic GA": Variant(Classifiers(breeding=Breeding(niches=False))),
    "no GA": Variant(Classifiers(breeding=Breeding(offspring=0))),
    "roulette selection": _but(selection=ROULETTE),
    "global baseline": _but(baseline_kind=GLOBAL),
    "fixed baseline": _but(baseline_kind=FIXED),
}

# Each claim's better and worse variant. With no worse one, late cycles are to beat early ones.
CLAIMS = {
    "the LCS learns": (LCS, None),
    "N = 100 beats 50": (LCS, "N = 50"),
    "N = 100 beats 150": (LCS, "N = 150"),
    "eta = 0.15 beats 0.1": (LCS, "eta = 0.1"),
    "eta = 0.15 beats 0.2": (LCS, "eta = 0.2"),
    "the LCS beats REINFORCE": (LCS, "REINFORCE"),
    "it learns the difficult ground": ("LCS, difficult", None),
    "it beats REINFORCE there": ("LCS, difficult", "REINFORCE, difficult"),
    "niches beat a panmictic GA": (LCS, "panmictic GA"),
    "per-rule baselines beat a global one": (LCS, "global baseline"),
    "per-rule baselines beat a fixed one": (LCS, "fixed baseline"),
}


class Estimate(NamedTuple):
    """A mean over seeds, with its 95% interval."""

    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> Literal["held", "not shown", "reversed"]:
        """On the claim that the true mean is above zero."""
        return "held" if self.low > 0 else "reversed" if self.high < 0 else "not shown"

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def estimate(samples: Floats) -> Estimate:
    """By the percentile bootstrap, since a few lucky seeds outweigh all the others."""
    means = np.random.default_rng(0).choice(samples, (2000, len(samples))).mean(axis=1)
    return Estimate(float(samples.mean()), *np.quantile(means, [0.025, 0.975]).tolist())


@dataclass(frozen=True)
class Outcome:
    """One variant's runs. The arrays are by seed, then cycle."""

    steps: Floats
    progress_m: Floats
    last_paths: list[Trace]

    def endings(self) -> dict[str, int]:
        """How many runs were advancing, circling and still failing in their last cycle."""
        survived = self.steps[:, -1] == MOST_STEPS
        circled = self.progress_m[:, -1] < _CIRCLING_M_A_STEP * MOST_STEPS
        return {
            "advancing": int((survived & ~circled).sum()),
            "circling": int((survived & circled).sum()),
            "failing": int((~survived).sum()),
        }


class Finding(NamedTuple):
    """By how much the claimed winner leads, a cycle: in the paper's measure, and in progress."""

    claim: str
    steps: Estimate
    progress_m: Estimate


def reproduce(
    kind: Kind,
    *,
    seeds: int = SEEDS,
    cycles: int = CYCLES,
    seed: int = 0,
    jobs: int | None = None,
    on_run: Callable[[], None] = lambda: None,
) -> dict[str, Outcome]:
    """Every variant on one kind of vehicle. Run for run, the variants share their starts."""
    tracks = {variant.ground: load_ground(variant.ground) for variant in VARIANTS.values()}

    def one(variant: Variant, number: int) -> Cycles:
        random = np.random.default_rng([seed, number])
        result = run_cycles(variant.learner, kind, tracks[variant.ground], cycles, random)
        on_run()
        return result

    outcomes = {}
    with worker_pool(jobs) as pool:
        for name, variant in VARIANTS.items():
            steps, progress_m, paths = zip(
                *pool.map(one, [variant] * seeds, range(seeds)), strict=True
            )
            outcomes[name] = Outcome(np.array(steps), np.array(progress_m), list(paths))
    return outcomes


def findings(outcomes: dict[str, Outcome]) -> list[Finding]:
    def lead(better: Floats, worse: Floats | None) -> Estimate:
        if worse is None:
            sixth = max(better.shape[1] // 6, 1)
            better, worse = better[:, -sixth:], better[:, :sixth]
        return estimate((better - worse).mean(axis=1))

    return [
        Finding(
            claim,
            lead(outcomes[better].steps, outcomes[worse].steps if worse else None),
            lead(outcomes[better].progress_m, outcomes[worse].progress_m if worse else None),
        )
        for claim, (better, worse) in CLAIMS.items()
    ]
