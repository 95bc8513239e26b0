"""What is amiss in a set of rules: those that can never win, and situations that none covers."""

from itertools import product

import numpy as np

from trundle.explain.rules import SENSOR_WORDS, VERY_FAR, Ints, ballots, levels_in
from trundle.policy import Policy
from trundle.policy.conditions import LEVEL_WORDS, SHIFTS, Sentence, sentences
from trundle.policy.votes import states_of, votes
from trundle.rover import SENSOR_NAMES, Rover
from trundle_core import sensing

_MOST_SITUATIONS = 5


def never_winning(policy: Policy, rover: Rover) -> dict[int, str]:
    """Why, by each one's place. It tries every state in which the rules could be asked."""
    levels = {name: _levels_met(policy, rover, name) for name in SENSOR_NAMES}
    each = ([level << SHIFTS[name] for level in levels[name]] for name in SENSOR_NAMES)
    cast = ballots(policy, np.array(list(map(sum, product(*each))), np.int64))
    return {
        number: _why_never(rule, rover, levels)
        for number, rule in enumerate(sentences(policy.rules))
        if not (cast.matched[:, number] & (cast.choices == rule.action)).any()
    }


def uncovered(policy: Policy, ranges_mm: Ints) -> list[tuple[str, float]]:
    """The commonest situations in which no rule matched, each with its share of the decisions."""
    states, counts = np.unique(states_of(policy, ranges_mm), return_counts=True)
    counts[votes(policy.rules, states).any(axis=1)] = 0
    return [
        (_state_words(int(states[at])), float(counts[at] / len(ranges_mm)))
        for at in np.argsort(-counts, kind="stable")[:_MOST_SITUATIONS]
        if counts[at]
    ]


def _levels_met(policy: Policy, rover: Rover, name: str) -> set[int]:
    """Those that a sensor can read while the reflex leaves the rules to drive."""
    if not (sensor := rover.sensors.get(name)):
        return {VERY_FAR}
    kind, number = sensor.traits, SENSOR_NAMES.index(name)
    reach_mm = round(1000 * (kind.reach_m(sensor) - sensor.recess_m))
    read_mm = np.append(np.arange(reach_mm + 1) if kind.measures else reach_mm, sensing.FAR_MM)
    quiet_mm = read_mm[read_mm >= round(1000 * sensor.alarm_m)]
    states = states_of(policy, np.repeat(quiet_mm[:, None], sensing.SENSORS, axis=1))
    return {levels_in(state)[number] for state in np.unique(states).tolist()}


def _why_never(rule: Sentence, rover: Rover, levels: dict[str, set[int]]) -> str:
    for name, wanted in rule.when.items():
        words = SENSOR_WORDS[SENSOR_NAMES.index(name)]
        if not wanted & levels[name] and name not in rover.sensors:
            return f"this rover has no {words} sensor, so that always reads very far"
        if not wanted & levels[name]:
            met = " or ".join(LEVEL_WORDS[level] for level in sorted(levels[name]))
            return f"{words} is always {met}, unless the reflex has taken over"
    return "whenever it matches, other rules outvote it"


def _state_words(state: int) -> str:
    pairs = zip(SENSOR_WORDS, levels_in(state), strict=True)
    seen = [f"{name} {LEVEL_WORDS[level]}" for name, level in pairs if level != VERY_FAR]
    return ", ".join([*seen, "the rest very far"]) if seen else "all very far"
