"""A Braitenberg controller: the eight ranges, unquantised, push the steering left and right.

A sensor's closeness rises from 0 at its reach to 1 at the body. Each mirrored pair of sensors
steers by the difference of its two, and adds urgency by their sum, which sharpens whichever turn
is in hand. The steering is then rounded to one of the five actions.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import compiled
from trundle.grounds.ground import Floats
from trundle.sim import run
from trundle.training import fitness
from trundle_core import actions, sensing
from trundle_core.declare import ptr32

_PAIRS = sensing.SENSORS // 2

# Where each kind of constant begins in a genome. The first four have one for each pair.
_WEIGHT = 0
_URGENCY = _PAIRS
_REACH_M = 2 * _PAIRS
_CURVE = 3 * _PAIRS  # from closeness itself at 0, to its square at 1
_BIAS = 4 * _PAIRS  # to the left
_SHARP = _BIAS + 1  # how far beyond the threshold for a turn it becomes one of 60 degrees
_RANGES = {
    _WEIGHT: (-8, 16),
    _URGENCY: (-4, 12),
    _REACH_M: (0.1, 1),
    _CURVE: (0, 1),
    _BIAS: (-1, 1),
    _SHARP: (0, 8),
}
_LOWEST, _HIGHEST = np.repeat([*_RANGES.values()], np.diff([*_RANGES, _SHARP + 1]), axis=0).T


@dataclass(frozen=True)
class Constants:
    """A population for `training.search`. Each gene is from 0 to 1, across its constant's range."""

    genes: Floats

    @classmethod
    def at_random(cls, size: int, random: np.random.Generator) -> Self:
        return cls(random.random((size, len(_LOWEST))))

    def __len__(self) -> int:
        return len(self.genes)

    def __getitem__(self, chosen: NDArray[np.intp]) -> Self:
        return type(self)(self.genes[chosen])

    def __add__(self, other: Self) -> Self:
        return type(self)(np.concatenate([self.genes, other.genes]))

    def tables(self) -> Floats:
        constants: Floats = _LOWEST + self.genes * (_HIGHEST - _LOWEST)
        return constants

    def costs(self) -> Floats:
        return np.zeros(len(self))

    def consensus(self) -> Self:
        return type(self)(self.genes.mean(axis=0, keepdims=True))

    def offspring(self, size: int, boldness: float, random: np.random.Generator) -> Self:
        """Blend crossover of random parents, then Gaussian mutation of a few genes."""
        mother, father = self.genes[random.integers(len(self), size=(2, size))]
        blend = mother + random.uniform(-0.25, 1.25, mother.shape) * (father - mother)
        nudges = random.normal(0, 0.1 * boldness, blend.shape) * (random.random(blend.shape) < 0.2)
        return type(self)(np.clip(blend + nudges, 0, 1))


@compiled
def steer(constants: Floats, senses: ptr32) -> int:
    leftward, urgency = constants[_BIAS], 0.0
    for pair in range(_PAIRS):
        left = _closeness(constants, pair, sensing.range_mm(senses, pair))
        right = _closeness(constants, pair, sensing.range_mm(senses, sensing.SENSORS - 1 - pair))
        leftward += constants[_WEIGHT + pair] * (right - left)
        urgency += constants[_URGENCY + pair] * (right + left)
    sharpness = abs(leftward) + urgency - 1
    if sharpness <= 0:
        return actions.AHEAD
    if sharpness <= constants[_SHARP]:
        return actions.LEFT30 if leftward >= 0 else actions.RIGHT30
    return actions.LEFT60 if leftward >= 0 else actions.RIGHT60


drive = run.obeying(steer)


@compiled
def _drive_one(genomes: Floats, number: int, rig: run.Rig) -> None:
    drive(genomes[number], rig)


try_constants = compiled(fitness.trying(_drive_one))


@compiled
def _closeness(constants: Floats, pair: int, range_mm: int) -> float:
    closeness = max(1 - range_mm / (1000 * constants[_REACH_M + pair]), 0.0)
    return float(closeness * (1 - constants[_CURVE + pair] * (1 - closeness)))
