"""Fitting a policy to the sensors that a rover has."""

from dataclasses import replace

from trundle.policy.model import DEFAULT_LEVELS, Levels, Policy
from trundle.rover import Rover
from trundle_core import sensing

_APART_MM = 20


def fitted(policy: Policy, rover: Rover) -> Policy:
    """The same choices on that rover, with no mention of a sensor that it lacks.

    Such a sensor reads very far, so a test of it either always holds or never does.
    """
    lacking = sensing.ALL_VERY_FAR - sum(map(sensing.very_far, rover.numbered))
    rules = (
        rule._replace(care=rule.care & ~lacking, value=rule.value & ~lacking)
        for rule in policy.rules
        if not rule.care & ~rule.value & lacking
    )
    return replace(policy, rules=tuple(rules))


def usual_levels(rover: Rover) -> Levels:
    """For a policy that gives none. Each sensor can read very close before the reflex acts, and a
    switch reads that whenever it is on."""
    levels = list(DEFAULT_LEVELS)
    for number, sensor in rover.numbered.items():
        kind = sensor.traits
        least_m = sensor.alarm_m if kind.measures else kind.reach_m(sensor)
        near, middle, far = kind.levels_mm
        near = max(near, round(least_m * 1000) + _APART_MM)
        levels[number] = near, max(middle, near + _APART_MM), far
    return tuple(levels)
