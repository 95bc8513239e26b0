"""How well a controller did on one case, in metres of useful driving less penalties."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trundle.grounds.ground import Floats
from trundle.sim import body as bodies
from trundle.sim import run, score
from trundle.sim.compiled import Record, compiler
from trundle.sim.scene import Scene
from trundle.sim.trace import Trace
from trundle.training.population import Ints
from trundle_core import controller, lcs, sensing

if TYPE_CHECKING:
    from trundle_core.controller import Brain

compiled = compiler(__file__)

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

_THRESHOLDS = np.array(
    [[sensing.threshold_index(sensor, level) for level in range(3)] for sensor in range(8)]
)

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
    """One run that every rival makes, with the same noise."""

    x_m: float
    y_m: float
    heading_deg: float
    seed: int
    slots: int
    direction: int = 0  # which way round a track counts as progress, or 0 for either


@compiled
def set_out(body: Record, brain: "Brain", case: Case) -> None:
    bodies.place(body, case.x_m, case.y_m, case.heading_deg, case.seed)
    controller.start(brain, case.seed, 0)


@compiled
def judge(
    arena: Arena, case: Case, body: Record, trace: Trace, seen: NDArray[np.bool_], verdict: Record
) -> None:
    reflex_decisions, _ = score.reflex_counts(trace)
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


@compiled
def try_rule_sets(
    genomes: tuple[Ints, Ints],
    arena: Arena,
    case: Case,
    body: Record,
    brain: "Brain",
    trace: Trace,
    seen: NDArray[np.bool_],
    verdicts: NDArray[np.void],
) -> None:
    """Drive one case with each of `Population.tables`."""
    tables, levels_mm = genomes
    senses, rules = brain[controller.SENSES], brain[controller.RULES]
    for genome in range(len(tables)):
        for sensor in range(sensing.SENSORS):
            for level in range(sensing.THRESHOLDS):
                senses[_THRESHOLDS[sensor, level]] = levels_mm[genome, sensor, level]
        lcs.clear(rules)
        for number in range(tables.shape[1]):
            rule = tables[genome, number]
            if rule[3]:
                lcs.put(rules, rules[lcs.COUNT], rule[0], rule[1], rule[2], rule[3])
                rules[lcs.COUNT] += 1
        set_out(body, brain, case)
        rows = run.drive(arena.scene, body, brain, trace, case.slots)
        judge(arena, case, body, trace[:rows], seen, verdicts[genome])
