from collections import Counter

import numpy as np
import pytest

from trundle.errors import InputError
from trundle.policy import Learning, Policy, Rule
from trundle.policy.brain import from_image, to_image
from trundle.published import Breeding, breed, random_policy
from trundle_core.settings import MAX_RULES


@pytest.fixture
def random():
    return np.random.default_rng(0)


def moves(policy):
    return Counter(rule.action for rule in policy.rules)


def test_a_random_population_is_as_the_paper_describes(random):
    policy = random_policy(150, random)
    assert set(moves(policy).values()) == {30}
    assert {rule.strength for rule in policy.rules} == {10000}
    assert policy.learning == Learning(temperature=5 * 1024, population=150)
    assert np.mean([r.care.bit_count() for r in policy.rules]) == pytest.approx(32 / 3, rel=0.05)
    assert np.mean([r.value.bit_count() for r in policy.rules]) == pytest.approx(16 / 3, rel=0.08)


@pytest.mark.parametrize("size", [0, MAX_RULES + 1])
def test_a_population_beyond_the_limits_is_refused(size, random):
    with pytest.raises(InputError, match="1 to 160"):
        random_policy(size, random)


def test_niches_keep_the_share_of_each_action_and_the_panmictic_ga_does_not(random):
    first = niched = mixed = random_policy(100, random)
    for _ in range(30):
        niched = breed(niched, random)
        mixed = breed(mixed, random, Breeding(niches=False))
    assert niched.rules != first.rules
    assert moves(niched) == moves(first) != moves(mixed)


def test_the_temperature_falls_four_percent_a_run_to_a_half(random):
    policy, temperatures = random_policy(10, random), []
    for _ in range(60):
        policy = breed(policy, random)
        temperatures.append(policy.learning.temperature / 1024)
    assert temperatures[:2] == pytest.approx([4.8, 4.608], abs=0.002)
    assert temperatures[-3:] == [0.5] * 3


def test_the_strong_breed_and_the_weak_are_replaced(random):
    strong = (Rule(0xFFFF, 0xFFFF, 0, 900_000), Rule(0xFFFF, 0, 0, 700_000))
    policy = Policy((*strong, Rule(0, 0, 0, 1)))
    children = set()
    for _ in range(200):
        *parents, child = breed(
            policy, random, Breeding(offspring=1, crossover=1.0, mutation=0.0)
        ).rules
        assert tuple(parents) == strong
        children.add(child)
    crossed = {child for child in children if child.value not in (0, 0xFFFF)}
    assert {child.strength for child in crossed} == {800_000}
    assert {f"{child.value:016b}".strip("0").strip("1").strip("0") for child in crossed} == {""}
    assert len(crossed) > 20


def test_mutation_gives_a_position_one_of_its_other_symbols(random):
    policy = Policy((Rule(0xFF00, 0xF000, 2),))
    (child,) = breed(policy, random, Breeding(offspring=1, mutation=1.0)).rules
    assert (child.care ^ 0xFF00) | (child.value ^ 0xF000) == 0xFFFF


@pytest.mark.parametrize("size", [0, 1, 40])
def test_a_bred_policy_repeats_with_its_seed_and_fits_a_board(size, random):
    policy = random_policy(size, random) if size else Policy()
    one, other = (breed(policy, np.random.default_rng(1), Breeding(mutation=0.3)) for _ in "ab")
    assert one == other == from_image(to_image(one))
