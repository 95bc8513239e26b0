"""The generator, odometry, sensing and the reflex."""

import math
import random

import numpy as np
import pytest

from trundle.policy import Policy, Rule
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle_core import (
    actions,
    controller,
    gyro,
    odometry,
    parts,
    plane,
    rehearsal,
    rng,
    sensing,
    stuck,
    tow,
)


def started(policy=None):
    brain = make_brain(policy or Policy(), load_rover())
    controller.start(brain, 0, 0)
    return brain


def slots(brain, count, **readings):
    """The action after each of `count` slots, with all clear but for s2=..., and so on."""
    row = [readings.get(f"s{sensor}", sensing.NOTHING) for sensor in range(8)]
    taken = []
    for _ in range(count):
        counts = (controller.left_mm_s(brain) // 5, controller.right_mm_s(brain) // 5)
        rehearsal.feed(brain, (*row, *counts), (gyro.NO_RATE, 0))
        taken.append(actions.action_of(controller.decision(brain)))
    return taken


def test_the_generator_has_the_full_period():
    def step(value):
        return rng.draw(np.array([value], np.int32))

    def times(matrix, vector):
        return int(
            np.bitwise_xor.reduce(
                [row for bit, row in enumerate(matrix) if vector >> bit & 1] or [0]
            )
        )

    def after(steps):
        matrix, value = [step(1 << bit) for bit in range(30)], 1
        for bit in range(30):
            value = times(matrix, value) if steps >> bit & 1 else value
            matrix = [times(matrix, row) for row in matrix]
        return value

    assert after(rng.PERIOD) == 1
    assert all(after(rng.PERIOD // prime) != 1 for prime in (3, 7, 11, 31, 151, 331))


def test_neighbouring_seeds_give_unrelated_numbers():
    state, firsts = rng.create(), []
    for seed in range(2000):
        rng.seed(state, seed)
        firsts.append(rng.draw(state) / rng.PERIOD)
    assert abs(np.corrcoef(firsts[1:], firsts[:-1])[0, 1]) < 0.08
    assert np.mean(firsts) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_odometry_is_within_half_a_percent_of_floats_over_30_metres(seed):
    """Rounding a count's angle costs at most 0.005% a wheel: a fortieth of its own error."""
    chance = random.Random(seed)
    pose = odometry.create(145_860, 146_300, 140_000)
    odometry.place(pose, -1000, 2000, 16384)
    x, y, heading = -1000.0, 2000.0, math.pi / 2
    for _ in range(4000):
        left, right = chance.randint(-10, 110), chance.randint(-10, 110)
        odometry.update(pose, left, right)
        turn, travel = (
            (right * 0.1463 - left * 0.14586) / 140,
            (right * 0.1463 + left * 0.14586) / 2,
        )
        x, y = x + travel * math.cos(heading + turn / 2), y + travel * math.sin(heading + turn / 2)
        heading += turn
    assert math.dist((x, y), (odometry.x_mm(pose), odometry.y_mm(pose))) < 150
    assert math.remainder(
        odometry.heading(pose) / 65536 * math.tau - heading, math.tau
    ) == pytest.approx(0, abs=0.02)


def test_one_lost_echo_does_not_open_a_wall_but_ir_is_not_filtered():
    senses = started()[parts.SENSES]
    assert [sensing.record(senses, 2, mm) for mm in (300, sensing.NOTHING, sensing.NOTHING)] == [
        275,
        275,
        1000,
    ]
    assert [sensing.record(senses, 0, mm) for mm in (300, sensing.NOTHING)] == [250, 1000]


def test_it_waits_for_every_sensor_before_it_moves():
    assert slots(started(), 5) == [actions.STOP] * 3 + [actions.AHEAD] * 2


@pytest.mark.parametrize("phase", range(4))
def test_the_reflex_acts_in_the_slot_of_the_reading_even_in_a_turn(phase):
    brain = started(Policy((Rule(0, 0, actions.LEFT60),)))
    assert slots(brain, 8 + phase)[-1] == actions.LEFT60
    assert slots(brain, 1, **{f"s{2 + phase}": 150})[0] in (actions.SPIN_LEFT, actions.SPIN_RIGHT)
    assert controller.left_mm_s(brain) == -controller.right_mm_s(brain)


def test_the_reflex_turns_away_and_keeps_its_direction():
    brain = started()
    assert slots(brain, 8, s2=150)[-1] == actions.SPIN_RIGHT
    assert set(slots(brain, 16, s5=100, s6=100, s7=100)) == {actions.SPIN_RIGHT}
    assert slots(brain, 300)[-1] == actions.AHEAD
    assert slots(brain, 8, s5=150)[-1] == actions.SPIN_LEFT


def test_boxed_in_it_stops_spinning():
    brain = started()
    taken = [slots(brain, 40, s2=100, s0=300 + 200 * (turn % 2))[-1] for turn in range(10)]
    assert (taken[0], taken[-1]) == (actions.SPIN_RIGHT, actions.STOP)
    assert not brain[parts.STATUS][parts.ENDED]  # it waits for a way out


@pytest.mark.parametrize("sensor", range(8))
def test_any_dead_sensor_stops_it_within_a_sweep(sensor):
    brain = started()
    slots(brain, 10)
    assert set(slots(brain, 12, **{f"s{sensor}": sensing.DEAD})[3:]) == {actions.STOP}
    assert controller.left_mm_s(brain) == controller.right_mm_s(brain) == 0


def test_a_thing_that_fades_out_of_reach_leaves_nothing_in_sight():
    """Else a rover that then crosses an open floor would be taken to be stuck."""
    senses, watch = make_brain(Policy(), load_rover())[parts.SENSES], stuck.create()
    sensing.forget(senses)
    stuck.reset(watch)
    reach_mm = sensing.reach_mm(senses, 0)
    verdicts = set()
    for short_mm in [70] * 5 + [0, 30] + [0] * 200:
        sensing.impose(senses, 0, reach_mm - short_mm)
        verdicts.add(stuck.judge(watch, senses, 4, 0, 1))
    assert verdicts == {0}


def test_what_comes_in_sight_after_a_long_blank_gets_a_whole_glance():
    senses, watch = make_brain(Policy(), load_rover())[parts.SENSES], stuck.create()
    sensing.forget(senses)
    stuck.reset(watch)
    reach_mm = sensing.reach_mm(senses, 0)
    verdicts = []
    for short_mm in [0] * 200 + [70, 0, 0] + [70] * 2 + [55] + [70] * 8:
        sensing.impose(senses, 0, reach_mm - short_mm)
        sensing.impose(senses, 1, reach_mm - 65 * (len(verdicts) > 199))
        verdicts.append(stuck.judge(watch, senses, 4, 0, 0))
    assert set(verdicts) <= {0, stuck.GLANCE}


def test_the_reflex_recalls_a_thing_that_has_left_its_beams_and_in_time_forgets_it():
    """A turn to the left sweeps the thing past `front_left`, and into the rover's way."""

    def drive(reading_mm, pause):
        brain = started()
        slots(brain, 8)
        slots(brain, 4, s1=reading_mm)
        for _ in range(pause):
            rehearsal.feed(brain, (sensing.NOTHING,) * 8 + (0, 0), (gyro.NO_RATE, 0))
            brain[parts.STATUS][parts.STALLED] = 0
        odometry.shift(brain[parts.POSE], 0, 0, 35 * plane.DEGREE)
        return set(slots(brain, 44))

    assert drive(sensing.NOTHING, 0) == drive(400, 300) == {actions.AHEAD}
    assert drive(400, 0) & {actions.SPIN_LEFT, actions.SPIN_RIGHT}


def test_rules_may_not_turn_straight_back_toward_what_the_reflex_spun_from():
    for action, allowed in ((actions.RIGHT30, True), (actions.LEFT30, False)):
        brain = started(Policy((Rule(0, 0, action),)))
        assert slots(brain, 8, s2=150)[-1] == actions.SPIN_RIGHT
        assert (action in slots(brain, 20)) == allowed
        assert slots(brain, 40)[-1] == action


@pytest.mark.parametrize(("onward_m", "looks"), [(5, False), (15, True)])
@pytest.mark.parametrize(("turn_deg", "back"), [(110, False), (175, True)])
def test_a_second_look_follows_turning_back_after_a_long_way(onward_m, looks, turn_deg, back):
    pose, towed, turns = started()[parts.POSE], tow.create(), []
    tow.reset(towed, pose)
    for step in range(onward_m * 33 + 66):
        way = math.radians(turn_deg) * (step >= onward_m * 33)
        odometry.shift(pose, round(30 * math.cos(way)), round(30 * math.sin(way)), 0)
        length_mm = plane.hypotenuse(tow.east_mm(towed, pose), tow.north_mm(towed, pose))
        turns.append(tow.turn(towed, pose, length_mm, -1))
    assert sum(turns) == -3 * (looks and back)
