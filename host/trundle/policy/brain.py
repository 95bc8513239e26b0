"""Putting a policy into the core's arrays, and reading back what they have learned."""

from typing import TYPE_CHECKING

from trundle.policy.model import Learning, Policy, Rule
from trundle.rover import Rover, load_rover
from trundle.rover.integers import core_setup
from trundle_core import controller, image, lcs, sensing

if TYPE_CHECKING:
    from trundle_core.controller import Brain


def make_brain(policy: Policy, rover: Rover) -> "Brain":
    brain = controller.create(core_setup(rover))
    install(brain, policy)
    return brain


def install(brain: "Brain", policy: Policy) -> None:
    senses, rules = brain[controller.SENSES], brain[controller.RULES]
    sensing.set_levels(senses, [range_mm for levels in policy.levels_mm for range_mm in levels])
    for setting, value in enumerate(policy.learning):
        rules[setting] = value
    lcs.fill(rules, policy.rules)
    image.check(image.dump(brain))  # compiled code checks no bounds, and a Policy may be hand-made


def policy_of(brain: "Brain") -> Policy:
    senses, rules = brain[controller.SENSES], brain[controller.RULES]
    levels = sensing.levels(senses)
    return Policy(
        rules=tuple(Rule(*lcs.row(rules, number)) for number in range(rules[lcs.COUNT])),
        levels_mm=tuple(zip(levels[::3], levels[1::3], levels[2::3], strict=True)),
        learning=Learning(*(int(rules[setting]) for setting in range(lcs.SETTINGS))),
    )


def to_image(policy: Policy) -> bytes:
    """The policy as the board stores it. An image holds nothing of the rover."""
    return bytes(image.dump(make_brain(policy, load_rover())))


def from_image(data: bytes) -> Policy:
    """Raises ValueError if the image is damaged."""
    brain = controller.create(core_setup(load_rover()))
    image.load(brain, data)
    return policy_of(brain)
