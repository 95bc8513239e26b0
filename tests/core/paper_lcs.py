"""The classifier system in floats and strings, written from the paper and sharing no code."""

import math
from dataclasses import dataclass


@dataclass(eq=False)
class Classifier:
    condition: str  # of 0, 1 and #
    action: int
    strength: float
    baseline: float = 0.0


def level(range_mm, thresholds_mm):
    return next((n for n, threshold in enumerate(thresholds_mm) if range_mm < threshold), 3)


def detector_string(ranges_mm, levels_mm):
    return "".join(f"{level(*pair):02b}" for pair in zip(ranges_mm, levels_mm, strict=True))


def reinforcement(ranges_mm, levels_mm, m=27):
    pairs = zip(ranges_mm, levels_mm, strict=True)
    grades = [min(math.floor(m * range_mm / levels[2] + 1e-9), m) for range_mm, levels in pairs]
    return 0.0 if 0 in grades else sum(grade / m for grade in grades[2:6]) / 4


def match_set(population, message):
    return [
        each
        for each in population
        if all(want in ("#", bit) for want, bit in zip(each.condition, message, strict=True))
    ]


def supports(matched):
    actions = sorted({each.action for each in matched})
    return {a: sum(each.strength for each in matched if each.action == a) for a in actions}


def boltzmann(matched, temperature):
    """Eq. 1, among the advocated actions."""
    sums = supports(matched)
    weights = {
        a: math.exp((s - max(sums.values())) / sum(sums.values()) / temperature)
        for a, s in sums.items()
    }
    return {action: weight / sum(weights.values()) for action, weight in weights.items()}


def assign_credit(matched, action, previous, r, beta, gamma, eta, decay, delta, shared=None):
    """Eqs. 2 and 3, and the tax. `shared` is one baseline for all. Returns the action set."""
    acting = [each for each in matched if each.action == action]
    share = sum(each.strength for each in acting) / len(acting)
    baselines = [each.baseline if shared is None else shared for each in acting]
    for each, baseline in zip(acting, baselines, strict=True):
        each.strength = (1 - beta) * each.strength + eta * (r - baseline) * share
        each.strength = max(each.strength, 0.01)
        if shared is None:
            each.baseline = decay * each.baseline + (1 - decay) * r
    if r > sum(baselines) / len(baselines):
        for each in matched:
            each.strength *= 1 if each.action == action else 1 - delta
    for each in previous:
        each.strength += gamma * beta * share
    return acting
