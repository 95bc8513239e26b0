"""Scoring runs that the firmware drives on the virtual board, by the true pose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from trundle.grounds import Ground, Pose
from trundle.link.board import Board
from trundle.link.journey import Journey
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.sim.evaluate import Outing, plan_outings
from trundle.sim.score import FULL_RUN_S, End, Run, score
from trundle.virtual.board import VirtualBoard
from trundle_core import protocol


def drive_outing(board: Board, outing: Outing, order: Order) -> tuple[Run, Journey]:
    """Carry the rover to the start, and drive until the order ends or the rover touches."""
    world = board.port
    assert isinstance(world, VirtualBoard)
    circuit = world.circuit
    circuit.path = []
    circuit.place(outing.start, outing.seed, outing.ground)
    journey = board.drive(order, lambda _: circuit.contact_us is None)
    times_us, xs, ys, headings = np.transpose(circuit.path)
    circuit.path = None

    began_s = world.time_of(journey.status.start_ticks_ms)
    trace = journey.trace()
    end: End = "timeout"
    if circuit.contact_us is not None:
        end, contact_s = "contact", circuit.contact_us / 1e6 - began_s
        trace = trace[: np.searchsorted(trace["t_s"], contact_s) + 1]
        trace["t_s"][-1] = contact_s
    at_us = (began_s + trace["t_s"]) * 1e6
    trace["x_m"], trace["y_m"] = np.interp(at_us, times_us, xs), np.interp(at_us, times_us, ys)
    trace["heading_deg"] = np.degrees(np.interp(at_us, times_us, np.unwrap(headings))) % 360
    if order.goal and end != "contact" and journey.status.state == protocol.ARRIVED:
        miss_m = math.dist(order.goal, (trace["x_m"][-1], trace["y_m"][-1]))
        end = "goal" if miss_m <= order.goal_radius_m else end
    run = score(outing.ground, trace, end, order.seconds or FULL_RUN_S, route=bool(order.goal))
    return replace(run, passed=run.passed and not journey.faulted), journey


def evaluate_on_board(
    board: Board,
    policy: Policy,
    grounds: Sequence[Ground],
    order: Order,
    *,
    runs: int = 1,
    start: Pose | None = None,
    on_run: Callable[[Run], None] = lambda _: None,
) -> list[Run]:
    """As `sim.evaluate.evaluate`, from the same starts for the same `order.seed`."""
    rover = board.rover()
    plans = [plan_outings(ground, rover, runs, order.seed, start) for ground in grounds]
    board.try_out(policy)
    results = []
    for outing in (outing for plan in plans for outing in plan):
        own = replace(order, trial=True, seed=outing.seed, start=outing.start)
        results.append(drive_outing(board, outing, own)[0])
        on_run(results[-1])
    return results
