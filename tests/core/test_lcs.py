"""The fixed-point LCS against the paper's, in floats."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.workloads import random_rules
from tests.core import paper_lcs as paper
from trundle.policy import Learning, Policy, Rule
from trundle.policy.brain import make_brain, policy_of
from trundle.policy.model import DEFAULT_LEVELS
from trundle.rover import load_rover
from trundle_core import controller, lcs, lcs_credit, lcs_learning, parts, rng, sensing
from trundle_core.settings import FIXED, GLOBAL, GREEDY, MAX_RULES, PER_RULE

ROVER = load_rover()


def classifiers(rules):
    def condition(rule):
        bits = zip(f"{rule.care:016b}", f"{rule.value:016b}", strict=True)
        return "".join(value if care == "1" else "#" for care, value in bits)

    return [
        paper.Classifier(condition(r), r.action, r.strength / 100, r.baseline / 1024) for r in rules
    ]


def started(rules, seed=1, **settings):
    brain = make_brain(Policy(tuple(rules), learning=Learning(**settings)), ROVER)
    controller.start(brain, seed, parts.LEARN_LCS)
    return brain, brain[parts.RULES], brain[parts.RANDOM]


@given(st.lists(st.integers(0, 1000), min_size=8, max_size=8))
def test_state_is_exact_and_reinforcement_is_within_one_part_in_1024(ranges_mm):
    senses = started([])[0][parts.SENSES]
    for sensor, range_mm in enumerate(ranges_mm):
        sensing.impose(senses, sensor, range_mm)
    assert f"{senses[sensing.STATE]:016b}" == paper.detector_string(ranges_mm, DEFAULT_LEVELS)
    expected = paper.reinforcement(ranges_mm, DEFAULT_LEVELS)
    assert sensing.reinforcement(senses) / 1024 == pytest.approx(expected, abs=1 / 1024)


@pytest.mark.parametrize("count", [1, 15, 16, 17, 100, MAX_RULES])
def test_matching_and_greedy_choice_are_exact(count):
    chance = random.Random(count)
    rules = random_rules(count, chance)
    _, engine, _ = started(rules)
    population = classifiers(rules)
    for state in chance.sample(range(65536), 100):
        matched = paper.match_set(population, f"{state:016b}")
        sums = paper.supports(matched)
        assert lcs.choose(engine, state) == max(sums, key=sums.get, default=0)
        assert engine[lcs.MATCHED] == len(matched)


@pytest.mark.parametrize("temperature", [0.02, 0.1, 0.5, 5])
def test_boltzmann_odds_are_within_half_a_percentage_point(temperature):
    rules = random_rules(6, random.Random(3), tested=0)
    _, engine, _ = started(rules, temperature=round(temperature * 1024))
    best = lcs.choose(engine, 0)
    chances = range(0, 2**30, 2**30 // 20_011)
    drawn = Counter(lcs_learning.sample(engine, best, chance) for chance in chances)
    expected = paper.boltzmann(classifiers(rules), round(temperature * 1024) / 1024)
    assert set(drawn) <= set(expected)
    for action, odds in expected.items():
        assert drawn[action] / len(chances) == pytest.approx(odds, abs=0.005)


@pytest.mark.parametrize("kind", [PER_RULE, GLOBAL, FIXED])
@pytest.mark.parametrize("seed", range(4))
def test_each_credit_step_is_within_two_hundredths_of_a_strength(kind, seed):
    """And baselines within 1/1024. The floats restart from the integers at each step."""
    chance = random.Random(seed)
    rules = [*random_rules(40, chance), Rule(0, 0, 0, 100_000)]
    brain, engine, generator = started(rules, seed, baseline_kind=kind)
    rates = [rate / 1024 for rate in Learning()[:5]]
    previous = []
    for _ in range(15):
        state, r = chance.getrandbits(16), chance.randint(0, 1024)
        action = lcs_learning.explore(engine, generator, state, 0, 0xFFFF)
        before = policy_of(brain)
        population = classifiers(before.rules)
        shared = None if kind == PER_RULE else before.learning.shared_baseline / 1024
        matched = paper.match_set(population, f"{state:016b}")
        earlier = [population[number] for number in previous]
        acting = paper.assign_credit(matched, action, earlier, r / 1024, *rates, shared)
        previous = [population.index(each) for each in acting]

        lcs_credit.reinforce(engine, r)
        after = policy_of(brain)
        for ours, theirs in zip(classifiers(after.rules), population, strict=True):
            assert ours.strength == pytest.approx(theirs.strength, abs=0.025)
            assert ours.baseline == pytest.approx(theirs.baseline, abs=1 / 1024)
        if shared is not None:
            expected = rates[3] * shared + (1 - rates[3]) * r / 1024 if kind == GLOBAL else shared
            assert after.learning.shared_baseline / 1024 == pytest.approx(expected, abs=1 / 1024)


def test_covering_adds_a_matching_rule_of_mean_strength():
    unmatched = [Rule(0xFFFF, 1, 2, 1000), Rule(0xFFFF, 2, 2, 3000)]
    actions, wild = {0: Counter(), 1024: Counter()}, []
    for seed in range(200):
        r = seed % 2 * 1024
        brain, engine, generator = started(unmatched, seed)
        action = lcs_learning.explore(engine, generator, 0xABCD, r, 0xFFFF)
        new = policy_of(brain).rules[2]
        assert (new.value, new.action, new.strength, new.baseline) == (
            0xABCD & new.care,
            action,
            2000,
            0,
        )
        actions[r][action] += 1
        wild.append(1 - new.care.bit_count() / 16)
    assert (set(actions[1024]), set(actions[0])) == ({0}, {1, 2, 3, 4})
    assert 0.2 < np.mean(wild) < 1 / 3


def test_a_full_population_gives_up_rules_in_inverse_proportion_to_strength():
    rules = [Rule(0xFFFF, value, 0, strength) for value, strength in enumerate([1000, 2000, 4000])]
    replaced = Counter()
    for seed in range(700):
        _, engine, generator = started(rules, seed, population=3)
        replaced[lcs_learning.make_room(engine, rng.draw(generator))] += 1
    assert [replaced[n] for n in range(3)] == pytest.approx([400, 200, 100], abs=40)


def test_failure_gives_the_action_set_other_actions_and_less_strength():
    rules = [Rule(0, 0, 1, 9000, 900), Rule(0, 0, 1, 9000, 900), Rule(0, 0, 3, 10)]
    brain, engine, generator = started(rules, selection=GREEDY)
    assert lcs_learning.explore(engine, generator, 0, 0, 0xFFFF) == 1
    lcs_learning.fail(engine, generator)
    *acted, other = policy_of(brain).rules
    assert all(rule.action != 1 and rule.strength < 7200 for rule in acted)
    assert other == rules[2]


@pytest.mark.parametrize("r", [0, 1024])
def test_strengths_stay_in_range_however_long_they_rise_or_fall(r):
    rules = [Rule(0, 0, 0, 500_000), Rule(0, 0, 0, 500_000)]
    brain, engine, generator = started(rules, baseline_kind=FIXED, eta=512)
    for _ in range(500):
        lcs_learning.explore(engine, generator, 0, r, 0xFFFF)
        first, second = policy_of(brain).rules
        assert 1 <= first.strength == second.strength <= lcs.MAX_STRENGTH


def test_rescaling_keeps_ratios():
    brain, engine, _ = started([Rule(0, 0, 0, 3000), Rule(0, 0, 1, 100)])
    lcs_credit.rescale(engine)
    assert [rule.strength for rule in policy_of(brain).rules] == [48_000, 1600]
