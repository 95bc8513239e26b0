"""Scoring runs that the firmware drives on the virtual board, by the true pose."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from trundle.grounds import Ground, Point, Pose
from trundle.link.board import Board
from trundle.link.journey import Journey
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.policy.grounding import for_ground
from trundle.sim.evaluate import Outing, check_runs, plan_outings
from trundle.sim.goal import GOAL_RADIUS_M, Task
from trundle.sim.score import FULL_RUN_S, Run, score
from trundle.virtual.board import VirtualBoard


def drive_outing(board: Board, outing: Outing, order: Order) -> tuple[Run, Journey]:
    """Carry the rover to the start, and drive until the order ends or the rover touches."""
    world = board.port
    assert isinstance(world, VirtualBoard)
    circuit = world.circuit
    circuit.path, circuit.lifted = [], False
    circuit.place(outing.start, outing.seed, outing.ground)
    journey = board.drive(order, lambda _: circuit.contact_us is None)
    times_us, xs, ys, headings = np.transpose(circuit.path)
    circuit.path = None

    began_s = world.time_of(journey.status.start_ticks_ms)
    trace = journey.trace()
    stop = journey.outcome
    if circuit.contact_us is not None:
        stop, contact_s = "contact", circuit.contact_us / 1e6 - began_s
        trace = trace[: np.searchsorted(trace["t_s"], contact_s) + 1]
        trace["t_s"][-1] = contact_s
    at_us = (began_s + trace["t_s"]) * 1e6
    trace["x_m"], trace["y_m"] = np.interp(at_us, times_us, xs), np.interp(at_us, times_us, ys)
    trace["heading_deg"] = np.degrees(np.interp(at_us, times_us, np.unwrap(headings))) % 360
    seconds, radius_m = order.seconds or FULL_RUN_S, circuit.rover.body.radius_m
    return score(outing.ground, trace, stop, seconds, radius_m, order.task), journey


def evaluate_on_board(
    board: Board,
    policy: Policy,
    grounds: Sequence[Ground],
    *,
    runs: int = 1,
    seconds: float = FULL_RUN_S,
    start: Pose | None = None,
    goal: Point | None = None,
    goal_radius_m: float = GOAL_RADIUS_M,
    seed: int = 0,
    keep_traces: bool = False,
    on_run: Callable[[Run], None] = lambda _: None,
) -> list[Run]:
    """As `sim.evaluate.evaluate`, and from the same starts for the same seed."""
    check_runs(runs, len(grounds))
    rover = board.rover()
    outings = [plan_outings(ground, rover, runs, seed, start) for ground in grounds]
    for first, *_ in outings if goal else ():
        first.ground.check_places(rover.body.radius_m, first.start, goal)
    results = []
    for ground, on_ground in zip(grounds, outings, strict=True):
        board.try_out(for_ground(policy, ground) if goal else policy)
        for outing in on_ground:
            task = goal and Task(outing.start, goal, goal_radius_m)
            order = Order(seconds, seed=outing.seed, trial=True, task=task)
            run = drive_outing(board, outing, order)[0]
            on_run(run)
            results.append(run if keep_traces else replace(run, trace=None))
    return results
