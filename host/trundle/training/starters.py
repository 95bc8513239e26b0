"""The rules that a training begins from."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from trundle.policy import Policy, Rule, load_policy
from trundle.policy.conditions import condition_bits, levels_of
from trundle.policy.fitting import fitted
from trundle.policy.text import default_path
from trundle.rover import Rover, load_rover
from trundle.training.population import Population
from trundle_core import sensing
from trundle_core.actions import LEFT30, LEFT60, RIGHT30, RIGHT60

STARTERS = Path(__file__).with_name("starters.toml")

_STARTING_PAIRS = 4
_TURNS = [(RIGHT30, RIGHT60), (LEFT30, LEFT60)]
_AHEAD_DEG, _SIDE_DEG = 20, 60
_BEYOND_REFLEX_MM = (60, 220, 500)
_LEAST_ALARM_MM = 100


def starters(rover: Rover, rules: int) -> list[Population]:
    """A genome for each set that may suit: the default of any other built-in rover that this one
    is like, those written for the reference rover, plain ones, and none at all."""
    written = _written()
    sets = [replace(written, rules=written.rules[: 2 * _STARTING_PAIRS]), _plain(rover)]
    sets.append(replace(sets[-1], rules=()))
    if default_path(rover) != default_path():
        sets.insert(0, load_policy("default", rover))
    return [genome_of(replace(each, rules=each.rules[:rules]), rover, rules) for each in sets]


def ideas(rover: Rover) -> Policy:
    """Rules that are worth a try in any set, the likeliest first."""
    return Policy(fitted(_written(), rover).rules + _plain(rover).rules)


def genome_of(policy: Policy, rover: Rover, rules: int) -> Population:
    """It is mirrored if the rover and the rules both are."""
    policy = fitted(policy, rover)
    if rover.twins:
        doubled = Population.of(policy, 0, rover, mirrored=True).policy(0, policy).rules
        halves = tuple(
            rule._replace(strength=rule.strength // 2) if rule[:3] == image[:3] else rule
            for rule, image in zip(doubled[::2], doubled[1::2], strict=True)
            if rule[:3] <= image[:3]
        )
        genome = Population.of(replace(policy, rules=halves), rules, rover, mirrored=True)
        if _votes(genome.policy(0, policy), rover) == _votes(policy, rover):
            return genome
    return Population.of(policy, rules, rover)


def _written() -> Policy:
    halves = load_policy(STARTERS)
    return Population.of(halves, 0, load_rover(), mirrored=True).policy(0, halves)


def _votes(policy: Policy, rover: Rover) -> object:
    strengths = Counter[tuple[int, ...]]()
    for rule in policy.rules:
        strengths[rule[:3]] += rule.strength
    return strengths, [policy.levels_mm[number] for number in rover.numbered]


def _plain(rover: Rover) -> Policy:
    """Each sensor turns it away from what it sees, the more sharply the nearer ahead it looks."""
    rules, levels_mm = [], list(Policy().levels_mm)
    for (name, sensor), number in zip(rover.sensors.items(), rover.numbered, strict=True):
        # One in the middle votes both ways, so that the others decide.
        central = (rover.twins or {}).get(number) == number
        turns = _TURNS if central else [_TURNS[number >= sensing.SENSORS // 2]]
        aside_deg = abs(sensor.aim_deg)
        level = "very close" if aside_deg > _SIDE_DEG else "very close or close"
        (bits,), sharply = condition_bits({name: levels_of(level)}), aside_deg < _AHEAD_DEG
        for gentle, sharp in turns:
            rules.append(Rule(*bits, sharp if sharply else gentle, 20_000 if sharply else 30_000))
        alarm_mm = min(max(round(100 * sensor.alarm_m) * 10, _LEAST_ALARM_MM), 400)
        near, middle, far = (alarm_mm + beyond_mm for beyond_mm in _BEYOND_REFLEX_MM)
        levels_mm[number] = near, middle, far
    return Policy(tuple(rules), tuple(levels_mm))
