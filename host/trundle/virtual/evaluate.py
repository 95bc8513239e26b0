"""Scoring runs that the firmware drives on the virtual board, by the true pose."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np

from trundle.grounds import Ground
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.policy.grounding import for_ground
from trundle.runs.run import Run
from trundle.runs.task import Setup, draw_setups
from trundle.sim.body import MISHAPS
from trundle.sim.noise import set_down
from trundle.sim.score import score
from trundle.virtual.board import VirtualBoard


def drive_on_board(
    board: Board,
    setup: Setup,
    order: Order | None = None,
    going: Callable[[Log], bool] = lambda _: True,
    log: Log | None = None,
) -> tuple[Run, Log]:
    """Carry the rover to the start, and drive until the order ends or the rover crashes."""
    world = board.port
    assert isinstance(world, VirtualBoard)
    circuit = world.circuit
    circuit.path, circuit.lifted = [], False
    radius_m = circuit.rover.body.radius_m
    circuit.place(set_down(setup, circuit.noise, radius_m), setup.seed, setup.ground)
    log = board.drive(
        order or Order.for_trial(setup),
        lambda so_far: circuit.contact_us is None and going(so_far),
        log,
    )
    times_us, xs, ys, headings = np.transpose(circuit.path)
    circuit.path = None

    began_s, trace, stop = world.time_of(log.status.start_ticks_ms), log.trace(), log.outcome
    if circuit.contact_us is not None:
        stop, contact_s = MISHAPS[circuit.body["contact"]], circuit.contact_us / 1e6 - began_s
        trace = trace[: np.searchsorted(trace["t_s"], contact_s) + 1]
        trace["t_s"][-1] = contact_s
    at_us = (began_s + trace["t_s"]) * 1e6
    trace["x_m"], trace["y_m"] = np.interp(at_us, times_us, xs), np.interp(at_us, times_us, ys)
    trace["heading_deg"] = np.degrees(np.interp(at_us, times_us, np.unwrap(headings))) % 360
    beliefs = log.beliefs()[: len(trace)] if setup.errand else None
    return replace(score(setup, trace, stop, radius_m), beliefs=beliefs), log


def evaluate_on_board(
    board: Board,
    policy: Policy,
    grounds: Sequence[Ground],
    on_run: Callable[[Run], None] = lambda _: None,
    plans: Sequence[Ground | None] = (),
    **drawing: Any,
) -> list[Run]:
    """As `sim.evaluate.evaluate`, and from the same starts. `drawing` is for `draw_setups`."""
    radius_m, results = board.rover().body.radius_m, []
    pairs = zip_longest(grounds, plans)
    for setups in [draw_setups(ground, radius_m, plan=plan, **drawing) for ground, plan in pairs]:
        first = setups[0]
        rules = for_ground(policy, first.ground) if first.task and not first.errand else policy
        for setup in setups:
            if setup is first or setup.errand:  # which leaves lessons behind
                board.try_out(rules)
            on_run(run := drive_on_board(board, setup)[0])
            results.append(run.tail(0))
    return results
