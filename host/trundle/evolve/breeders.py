"""What the host does between trials, while the rover stands still."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from trundle import published
from trundle.evolve.trials import Trial
from trundle.policy import Learning, Policy
from trundle.policy.model import STEADY_LEARNING
from trundle.rover import Rover
from trundle.sim.evaluate import evaluate
from trundle.sim.score import pass_rate
from trundle.training.curriculum import training_grounds
from trundle.training.trainer import Trainer

_GROUNDS = 60
_SAMPLE_GROUNDS = 24
_SAMPLE_S = 120
_COMPETENT = 0.5  # as a pass rate
_GENERATIONS = 8


class Breeder(Protocol):
    decisions: int  # that a trial in which the board learns lasts, at the least
    proof_after_s: float  # of such trials, so that proofs leave time to learn

    def breed(self, trial: Trial) -> Policy: ...


class Published:
    """The paper's system alone: its credit rule on the board, and its GA at a failure."""

    decisions = 100
    proof_after_s = 480.0

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def breed(self, trial: Trial) -> Policy:
        # The published three offspring for each action suit a hundred rules, and would swamp fewer.
        breeding = published.Breeding(offspring=max(round(0.03 * len(trial.policy.rules)), 1))
        parent = trial.policy
        if parent.learning.credit != Learning().credit:
            parent = replace(parent, learning=Learning())
        return published.breed(parent, self._random, breeding)


class Offline:
    """The offline GA, in the simulator, from the rules as the board credited them."""

    decisions = 900
    proof_after_s = 0.0

    def __init__(
        self, rover: Rover, seed: int, jobs: int | None, generations: int = _GENERATIONS
    ) -> None:
        self._rover, self._jobs, self._generations = rover, jobs, generations
        self._random = np.random.default_rng(seed)
        self._grounds = training_grounds(_GROUNDS, seed)
        self._trained = False

    def breed(self, trial: Trial) -> Policy:
        if self._trained and not trial.failures:
            return trial.policy
        seed = int(self._random.integers(2**31))
        generations, parent = self._generations, replace(trial.policy, learning=STEADY_LEARNING)
        if not self._trained and self._is_hopeless(parent, seed):
            generations, parent = 2 * generations, replace(parent, rules=())  # it begins afresh
        self._trained = True
        bred = Trainer(self._grounds, self._rover, generations, seed=seed, jobs=self._jobs).breed(
            parent
        )
        if bred.interrupted:
            raise KeyboardInterrupt
        return bred.policy

    def _is_hopeless(self, policy: Policy, seed: int) -> bool:
        sample = self._grounds[:_SAMPLE_GROUNDS]
        runs = evaluate(
            policy, sample, seconds=_SAMPLE_S, rover=self._rover, seed=seed, jobs=self._jobs
        )
        return pass_rate(runs).share < _COMPETENT
