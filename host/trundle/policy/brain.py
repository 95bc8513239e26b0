"""Putting a policy into the core's arrays, and reading back what they have learned."""

import struct
from array import array
from itertools import accumulate
from typing import cast

import numpy as np
from numpy.typing import NDArray

from trundle.policy.model import FuzzyRule, Home, Lesson, Policy, Route, Rule
from trundle.rover import Rover, load_rover
from trundle.rover.integers import core_setup
from trundle_core import (
    controller,
    footprints,
    fsl,
    image,
    lcs,
    lessons,
    lessons_image,
    parts,
    plan,
    sensing,
    trail,
)
from trundle_core.actions import RULE_ACTIONS
from trundle_core.declare import Brain, ptr8, ptr32
from trundle_core.settings import Learning, RouteLearning

_ALIGNMENT = 8  # in bytes


def make_brain(policy: Policy, rover: Rover) -> Brain:
    return tuple(cast(ptr32, np.array(part)) for part in plain_brain(policy, rover))


def plain_brain(policy: Policy | None, rover: Rover) -> Brain:
    """One that is interpreted, for jobs that are too small to wait for numba."""
    made = map(np.asarray, controller.create(core_setup(rover)))
    brain: Brain = tuple(array(part.dtype.char, part.tobytes()) for part in made)
    if policy:
        install(brain, policy)
    return brain


def install(brain: Brain, policy: Policy) -> None:
    senses, rules = brain[parts.SENSES], brain[parts.RULES]
    sensing.set_levels(senses, [range_mm for levels in policy.levels_mm for range_mm in levels])
    for setting, value in enumerate(policy.learning):
        rules[setting] = value
    lcs.fill(rules, policy.rules)
    brain[parts.FOOTPRINTS][footprints.CURIOUS] = policy.curious
    for setting, value in enumerate(policy.route_learning):
        brain[parts.FUZZY_RULES][setting] = value
    _install_route(brain, policy.route)
    _install_home(np.asarray(brain[parts.LESSONS]), policy.home)
    # Compiled code checks no bounds, and a Policy may be hand-made.
    image.check(image.dump(brain, bytearray(image.MAX_BYTES)))


def copy_brain(brain: Brain) -> Brain:
    """All in one block. Two threads' small arrays would share cache lines, and slow each other."""
    arrays = [np.asarray(part) for part in brain]
    starts = [*accumulate((each.nbytes + -each.nbytes % _ALIGNMENT for each in arrays), initial=0)]
    block = np.empty(starts.pop(), np.uint8)
    copies = []
    for each, start in zip(arrays, starts, strict=True):
        copies.append(np.frombuffer(block, each.dtype, len(each), start))
        copies[-1][:] = each
    return cast(Brain, tuple(copies))


def install_chart(brain: Brain, chart: bytes) -> None:
    """`chart` is a plan's image."""
    np.asarray(brain[parts.CHART])[:] = np.frombuffer(chart.ljust(plan.MAX_BYTES, b"\0"), np.uint8)
    plan.adopt(brain[parts.FRAME], np.asarray(brain[parts.CHART]).data)


def policy_of(brain: Brain) -> Policy:
    senses, rules = brain[parts.SENSES], brain[parts.RULES]
    levels = sensing.levels(senses)
    return Policy(
        rules=tuple(Rule(*lcs.row(rules, number)) for number in range(rules[lcs.COUNT])),
        levels_mm=tuple(zip(levels[::3], levels[1::3], levels[2::3], strict=True)),
        learning=Learning(*(int(rules[setting]) for setting in range(lcs.SETTINGS))),
        route_learning=RouteLearning(
            *(int(brain[parts.FUZZY_RULES][setting]) for setting in range(fsl.SETTINGS))
        ),
        route=_route_of(brain),
        home=_home_of(brain[parts.LESSONS]),
        curious=bool(brain[parts.FOOTPRINTS][footprints.CURIOUS]),
    )


def to_image(policy: Policy) -> bytes:
    """The policy as the board stores it. An image holds nothing of the rover."""
    return bytes(image.dump(plain_brain(policy, load_rover()), bytearray(image.MAX_BYTES)))


def from_image(data: bytes) -> Policy:
    """Raises ValueError if the image is damaged."""
    brain = plain_brain(None, load_rover())
    image.load(brain, memoryview(data))
    return policy_of(brain)


def _install_route(brain: Brain, route: Route | None) -> None:
    rules, points = brain[parts.FUZZY_RULES], brain[parts.ROUTE]
    fsl.forget(rules)
    trail.forget(points)
    if route is None:
        return
    if len(route.best_cm) > trail.MAX_POINTS:
        raise ValueError("policy's best route has too many points")
    rules[fsl.GOAL_X], rules[fsl.GOAL_Y] = route.goal_mm
    rules[fsl.SPACING_MM], rules[fsl.EPISODES] = route.spacing_mm, route.episodes
    rules[fsl.GROUND] = route.ground
    _q_values(brain)[[rule.number for rule in route.rules]] = np.array(
        [rule.q_mm for rule in route.rules], np.int32
    ).reshape(-1, RULE_ACTIONS)
    points[trail.BEST_POINTS], points[trail.BEST_MM] = len(route.best_cm), route.best_mm
    _best_route(brain)[:] = np.reshape(route.best_cm, (-1, 2))


def _route_of(brain: Brain) -> Route | None:
    rules = brain[parts.FUZZY_RULES]
    if not rules[fsl.SPACING_MM]:
        return None
    rows = enumerate(_q_values(brain).tolist())
    return Route(
        goal_mm=(int(rules[fsl.GOAL_X]), int(rules[fsl.GOAL_Y])),
        spacing_mm=int(rules[fsl.SPACING_MM]),
        episodes=int(rules[fsl.EPISODES]),
        rules=tuple(FuzzyRule(number, tuple(q_mm)) for number, q_mm in rows if any(q_mm)),
        best_cm=tuple(map(tuple, _best_route(brain).tolist())),
        best_mm=int(brain[parts.ROUTE][trail.BEST_MM]),
        ground=int(rules[fsl.GROUND]),
    )


def _install_home(learned: NDArray[np.uint8], home: Home | None) -> None:
    learned[:] = 0
    if home:
        struct.pack_into(plan.GRID.format, learned.data, 0, *home[:-1])
        for place, seen, slow in home.lessons:
            learned[lessons.FIRST + place] = lessons.both(seen, slow)


def _home_of(learned: ptr8) -> Home | None:
    found = tuple(
        Lesson(place, int(lessons.seen(learned, place)), int(lessons.slow(learned, place)))
        for place in lessons_image.kept(learned)
    )
    return Home._make([*plan.GRID.unpack(np.asarray(learned).tobytes()), found]) if found else None


def _q_values(brain: Brain) -> NDArray[np.int32]:
    rows = np.asarray(brain[parts.FUZZY_RULES])[fsl.RULES :].reshape(-1, fsl.FIELDS)
    return rows[:, :RULE_ACTIONS]


def _best_route(brain: Brain) -> NDArray[np.int32]:
    points = np.asarray(brain[parts.ROUTE])
    return points[trail.BEST :].reshape(-1, 2)[: points[trail.BEST_POINTS]]
