"""Whole rule sets as genomes, and how they breed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trundle.grounds.ground import Floats
from trundle.policy import Policy, Rule
from trundle.rover import Rover
from trundle_core import actions, lcs, sensing

Ints = NDArray[np.int32]

# One sensor's (care, value): first no condition, then the six that name neighbouring levels.
_PATTERNS = np.array([(0, 0), (3, 0), (3, 1), (3, 2), (3, 3), (2, 0), (2, 2), (1, 0), (1, 1)])
_PATTERN_ODDS = np.array([0, 3, 2, 2, 2, 3, 2, 0, 0]) / 14
_SHIFTS = np.arange(14, -1, -2)
_LEAST_LEVEL_GAP_MM = 40
_TOLL = 0.0015  # of a pass
_TUNED = 0.6
_LEVELS_MOVED = 0.25
_GIVEN_AN_IDEA = 0.4
_FIRST_BOLDNESS = 2.5


@dataclass(frozen=True)
class Population:
    """Arrays by genome, then rule, then sensor.

    In a mirrored population each rule stands for itself and its mirror image, and the right-hand
    sensors take the left-hand ones' levels. A symmetric rover then has half as much to learn.
    Mutation makes tests only of the sensors that the rover has.
    """

    tests: Ints  # rows of _PATTERNS
    actions: Ints
    strengths: Ints  # 0 switches a rule off
    levels_mm: Ints  # by genome, sensor and level
    mirrored: bool
    sensors: Ints  # their numbers
    twins: Ints  # of all eight

    @classmethod
    def of(cls, policy: Policy, rules: int, rover: Rover, mirrored: bool = False) -> Self:
        """One genome, with room for `rules` rules. If `mirrored`, `policy` has one of each pair."""
        rows = _rows(policy.rules, max(rules // (1 + mirrored), len(policy.rules)))
        tests, moves, strengths, levels = (
            np.array([part], np.int32) for part in (*rows, policy.levels_mm)
        )
        twins = [(rover.twins or {}).get(number, number) for number in range(sensing.SENSORS)]
        sensors = np.array(list(rover.numbered))
        return cls(tests, moves, strengths, levels, mirrored, sensors, np.array(twins))

    def __len__(self) -> int:
        return len(self.actions)

    def __getitem__(self, chosen: NDArray[np.intp]) -> Self:
        return self._of([part[chosen] for part in self._parts()])

    def __add__(self, other: Self) -> Self:
        return self._of(
            [np.concatenate(p) for p in zip(self._parts(), other._parts(), strict=True)]
        )

    def costs(self) -> NDArray[np.float64]:
        """A slight toll on each rule and each test, so that what does nothing falls away."""
        tests = ((self.tests > 0).sum(axis=2) + 1) * (self.strengths > 0)
        tolls: NDArray[np.float64] = _TOLL * tests.sum(axis=1) * (1 + self.mirrored)
        return tolls

    def tables(self) -> tuple[Ints, Ints]:
        """Each genome's rules as rows of care, value, action and strength; and its levels."""
        tests, moves, strengths, levels_mm = self._parts()
        if self.mirrored:
            tests = np.stack([tests, tests[..., self.twins]], axis=2).reshape(len(self), -1, 8)
            moves = np.stack([moves, np.take(actions.MIRRORED, moves)], axis=2).reshape(
                len(self), -1
            )
            strengths = np.repeat(strengths, 2, axis=1)
            levels_mm = np.ascontiguousarray(levels_mm[:, np.minimum(self.twins, range(8))])
        care, value = ((_PATTERNS[tests, part] << _SHIFTS).sum(axis=2) for part in (0, 1))
        return np.stack([care, value, moves, strengths], axis=2).astype(np.int32), levels_mm

    def policy(self, genome: int, base: Policy) -> Policy:
        """`base`, with this genome's rules and levels."""
        (rules,), (levels_mm,) = self[np.array([genome])].tables()
        return replace(
            base,
            rules=tuple(Rule(*row) for row in rules.tolist() if row[3]),
            levels_mm=tuple(map(tuple, levels_mm.tolist())),
        )

    def without_each(self) -> Self:
        """From a population of one: itself, and then a copy that lacks each of its rules."""
        (rules,) = np.nonzero(self.strengths[0])
        copies = self[np.zeros(len(rules) + 1, np.intp)]
        copies.strengths[np.arange(len(rules)) + 1, rules] = 0
        return copies

    def consensus(self) -> Self:
        """One genome, with the commonest form of each rule and the mean of its numbers.

        It has what most have in common, and none of the mutations that each carries.
        """
        whole = self[np.zeros(1, np.intp)]
        forms = np.dstack([self.tests, self.actions]) * (self.strengths > 0)[..., None]
        forms = np.dstack([forms, self.strengths > 0])
        for rule in range(forms.shape[1]):
            _, kinds, counts = np.unique(
                forms[:, rule], axis=0, return_inverse=True, return_counts=True
            )
            (alike,) = np.nonzero(kinds == counts.argmax())
            whole.tests[0, rule], whole.actions[0, rule] = (
                self.tests[alike[0], rule],
                self.actions[alike[0], rule],
            )
            mean = np.expm1(np.log1p(self.strengths[alike, rule]).mean())
            whole.strengths[0, rule] = mean.round(-2) or self.strengths[alike[0], rule]
        whole.levels_mm[0] = self.levels_mm.mean(axis=0).round(-1)
        return whole

    def founders(self, ideas: Policy, size: int, random: np.random.Generator) -> Self:
        """From a population of one, a first generation. In its spare places, each child has some of
        the rules in `ideas`, so that selection can weigh them all at once."""
        children = self[np.zeros(size, np.intp)]
        (spare,) = np.nonzero(self.strengths[0] == 0)
        known = {rule[:3] for rule in self.policy(0, ideas).rules}
        new = []
        for rule in ideas.rules:
            if rule[:3] not in known:
                tests, moves, strengths = _rows((rule,), 1)
                new.append((tests[0], moves[0], strengths[0]))
                alone = replace(
                    self, tests=tests[None], actions=moves[None], strengths=strengths[None]
                )
                known |= {each[:3] for each in alone.policy(0, ideas).rules}
        for place, (tests, move, strength) in zip(spare, new, strict=False):
            children.tests[:, place], children.actions[:, place] = tests, move
            children.strengths[:, place] = strength * (random.random(size) < _GIVEN_AN_IDEA)
        children._tune(np.full((size, 1), _FIRST_BOLDNESS), random)
        return children

    def offspring(self, size: int, boldness: float, random: np.random.Generator) -> Self:
        """Uniform crossover of whole rules between random parents, and then mutation: of a child's
        numbers or of its rules, but not of both."""
        mother, father = (
            self[random.integers(len(self), size=size)],
            self[random.integers(len(self), size=size)],
        )
        rule = random.random(mother.actions.shape) < 0.5
        sensor = random.random((size, sensing.SENSORS, 1)) < 0.5
        children = replace(
            self,
            tests=np.where(rule[..., None], mother.tests, father.tests),
            actions=np.where(rule, mother.actions, father.actions),
            strengths=np.where(rule, mother.strengths, father.strengths),
            levels_mm=np.where(sensor, mother.levels_mm, father.levels_mm),
        )
        tuned = random.random((size, 1)) < _TUNED
        children._change_rules(np.where(tuned, 0.0, boldness), random)
        children._tune(np.where(tuned, boldness, 0.0), random)
        return children

    def _change_rules(self, boldness: Floats, random: np.random.Generator) -> None:
        shape = self.actions.shape

        def some(per_genome: float) -> NDArray[np.bool_]:
            return np.asarray(random.random(shape) < boldness * per_genome / shape[1])

        # A copy of another rule, about to be changed, refines it for a special case.
        spare = self.strengths == 0
        copied, source = some(0.6) & spare, random.integers(shape[1], size=shape)
        for part in (self.tests, self.actions, self.strengths):
            part[copied] = part[np.nonzero(copied)[0], source[copied]]
        tests, moves, strengths = _random_rules(shape, self.sensors, random)
        renewed = some(1) & spare
        self.tests[renewed] = tests[renewed]
        self.strengths[renewed] = strengths[renewed]
        turned = renewed | some(0.2) | copied & (random.random(shape) < 0.5)
        self.actions[turned] = moves[turned]

        retested = np.nonzero(copied | some(0.6))
        sensors = random.choice(self.sensors, len(retested[0]))
        self.tests[*retested, sensors] = random.choice(9, len(sensors), p=_PATTERN_ODDS)
        widened = np.nonzero(some(0.4))
        tested = self.tests[widened] > 0
        self.tests[*widened, (random.random(tested.shape) * tested).argmax(axis=1)] = 0

        self.strengths[some(0.4)] = 0

    def _tune(self, boldness: Floats, random: np.random.Generator) -> None:
        scaled = (random.random(self.actions.shape) < boldness * 0.2) & (self.strengths > 0)
        changed = self.strengths[scaled] * random.lognormal(0, 0.4, scaled.sum())
        self.strengths[scaled] = np.clip(changed.round(-2), 100, lcs.MAX_STRENGTH)

        moved = random.random(self.levels_mm.shape) < boldness[..., None] * _LEVELS_MOVED
        self.levels_mm[moved] += 10 * random.normal(0, 4.5, moved.sum()).round().astype(np.int32)
        gaps = np.arange(sensing.THRESHOLDS) * _LEAST_LEVEL_GAP_MM
        spaced = np.clip(self.levels_mm - gaps, _LEAST_LEVEL_GAP_MM, sensing.FAR_MM - gaps[-1])
        np.copyto(self.levels_mm, np.sort(spaced) + gaps, where=moved.any(axis=2, keepdims=True))

    def _of(self, parts: list[Ints]) -> Self:
        tests, moves, strengths, levels_mm = parts
        return replace(self, tests=tests, actions=moves, strengths=strengths, levels_mm=levels_mm)

    def _parts(self) -> tuple[Ints, Ints, Ints, Ints]:
        return self.tests, self.actions, self.strengths, self.levels_mm


def _rows(rules: Sequence[Rule], places: int) -> tuple[Ints, Ints, Ints]:
    table = np.zeros((places, 4), np.int32)
    table[: len(rules)] = np.reshape([rule[:4] for rule in rules], (-1, 4))
    pairs = table[:, None, :2] >> _SHIFTS[:, None] & 3
    tests = (pairs[:, :, None] == _PATTERNS).all(axis=3).argmax(axis=2)
    return tests.astype(np.int32), table[:, 2], table[:, 3]


def _random_rules(
    shape: tuple[int, ...], sensors: Ints, random: np.random.Generator
) -> tuple[Ints, Ints, Ints]:
    """Rules that test one to three sensors. Ones that tested more would hardly ever match."""
    ranks = random.random((*shape, len(sensors))).argsort(axis=2)
    tested = np.zeros((*shape, sensing.SENSORS), np.bool_)
    tested[..., sensors] = ranks < random.integers(1, 4, (*shape, 1))
    tests = random.choice(9, tested.shape, p=_PATTERN_ODDS) * tested
    moves = random.integers(actions.RULE_ACTIONS, size=shape)
    strengths = (lcs.INITIAL_STRENGTH * random.lognormal(0, 0.7, shape)).round(-2)
    return tests.astype(np.int32), moves.astype(np.int32), strengths.astype(np.int32)
