"""Fewer and shorter rules that drive as well as the long ones did."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trundle.policy import Policy, Rule
from trundle.policy.conditions import SHIFTS
from trundle.policy.votes import states_of, votes
from trundle.runs.trace import Trace
from trundle.training.curriculum import Curriculum
from trundle.training.fitness import try_rule_sets
from trundle.training.population import Population
from trundle_core import actions, lcs

_SURE_ERRORS = 2
_SLIGHT = 0.015  # of a pass


def prune(policy: Policy, traces: Iterable[Trace]) -> Policy:
    """Drop each rule, then each test, whose loss changes no decision in `traces`."""
    rows = np.concatenate(list(traces))
    states = np.unique(states_of(policy, rows["ranges_mm"][rows["layer"] == actions.LCS]))
    rules = _merged(policy.rules)
    tally = votes(rules, states)
    choices = tally.argmax(axis=1)

    def swap(old: Rule, new: list[Rule]) -> bool:
        nonlocal tally
        changed: NDArray[np.int64] = tally - votes([old], states) + votes(new, states)
        if (changed.argmax(axis=1) != choices).any():
            return False
        tally = changed
        at = rules.index(old)
        rules[at : at + 1] = new
        return True

    for rule in sorted(rules, key=lambda rule: rule.strength):
        swap(rule, [])
    for rule in list(rules):
        for shift in SHIFTS.values():
            wider = rule._replace(care=rule.care & ~(3 << shift), value=rule.value & ~(3 << shift))
            if wider != rule and swap(rule, [wider]):
                rule = wider
    ordered = sorted(_merged(rules), key=lambda rule: (rule.action, -rule.strength))
    return replace(policy, rules=tuple(ordered))


def thin(winner: Population, curriculum: Curriculum, runs: int) -> Population:
    """Drop rules one by one, for as long as there is one whose loss does not measurably hurt."""
    while (winner.strengths > 0).sum() > 1:
        rivals = winner.without_each()
        verdicts = curriculum.run(
            try_rule_sets, rivals.tables(), len(rivals), curriculum.fresh(runs)
        )
        losses = verdicts["fitness"][:, :1] - verdicts["fitness"][:, 1:]
        errors = losses.std(axis=0) / np.sqrt(runs)
        least = (losses.mean(axis=0) + errors).argmin()
        if (losses.mean(axis=0) > _SURE_ERRORS * errors).all() or losses[:, least].mean() > _SLIGHT:
            break
        winner = rivals[np.array([least + 1])]
    return winner


def _merged(rules: Iterable[Rule]) -> list[Rule]:
    """Rules that say the same become one, as strong as they were together."""
    merged: list[Rule] = []
    for rule in rules:
        for at, twin in enumerate(merged):
            if twin[:3] == rule[:3] and twin.strength + rule.strength <= lcs.MAX_STRENGTH:
                merged[at] = twin._replace(strength=twin.strength + rule.strength)
                break
        else:
            merged.append(rule)
    return merged
