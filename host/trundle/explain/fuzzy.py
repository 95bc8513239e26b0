"""FSλL's rules in plain words: what each prefers, how much say it has, and what has changed."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from trundle.explain.rules import ACTION_WORDS
from trundle.policy.brain import make_brain
from trundle.policy.model import FuzzyRule, Home, Policy, Route
from trundle.policy.route_text import place_sets
from trundle.rover import load_rover
from trundle.runs.trace import ROW, Trace, places_of
from trundle_core import fsl, lessons, parts, prior, sensing
from trundle_core.actions import RULE_ACTIONS
from trundle_core.declare import ptr32
from trundle_core.settings import PLACE, RANGES

_DETOUR_WORDS = (
    "make for the goal",
    "detour 45° right",
    "detour 90° right",
    "detour 45° left",
    "detour 90° left",
)
_SECTOR_WORDS = ("left", "front-left", "centre", "front-right", "right")
_SET_WORDS = ("near", "medium", "far")
_MOST_MOMENTS = 20_000


class FuzzyUsage(NamedTuple):
    words: str
    worth_mm: int  # the q-value of the action in its words
    say: float  # its share of all the truth


def best_tried(rule: FuzzyRule) -> int:
    """The action that a rule values most. A q-value of 0 is that of one never tried."""
    return max(range(RULE_ACTIONS), key=lambda action: rule.q_mm[action] or -math.inf)


def fuzzy_rule_words(policy: Policy, rule: FuzzyRule) -> str:
    route, settings, action = policy.route, policy.route_learning, best_tried(rule)
    assert route is not None
    if settings.inputs == RANGES:
        sets = np.unravel_index(rule.number, (fsl.RANGE_SETS,) * prior.SECTORS)
        tests = (f"{name} {_SET_WORDS[i]}" for name, i in zip(_SECTOR_WORDS, sets, strict=True))
        return f"{', '.join(tests)}: {ACTION_WORDS[action]}"
    x_m, y_m = (route.goal_mm + np.multiply(place_sets(rule), route.spacing_mm)) / 1000
    doing = "follow the best route" if route.best_cm and not action else _DETOUR_WORDS[action]
    return f"around ({x_m:.2f}, {y_m:.2f}): {doing}"


def fuzzy_usage(policy: Policy, traces: Iterable[Trace]) -> list[FuzzyUsage]:
    """Each rule with its say over the moments of `traces`, the most first."""
    if policy.route is None:
        return []
    brain = make_brain(policy, load_rover())
    rules, truths = brain[parts.FUZZY_RULES], np.zeros(fsl.MAX_RULES)
    for trace in traces:
        for grades, sets in _grades(policy, rules, trace[:: len(trace) // _MOST_MOMENTS + 1]):
            fsl.begin_state(rules)
            for grade in grades:
                fsl.conjoin(rules, grade, sets)
            for active in range(rules[fsl.ACTIVE]):
                truths[rules[fsl.ACTIVE_RULES + active]] += rules[fsl.TRUTHS + active]
    says = (truths / max(truths.sum(), 1)).tolist()
    listed = (
        FuzzyUsage(fuzzy_rule_words(policy, rule), rule.q_mm[best_tried(rule)], says[rule.number])
        for rule in policy.route.rules
    )
    return sorted(listed, key=lambda each: -each.say)


def best_route_trace(route: Route) -> Trace:
    """Places every few centimetres along the best route, as a trace with nothing else in it."""
    corners = np.reshape(route.best_cm, (-1, 2)) / 100 + np.divide(route.goal_mm, 1000)
    if len(corners) < 2:
        return np.zeros(0, ROW)
    along_m = np.cumsum([0, *np.hypot(*np.diff(corners, axis=0).T)])
    marks_m = np.arange(0, along_m[-1], 0.03)
    trace = np.zeros(len(marks_m), ROW)
    trace["x_m"], trace["y_m"] = (np.interp(marks_m, along_m, axis) for axis in corners.T)
    return trace


def route_words(route: Route | None) -> str:
    if route is None:
        return "no route"
    x_m, y_m = np.divide(route.goal_mm, 1000)
    best = f"a best route of {route.best_mm / 1000:.2f} m" if route.best_cm else "no best route"
    return (
        f"{len(route.rules)} fuzzy rules and {best}, "
        f"from {route.episodes} episodes toward ({x_m:g}, {y_m:g})"
    )


def home_words(home: Home | None) -> str:
    if home is None:
        return "It has learned nothing that its plan does not show."
    shut = sum(each.seen >= lessons.SOLID for each in home.lessons)
    seen, slow = (sum(map(bool, grades)) for grades in list(zip(*home.lessons, strict=True))[1:])
    return (
        f"Beyond its plan, it has seen things at {seen} places, of which it takes {shut} to be "
        f"shut, and has found {slow} places slow."
    )


def fuzzy_differences(old: Policy, new: Policy) -> list[str]:
    """The two routes in outline, and each rule whose advice differs."""
    lines = [f"changed  home: {home_words(new.home)}"] * (old.home != new.home)
    if old.route == new.route:
        return lines
    lines += [f"changed  route: {route_words(old.route)}; now {route_words(new.route)}"]
    if old.route and new.route:
        was = dict(fuzzy_rule_words(old, rule).split(": ") for rule in old.route.rules)
        now = dict(fuzzy_rule_words(new, rule).split(": ") for rule in new.route.rules)
        lines += [
            f"changed  {when}: {was.get(when, 'no advice')}; now {now.get(when, 'no advice')}"
            for when in was | now
            if was.get(when) != now.get(when)
        ]
    return lines


def _grades(policy: Policy, rules: ptr32, trace: Trace) -> Iterator[tuple[list[int], int]]:
    """At each row, the grade of each input, and how many sets an input has."""
    assert policy.route is not None
    places_mm = (places_of(trace) * 1000).round().astype(np.int64)
    if policy.route_learning.inputs == PLACE:
        for offsets_mm in (places_mm - policy.route.goal_mm).tolist():
            yield [fsl.grade_place(rules, offset_mm) for offset_mm in offsets_mm], fsl.PLACE_SETS
        return
    senses, steering = sensing.create([0xFF], sensors=[], ways=[], bumpers=[]), prior.create()
    sensing.forget(senses)
    travels_mm = np.hypot(*np.diff(places_mm, axis=0, prepend=places_mm[:1]).T).astype(np.int64)
    for ranges_mm, travel_mm in zip(trace["ranges_mm"][1:].tolist(), travels_mm, strict=False):
        for sensor, range_mm in enumerate(ranges_mm):
            sensing.record(senses, sensor, range_mm)
        prior.sense(steering, senses, travel_mm)
        sectors_mm = (int(steering[prior.RANGES + sector]) for sector in range(prior.SECTORS))
        yield [fsl.grade_range(range_mm) for range_mm in sectors_mm], fsl.RANGE_SETS
