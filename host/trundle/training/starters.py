"""The rules that a training begins from, when it is given none."""

from dataclasses import replace
from pathlib import Path

from trundle.policy import Policy, Rule, load_policy
from trundle.policy.conditions import condition_bits, levels_of
from trundle.policy.fitting import fitted
from trundle.rover import Rover, load_rover
from trundle.training.population import Population
from trundle_core.actions import LEFT30, LEFT60, RIGHT30, RIGHT60

STARTERS = Path(__file__).with_name("starters.toml")

_AHEAD_DEG, _SIDE_DEG = 20, 60
_BEYOND_REFLEX_MM = (60, 220, 500)
_LEAST_ALARM_MM = 100


def starters(rover: Rover, rules: int) -> list[Population]:
    """A genome for each set of them: those that suit the reference rover, and plain ones."""
    halves = load_policy(STARTERS)
    halves = replace(halves, rules=halves.rules[: rules // 2])
    whole = Population.of(halves, rules, load_rover(), mirrored=True).policy(0, halves)
    plain = _plain(rover)
    if not rover.twins:
        shares = (fitted(whole, rover), replace(plain, rules=plain.rules[:rules]))
    else:
        rightward = [rule for rule in plain.rules if rule.action in (RIGHT30, RIGHT60)]
        shares = (fitted(halves, rover), replace(plain, rules=tuple(rightward[: rules // 2])))
    return [Population.of(each, rules, rover, mirrored=bool(rover.twins)) for each in shares]


def _plain(rover: Rover) -> Policy:
    """Each sensor turns it away from what it sees, the more sharply the nearer ahead it looks."""
    rules, levels_mm = [], list(Policy().levels_mm)
    for (name, sensor), number in zip(rover.sensors.items(), rover.numbered, strict=True):
        gentle, sharp = (RIGHT30, RIGHT60) if sensor.aim_deg >= 0 else (LEFT30, LEFT60)
        aside_deg = abs(sensor.aim_deg)
        level = "very close" if aside_deg > _SIDE_DEG else "very close or close"
        action = sharp if aside_deg < _AHEAD_DEG else gentle
        (bits,) = condition_bits({name: levels_of(level)})
        rules.append(Rule(*bits, action, 30_000 if action == gentle else 20_000))
        alarm_mm = min(max(round(100 * sensor.alarm_m) * 10, _LEAST_ALARM_MM), 400)
        near, middle, far = (alarm_mm + beyond_mm for beyond_mm in _BEYOND_REFLEX_MM)
        levels_mm[number] = near, middle, far
    return Policy(tuple(rules), tuple(levels_mm))
