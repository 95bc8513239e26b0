"""How well a controller did on one case, in metres of useful driving less penalties."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import Record, compiled
from trundle.grounds.ground import Floats
from trundle.runs.trace import Trace
from trundle.sim import run, score
from trundle.sim.scene import Scene
from trundle.training.population import Ints
from trundle_core import lcs, parts, sensing
from trundle_core.declare import Brain

_CONTACT = 70.0
_REVERSAL = 60.0
_REFLEX_DECISION = 0.07
_REFLEX_EXCESS = 0.35  # more, for each one past _REFLEX_ALLOWANCE
_REFLEX_ALLOWANCE = 0.025
_REFLEX_MOST = 30.0  # or one run shut in under a table would outweigh all the others
_TRACK_METRE = 0.4
_ROOM_CELL = 0.25
_LEAST_HARD_M = 1.2  # a hard case on a track must get past the place where it went wrong
_LOOK_BACK_ROWS = 30  # a hard case starts about four seconds before the mishap

# What `judge` leaves: the fitness, and where a hard case could start if there was a mishap.
VERDICT = np.dtype(
    [(name, "f8") for name in ("fitness", "x_m", "y_m", "heading_deg")]
    + [("mishap", "i2"), ("cramped", "i2"), ("direction", "i4")]
)


class Arena(NamedTuple):
    """A ground, ready for compiled code."""

    scene: Scene
    centreline: Floats  # empty for a room
    cells_shape: tuple[int, int]


class Case(NamedTuple):
    """A `Setup` as compiled code takes it: one run that every rival makes, with the same noise."""

    ground: int  # in the course
    body: int
    x_m: float
    y_m: float
    heading_deg: float
    seed: int
    slots: int
    direction: int = 0  # which way round a track counts as progress, or 0 for either


@compiled
def judge(
    arena: Arena, case: Case, body: Record, trace: Trace, seen: NDArray[np.bool_], verdict: Record
) -> None:
    reflex_decisions = score.count_reflexes(trace)
    excess = max(reflex_decisions - _REFLEX_ALLOWANCE * len(trace), 0)
    reflex = _REFLEX_DECISION * reflex_decisions + _REFLEX_EXCESS * excess
    fitness = -reflex / (1 + reflex / _REFLEX_MOST)
    mishap_row = verdict.direction = 0
    if len(arena.centreline):
        net_m, reversals, mishap_row, verdict.direction = score.progress(trace, arena.centreline)
        if case.direction and net_m * case.direction < _LEAST_HARD_M:
            reversals, mishap_row = max(reversals, 1), 1
        fitness += _TRACK_METRE * (net_m * case.direction or abs(net_m)) - _REVERSAL * reversals
        mishap_row *= reversals > 0
    else:
        fitness += _ROOM_CELL * score.cells_visited(trace, seen)
    if body.contact:
        fitness -= _CONTACT
        mishap_row, verdict.direction = len(trace), 0
    verdict.cramped = reflex_decisions > score.ROOM_REFLEX_SHARE * len(trace)
    row = trace[max(mishap_row - _LOOK_BACK_ROWS, 0)]
    verdict.fitness, verdict.mishap = fitness, mishap_row > 0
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
            drive(genomes, number, run.Rig(arena.scene, body, brain, trace, case.slots))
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
