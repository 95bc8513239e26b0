"""Fitting a policy to the sensors that a rover has."""

from dataclasses import replace

from trundle.policy.model import Policy
from trundle.rover import Rover
from trundle_core import sensing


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
