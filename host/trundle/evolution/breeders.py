"""What the host does between trials, while the rover stands still."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from trundle import published
from trundle.evolution.fitting import Fit, fit
from trundle.evolution.trials import Plan, Trial
from trundle.policy import Learning, Policy
from trundle.policy.model import STEADY_LEARNING
from trundle.rover import Rover
from trundle.training.course import training_grounds
from trundle.training.trainer import train

_GROUNDS = 120
_FITTING_GROUNDS = 24
_GENERATIONS = 12
_AT_A_FAULT = 4  # times as many


class Breeder(Protocol):
    plan: Plan  # of a trial in which the board learns
    proof_after_s: float  # of such trials, so that proofs leave time to learn
    finding: str  # what the logs say of the rover

    def breed(self, trial: Trial) -> Policy: ...


class Published:
    """The paper's system alone: its credit rule on the board, and its GA at a failure."""

    plan = Plan(learning=True, seconds=120, failures=1, decisions=100)
    proof_after_s = 480.0
    finding = ""

    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def adopt(self, policy: Policy) -> Policy:
        return (
            policy
            if policy.learning.credit == Learning().credit
            else replace(policy, learning=Learning())
        )

    def breed(self, trial: Trial) -> Policy:
        # The published three offspring for each action suit a hundred rules, and would swamp fewer.
        breeding = published.Breeding(offspring=max(round(0.03 * len(trial.policy.rules)), 1))
        return published.breed(self.adopt(trial.policy), self._random, breeding)


class Fitted:
    """The offline GA, from the rules as the board credited them, in a simulator fitted to logs."""

    plan = Plan(learning=True, seconds=120, failures=1, decisions=900)
    proof_after_s = 0.0

    def __init__(
        self, rover: Rover, seed: int, jobs: int | None, generations: int = _GENERATIONS
    ) -> None:
        self._believed, self._jobs, self._generations = rover, jobs, generations
        self._random = np.random.default_rng(seed)
        self._grounds = training_grounds(_GROUNDS, seed)
        self._fit = Fit(rover)
        self._trained = False
        self.finding = ""

    def adopt(self, policy: Policy) -> Policy:
        return replace(policy, learning=STEADY_LEARNING)

    def breed(self, trial: Trial) -> Policy:
        if self._trained and not trial.record.failures:
            return trial.policy
        seed = int(self._random.integers(2**31))
        generations, parent = self._generations, self.adopt(trial.policy)
        sample = self._grounds[:_FITTING_GROUNDS]
        found = fit(self._believed, trial.policy, trial.logs, sample, seed, self._jobs)
        hopeless = found.floundering and not self._trained  # the GA does better to begin afresh
        if hopeless:
            generations *= 2
        elif self.finding:
            generations = max(generations // 2, 1)
        elif found.finding:
            # Adapt in full at once: a half-adapted policy with a lucky record is hard to displace.
            generations *= _AT_A_FAULT
        if found.evidence > self._fit.evidence:  # rules that work round a fault may hide it
            self._fit, self.finding = found, found.finding
        self._trained = True
        training = train(
            self._grounds,
            start_from=replace(parent, rules=()) if hopeless else parent,
            rover=self._fit.rover,
            believed=self._believed,
            generations=generations,
            seed=seed,
            jobs=self._jobs,
        )
        if training.interrupted:
            raise KeyboardInterrupt
        return training.policy
