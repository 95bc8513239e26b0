"""A route is followed only on the ground that it was learned on."""

import logging
from dataclasses import replace

from trundle.grounds import Ground
from trundle.policy.model import Policy

_log = logging.getLogger(__name__)


def for_ground(policy: Policy, ground: Ground) -> Policy:
    """The policy, less its route if that belongs to another ground."""
    if policy.route is None or policy.route.ground == ground.fingerprint:
        return policy
    if not policy.route.ground:
        _log.warning(
            "The policy's route names no ground, so it is taken to be for %s.", ground.name
        )
        return policy
    _log.warning(
        "The policy's route was learned on another ground, so it is not used on %s. "
        "To use it all the same, delete `ground` from its [route] table.",
        ground.name,
    )
    return replace(policy, route=None)
