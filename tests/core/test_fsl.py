"""The fixed-point rule base against floats."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core import paper_fsl
from trundle_core import fsl, plane, rng
from trundle_core.actions import RULE_ACTIONS
from trundle_core.settings import SOFTMAX, RouteLearning

SPACING_MM = 400
RANGES = st.lists(st.integers(0, 1000), min_size=5, max_size=5)
COORDINATES = st.integers(-(10**6), 10**6)


def rule_base(**settings):
    rules = fsl.create()
    rules[: fsl.SETTINGS] = RouteLearning(**settings)
    rules[fsl.SPACING_MM] = SPACING_MM
    return rules


def enter(rules, inputs):
    """Five ranges or two offsets, given to both versions. Returns the floats' truths."""
    fsl.begin_state(rules)
    for value in map(int, inputs):
        if len(inputs) == 5:
            fsl.conjoin(rules, fsl.grade_range(value), fsl.RANGE_SETS)
        else:
            fsl.conjoin(rules, fsl.grade_place(rules, value), fsl.PLACE_SETS)
    if len(inputs) == 5:
        return paper_fsl.truths([paper_fsl.range_memberships(value) for value in inputs])
    return paper_fsl.truths([paper_fsl.place_memberships(value, SPACING_MM) for value in inputs])


def truths_of(rules, count):
    dense, active = np.zeros(count), rules[fsl.ACTIVE]
    dense[rules[fsl.ACTIVE_RULES :][:active]] = rules[fsl.TRUTHS :][:active] / fsl.TRUE
    return dense


def q_values(rules):
    return rules[fsl.RULES :].reshape(-1, fsl.FIELDS)[:, :RULE_ACTIONS]


@given(RANGES | st.lists(st.integers(-320_000, 320_000), min_size=2, max_size=2))
def test_truths_are_products_of_trapezoids_and_sum_to_one(inputs):
    rules = rule_base()
    expected = enter(rules, inputs)
    assert truths_of(rules, len(expected)).sum() == 1
    assert truths_of(rules, len(expected)) == pytest.approx(expected, abs=0.025)


@given(RANGES)
def test_the_crisp_baseline_keeps_only_the_truest_rule(ranges_mm):
    rules = rule_base(fuzzy=0)
    expected = enter(rules, ranges_mm)
    assert rules[fsl.ACTIVE] == 1
    assert expected[rules[fsl.ACTIVE_RULES]] == pytest.approx(expected.max(), abs=0.005)


@pytest.mark.parametrize("inputs", [5, 2], ids=["ranges", "place"])
@pytest.mark.parametrize("seed", range(3))
def test_it_learns_as_the_float_version_does(inputs, seed):
    random = np.random.default_rng(seed)
    rules = rule_base(alpha=256, gamma=960, trace_decay=768)
    state = random.integers(100, 800, inputs)
    phi, action = enter(rules, state), 0
    floats = paper_fsl.Learner(len(phi), 0.25, 0.9375, 0.75)
    for _ in range(400):
        fsl.mark(rules, action)
        last_mm = fsl.value(rules, action)
        state = np.clip(state + random.integers(-150, 151, inputs), 0, 1000)
        next_phi = enter(rules, state)
        next_action = action if random.random() < 0.7 else int(random.integers(5))
        reward_mm = int(random.integers(-900, 100))
        fsl.learn(rules, reward_mm, fsl.value(rules, next_action), last_mm)
        floats.learn(phi, action, reward_mm, next_phi, next_action)
        phi, action = next_phi, next_action
    learned = q_values(rules)[: len(phi)]
    assert abs(floats.q).max() > 500
    assert abs(learned - floats.q).max() < 0.03 * abs(floats.q).max()


def test_faded_traces_cost_nothing():
    rules = rule_base(trace_decay=512)
    for place in range(20):
        enter(rules, [place * SPACING_MM, 0])
        fsl.mark(rules, 0)
        fsl.learn(rules, -100, 0, 0)
    assert rules[fsl.LIVE] == 7  # halved seven times, a trace is 1/128


@pytest.mark.parametrize(("reward_mm", "limit"), [(-(10**6), -32768), (10**6, 32767)])
def test_q_values_saturate_and_traces_that_never_fade_stay_in_their_list(reward_mm, limit):
    rules = rule_base(alpha=1024, trace_decay=1024)
    for number in range(fsl.MAX_RULES):
        enter(rules, np.multiply(divmod(number, fsl.PLACE_SETS), SPACING_MM))
        fsl.mark(rules, 2)
        fsl.learn(rules, reward_mm, 0, 0)
    assert set(q_values(rules)[:, 2]) == {limit, 0}
    assert set(np.delete(q_values(rules), 2, axis=1).ravel()) == {0}


def shares(rules, q_mm):
    enter(rules, [0, 0])
    q_values(rules)[0] = q_mm
    for action in range(RULE_ACTIONS):
        fsl.value(rules, action)
    best, random = fsl.greedy(rules, 0, 0), rng.create()
    drawn = [fsl.explore(rules, best, rng.draw(random)) for _ in range(20_000)]
    return np.bincount(drawn, minlength=5) / len(drawn)


@pytest.mark.parametrize(("episodes", "epsilon"), [(0, 0.5), (4, 0.25)])
def test_epsilon_greedy(episodes, epsilon):
    rules = rule_base(epsilon=512)
    rules[fsl.EPISODES] = episodes
    expected = epsilon / 5 + (1 - epsilon) * (np.arange(5) == 3)
    assert shares(rules, [0, -5, 0, 9, 2]) == pytest.approx(expected, abs=0.012)


def test_softmax():
    q_mm = np.array([0, -100, 150, -30_000, 40])
    odds = np.exp(q_mm / 100)
    rules = rule_base(selection=SOFTMAX, temperature_mm=100)
    assert shares(rules, q_mm) == pytest.approx(odds / odds.sum(), abs=0.012)


@pytest.mark.parametrize(("trust_mm", "chosen"), [(99, 4), (100, 1)])
def test_the_priors_action_has_a_head_start(trust_mm, chosen):
    rules = rule_base()
    rules[fsl.VALUES :][:5] = [500, 500, 500, 500, 600]
    assert fsl.greedy(rules, 1, trust_mm) == chosen


@given(COORDINATES, COORDINATES)
def test_distances_and_bearings(dx, dy):
    assert abs(plane.hypotenuse(dx, dy) - math.hypot(dx, dy)) <= 0.003 * math.hypot(dx, dy) + 1
    degrees = plane.bearing(dx, dy) * 180 / plane.HALF_TURN
    assert abs(math.remainder(degrees - math.degrees(math.atan2(dy, dx)), 360)) <= 0.3
