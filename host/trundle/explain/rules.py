"""The LCS's rules in plain words: what each says, how often it decides, and what has changed."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trundle.errors import InputError
from trundle.grounds import Ground, load_grounds
from trundle.policy.brain import plain_brain
from trundle.policy.conditions import (
    LEVEL_WORDS,
    SHIFTS,
    Sentence,
    level_words,
    sentence_of,
    sentences,
)
from trundle.policy.model import Policy, Route, Rule
from trundle.policy.text import policy_text
from trundle.policy.votes import states_of, votes
from trundle.rover import SENSOR_NAMES, Rover
from trundle.runs.trace import Trace
from trundle.sim.evaluate import evaluate
from trundle_core import actions, controller, parts, sensing

Ints = NDArray[np.int64]

ACTION_WORDS = (
    "go ahead",
    "turn 30° right",
    "turn 60° right",
    "turn 30° left",
    "turn 60° left",
    "spin left",
    "spin right",
    "stop",
    "back off",
)
SENSOR_WORDS = tuple(name.replace("_", "-") for name in SENSOR_NAMES)
NO_MATCH_WORDS = (  # by whether the policy is curious
    "it goes ahead",
    "it makes for open floor where it has not been lately",
)
SAMPLE_GROUNDS = ("track:1-10", "room:1-10")
NO_RULE = -1
VERY_FAR = len(LEVEL_WORDS) - 1

_SAMPLE_RUNS = 20
_SAMPLE_S = 120


class Ballots(NamedTuple):
    """How the rules vote in some states. Each array's first axis is the state."""

    states: Ints
    matched: NDArray[np.bool_]  # by rule
    tally: Ints  # by action
    choices: Ints
    deciders: Ints  # the strongest of the rules that voted for the choice, or NO_RULE


class Usage(NamedTuple):
    """Shares of the LCS's decisions."""

    matches: float
    decides: float


class Decision(NamedTuple):
    levels: list[str]  # by sensor
    matched: list[int]  # the rules' places among the policy's sentences
    tally: list[int]  # by action, in hundredths
    action: int
    layer: int


def rule_words(rule: Sentence) -> str:
    tests = (f"{name.replace('_', '-')} {level_words(each)}" for name, each in rule.when.items())
    return f"{', '.join(tests) or 'always'}: {ACTION_WORDS[rule.action]}"


def metre_words(policy: Policy, rule: Sentence) -> str:
    """Its condition as ranges from the body."""
    tests = []
    for name, levels in rule.when.items():
        edges_m = [0, *(mm / 1000 for mm in policy.levels_mm[SENSOR_NAMES.index(name)]), None]
        spans = (list(span) for held, span in groupby(range(4), levels.__contains__) if held)
        ranges = (_span_words(edges_m[span[0]], edges_m[span[-1] + 1]) for span in spans)
        tests.append(f"{name.replace('_', '-')} {' or '.join(ranges)}")
    return ", ".join(tests) or "always"


def purpose_words(rule: Sentence) -> str:
    """What it is for, judged by where it needs something in sight, and which way it turns."""
    seen = [name for name, levels in rule.when.items() if VERY_FAR not in levels]
    ahead = any(name.startswith(("ahead", "cross")) for name in seen)
    sides = {name.rpartition("_")[2] for name in seen if not name.startswith(("ahead", "cross"))}
    if rule.action == actions.AHEAD:
        if not seen:
            return "keeps straight while the way is open"
        return "holds its course past something " + ("ahead" if ahead else "beside it")
    toward = "right" if rule.action in (actions.RIGHT30, actions.RIGHT60) else "left"
    away = {"left": "right", "right": "left"}[toward]
    if ahead:
        cornered = f", with something on its {away} too" * (away in sides)
        return f"turns from something ahead{cornered}"
    if sides == {away}:
        return f"keeps clear of something on its {away}"
    if sides == {toward}:
        return f"closes on a wall on its {toward}, which leads it round corners and through doors"
    return "steers between things on both sides" if sides else "wanders in the open"


def _span_words(from_m: float | None, to_m: float | None) -> str:
    if to_m is None:
        return f"from {from_m:g} m"
    return f"{from_m:g} to {to_m:g} m" if from_m else f"under {to_m:g} m"


def levels_in(state: int) -> list[int]:
    return [state >> shift & 3 for shift in SHIFTS.values()]


def ballots(policy: Policy, states: Ints) -> Ballots:
    tally = votes(policy.rules, states)
    choices = tally.argmax(axis=1)
    written = sentences(policy.rules)
    matched = np.zeros((len(states), len(written)), np.bool_)
    deciders, strongest = np.full(len(states), NO_RULE), np.zeros(len(states))
    for number, rule in enumerate(written):
        matched[:, number] = votes(rule.parts, states).any(axis=1)
        leads = matched[:, number] & (choices == rule.action) & (strongest < rule.strength)
        deciders[leads], strongest[leads] = number, rule.strength
    return Ballots(states, matched, tally, choices, deciders)


def sample_drives(policy: Policy, rover: Rover, grounds: Sequence[Ground] = ()) -> list[Trace]:
    """Forty minutes or so of driving to count decisions in, on SAMPLE_GROUNDS by default."""
    grounds = grounds or load_grounds(SAMPLE_GROUNDS)
    each = max(_SAMPLE_RUNS // len(grounds), 1)
    runs = evaluate(policy, grounds, runs=each, seconds=_SAMPLE_S, rover=rover, keep_traces=True)
    return [run.trace for run in runs if run.trace is not None]


def lcs_ranges(traces: Iterable[Trace]) -> Ints:
    """The ranges on which the LCS made each of its decisions."""
    picked = [trace["ranges_mm"][trace["layer"] == actions.LCS] for trace in traces]
    return np.concatenate([np.empty((0, sensing.SENSORS), np.int64), *picked])


def usage(policy: Policy, ranges_mm: Ints) -> list[Usage]:
    """For each rule, over the decisions made on these ranges."""
    states, counts = np.unique(states_of(policy, ranges_mm), return_counts=True)
    cast, shares = ballots(policy, states), counts / max(len(ranges_mm), 1)
    return [
        Usage(float(shares[matched].sum()), float(shares[cast.deciders == number].sum()))
        for number, matched in enumerate(cast.matched.T)
    ]


def decide(policy: Policy, rover: Rover, ranges_m: Sequence[float]) -> Decision:
    """What the whole controller, without a goal, does on eight ranges from the body."""
    if len(ranges_m) != sensing.SENSORS or not all(0 <= range_m <= 10 for range_m in ranges_m):
        raise InputError("give eight ranges, each from 0 to 10 metres")
    brain = plain_brain(policy, rover)
    senses, status = brain[parts.SENSES], brain[parts.STATUS]
    controller.start(brain, 0, 0)
    for number, range_m in enumerate(ranges_m):
        sensing.impose(senses, number, round(range_m * 1000))
    controller.decide(brain)
    state = int(senses[sensing.STATE])
    cast = ballots(policy, np.array([state]))
    return Decision(
        [LEVEL_WORDS[level] for level in levels_in(state)],
        np.flatnonzero(cast.matched[0]).tolist(),
        cast.tally[0].tolist(),
        int(status[parts.ACTION]),
        int(status[parts.LAYER]),
    )


def differences(old: Policy, new: Policy) -> list[str]:
    """A line for each change of rule, level or setting. The order of the rules is no change."""
    before, after = _strengths(old), _strengths(new)
    lines = []
    for rule in before | after:
        words, was, now = rule_words(sentence_of(rule)), before[rule] / 100, after[rule] / 100
        if not now:
            lines.append(f"removed  {words} (strength {was:g})")
        elif not was:
            lines.append(f"added    {words} (strength {now:g})")
        elif was != now:
            lines.append(f"changed  {words} (strength {was:g} to {now:g})")
    settings, others = _settings(old), _settings(new)
    return lines + [
        f"changed  {key}: {settings[key]} to {others[key]}"
        for key in settings
        if settings[key] != others[key]
    ]


def disagreements(old: Policy, new: Policy, ranges_mm: Ints) -> list[tuple[int, int, float]]:
    """Each old action, the other one that `new` takes in its place, and how often."""
    was, now = (votes(p.rules, states_of(p, ranges_mm)).argmax(axis=1) for p in (old, new))
    pairs = Counter(zip(was[was != now].tolist(), now[was != now].tolist(), strict=True))
    return [(*pair, count / len(ranges_mm)) for pair, count in pairs.most_common()]


def _strengths(policy: Policy) -> Counter[Rule]:
    strengths: Counter[Rule] = Counter()
    for rule in policy.rules:
        strengths[Rule(rule.care, rule.value, rule.action)] += rule.strength
    return strengths


def _settings(policy: Policy) -> dict[str, object]:
    """Levels and settings under the names, and in the units, that the policy's file uses."""
    blank = Route((0, 0), spacing_mm=1)  # without a route, default settings are not written
    tables = tomllib.loads(policy_text(replace(policy, rules=(), route=blank, curious=False)))
    return {"lcs.curious": policy.curious} | {
        f"{table}.{key}": value
        for table in ("levels_m", "lcs", "fsl")
        for key, value in tables[table].items()
    }
