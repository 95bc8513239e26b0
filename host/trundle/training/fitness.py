"""How well a controller did on one case. It is the real score, with its edges smoothed.

A sure pass is worth about 1, and a failure 0. A run that only just passes or fails comes between,
which tells the search more than a plain yes or no.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import Record, compiled
from trundle.grounds.ground import Floats
from trundle.runs.task import FULL_RUN_S
from trundle.runs.trace import Trace, slots_in
from trundle.sim import run, score
from trundle.sim.scene import Scene
from trundle.training.population import Ints
from trundle_core import lcs, parts, sensing
from trundle_core.declare import Brain

_CONTACT = 2.5
_REVERSAL = 1.5
_IDLING = 1.0  # for getting nowhere, or a rover that often crashes would learn to circle
_HARD_MISHAP = 0.3  # a hard case is made to go wrong, so it counts for less
_PROGRESS_EDGE = 0.1  # as a share of what is needed
_REFLEX_EDGE = 0.012
_PROGRESS = 0.2  # for each such share, up to _AMPLE
_AMPLE = 1.3
_REFLEX = 10.0  # times its share, and less once that nears _CRAMPED
_CRAMPED = 0.2
_TROUBLED = 0.5
_FULL_SLOTS = slots_in(FULL_RUN_S)
_LOOK_BACK_ROWS = 30  # a hard case starts about four seconds before the mishap

# What `judge` leaves: the fitness, and where a hard case could start if there was a mishap.
VERDICT = np.dtype(
    [(name, "f8") for name in ("fitness", "x_m", "y_m", "heading_deg")]
    + [("mishap", "i2"), ("troubled", "i2")]
)


class Arena(NamedTuple):
    """A ground, ready for compiled code."""

    scene: Scene
    centreline: Floats  # empty for a room
    cells_shape: tuple[int, int]
    needed: float  # cells, or metres round a track, in a full run


class Case(NamedTuple):
    """A `Setup` as compiled code takes it: a run that some rivals all make, with the same noise."""

    ground: int  # in the curriculum
    body: int
    x_m: float
    y_m: float
    heading_deg: float
    seed: int
    slots: int
    hard: bool = False
    first: int = 0  # of the genomes that make it


@compiled
def _step(edges: float) -> float:
    return 1 / (1 + math.exp(-min(max(edges, -30), 30)))


@compiled
def judge(
    arena: Arena, case: Case, body: Record, trace: Trace, seen: NDArray[np.bool_], verdict: Record
) -> None:
    share, part = score.count_reflexes(trace) / len(trace), case.slots / _FULL_SLOTS
    reversals = 0
    if len(arena.centreline):
        net_m, reversals = score.progress(trace, arena.centreline)
        done, calm = abs(net_m) / (arena.needed * part), 1.0
    else:
        # New cells come ever more slowly, so a short run must find more than its share.
        done = score.cells_visited(trace, seen) / (arena.needed * math.sqrt(part))
        calm = _step((score.ROOM_REFLEX_SHARE - share) / _REFLEX_EDGE)
    fitness = calm * _step((done - 1) / _PROGRESS_EDGE) + _PROGRESS * min(done, _AMPLE)
    fitness -= _REFLEX * share / (1 + share / _CRAMPED) + _REVERSAL * min(reversals, 1)
    fitness -= _IDLING * max(1 - 2 * done, 0)
    if body.contact:  # a late one is less bad, which leads on a search in which all crash
        fitness = body.slots / case.slots - _CONTACT
    if case.hard:
        fitness = -_HARD_MISHAP * (body.contact > 0)
    verdict.fitness, verdict.mishap = fitness, body.contact > 0
    verdict.troubled = fitness < _TROUBLED
    row = trace[max(len(trace) - _LOOK_BACK_ROWS, 0)]
    verdict.x_m, verdict.y_m, verdict.heading_deg = row.x_m, row.y_m, row.heading_deg


def trying(drive: Callable[..., None]) -> Callable[..., None]:
    """A function that drives one case with each genome, by `drive(genomes, number, rig)`."""

    def try_each(
        genomes: Any,
        arena: Arena,
        case: Case,
        body: Record,
        brain: Brain,
        trace: Trace,
        seen: NDArray[np.bool_],
        verdicts: NDArray[np.void],
    ) -> None:
        for number in range(len(verdicts)):
            run.set_out(body, brain, (case.x_m, case.y_m, case.heading_deg), case.seed, 0)
            drive(
                genomes, case.first + number, run.Rig(arena.scene, body, brain, trace, case.slots)
            )
            rows = brain[parts.STATUS][parts.DECISIONS] + 1
            judge(arena, case, body, trace[:rows], seen, verdicts[number])

    return try_each


@compiled
def _drive_rule_set(genomes: tuple[Ints, Ints], genome: int, rig: run.Rig) -> None:
    tables, levels_mm = genomes  # as `Population.tables` gives them
    senses, rules = rig.brain[parts.SENSES], rig.brain[parts.RULES]
    for sensor in range(sensing.SENSORS):
        for level in range(sensing.THRESHOLDS):
            senses[sensing.threshold_index(sensor, level)] = levels_mm[genome, sensor, level]
    lcs.clear(rules)
    for number in range(tables.shape[1]):
        rule = tables[genome, number]
        if rule[lcs.STRENGTH]:
            lcs.put(rules, rules[lcs.COUNT], rule[0], rule[1], rule[2], rule[lcs.STRENGTH])
            rules[lcs.COUNT] += 1
    run.drive(rig)


try_rule_sets = compiled(trying(_drive_rule_set))
