import signal
from dataclasses import replace

import numpy as np
import pytest

from tests.support.tools import CASES
from trundle.grounds import load_grounds
from trundle.policy import Policy, Rule, load_policy
from trundle.policy.votes import states_of, votes
from trundle.rover import load_rover
from trundle.sim.evaluate import evaluate, worker_pool
from trundle.sim.exam import Exam, Verdict
from trundle.sim.score import pass_rate, reflex_share
from trundle.training.curriculum import Curriculum
from trundle.training.population import Population
from trundle.training.prune import prune, thin
from trundle.training.starters import STARTERS, genome_of, ideas
from trundle.training.trainer import train
from trundle_core import actions


@pytest.mark.slow
def test_a_short_training_beats_the_reflex_alone_on_unseen_grounds():
    policy = train(generations=10, seed=3).policy
    unseen = load_grounds(["track:1-20", "room:1-20"])
    ours, alone = evaluate(policy, unseen), evaluate(Policy(), unseen)
    assert len(policy.rules) <= 20
    assert pass_rate(ours).share > pass_rate(alone).share + 0.2
    assert reflex_share(ours) < reflex_share(alone) / 2


@pytest.mark.slow
def test_poor_rules_end_better_than_they_began_and_the_curve_shows_it():
    six = load_policy(CASES / "six-rules.toml")
    poor = replace(six, rules=six.rules[:2])
    training = train(start_from=poor, generations=12, seed=0)
    rates = [each.pass_rate for each in training.history]
    assert (rates == sorted(rates), rates[-1] > rates[0]) == (True, True)
    unseen = load_grounds(["track:1-30", "room:1-30", "home:1-15"])
    before, after = (pass_rate(evaluate(each, unseen, runs=4)) for each in (poor, training.policy))
    assert after.passed > before.passed


def test_rules_that_no_small_change_helps_give_way_to_the_starters():
    six = load_policy(CASES / "six-rules.toml")
    training = train(start_from=six, generations=4, seed=0)
    assert (training.afresh, training.verdict.better, training.policy.curious) == (True,) * 3


def test_the_consensus_has_what_most_have_and_no_ones_mutation():
    first = Population.of(load_policy("default"), 24, load_rover())
    mutants = first.offspring(200, 1, np.random.default_rng(0))
    assert (mutants.tests != first.tests).any()
    agreed = mutants.consensus()
    assert (agreed.tests == first.tests).all() and (agreed.actions == first.actions).all()
    assert agreed.strengths == pytest.approx(first.strengths, rel=0.1)


def test_founders_keep_their_parents_rules_and_share_out_the_ideas_that_are_new():
    rover, default = load_rover(), load_policy("default")
    parent = replace(default, rules=tuple(r for r in default.rules if r.action != actions.AHEAD))
    founders = genome_of(parent, rover, 20).founders(ideas(rover), 40, np.random.default_rng(0))
    sets = [[rule[:3] for rule in founders.policy(n, parent).rules] for n in range(40)]
    assert all({rule[:3] for rule in parent.rules} <= set(each) for each in sets)
    assert all(len(set(each)) == len(each) for each in sets)
    assert 5 < sum(any(action == actions.AHEAD for *_, action in each) for each in sets) < 30


def test_thinning_drops_a_useless_rule_and_keeps_a_needed_one():
    six = load_policy(CASES / "six-rules.toml")
    useless = Rule(0xFFFF, 0, actions.AHEAD)
    with worker_pool(1) as pool:
        curriculum = Curriculum(
            load_grounds(["room:1-6"]), load_rover(), np.random.default_rng(0), pool
        )
        padded = Population.of(replace(six, rules=(*six.rules, useless)), 8, load_rover())
        kept = thin(padded, curriculum, 60).policy(0, six).rules
    assert useless not in kept
    assert len(kept) >= 2


def test_the_same_seed_gives_the_same_policy_on_any_cores():
    grounds = load_grounds(["lounge", "loop"])
    one, two = (train(grounds, generations=2, rules=8, seed=1, jobs=jobs) for jobs in (1, 3))
    assert one == two


def test_ctrl_c_keeps_the_best_so_far():
    def interrupt(generation):
        if generation.number == 2:
            raise KeyboardInterrupt

    training = train(load_grounds(["lounge"]), on_generation=interrupt)
    assert (training.interrupted, len(training.history)) == (True, 2)
    assert training.policy.rules


def test_any_policy_can_seed_a_population():
    policy = Policy((Rule(0x4001, 0x4000, 3, 1234), *load_policy("default").rules))
    assert Population.of(policy, 60, load_rover()).policy(0, Policy()) == policy


def test_mirrored_rules_answer_a_mirrored_world_with_the_mirrored_action():
    random = np.random.default_rng(0)
    first = Population.of(load_policy(STARTERS), 40, load_rover(), mirrored=True)
    policy = first.offspring(4, 5, random).policy(0, Policy())
    ranges = random.integers(1000, size=(300, 8))
    tally, mirrored = (votes(policy.rules, states_of(policy, r)) for r in (ranges, ranges[:, ::-1]))
    assert tally == pytest.approx(mirrored[:, [0, 3, 4, 1, 2]])


def test_pruning_changes_no_decision_that_was_seen():
    default, grounds = load_policy("default"), load_grounds(["room:1-4"])
    never, twin = Rule(0xFFFF, 0, actions.AHEAD), default.rules[0]._replace(strength=1)
    bloated = Policy((*default.rules, never, twin), default.levels_mm)
    before = evaluate(bloated, grounds, keep_traces=True)
    pruned = prune(bloated, [run.trace for run in before])
    assert len(pruned.rules) <= len(default.rules)
    assert evaluate(pruned, grounds) == before


def test_ctrl_c_in_the_exam_waits_for_its_verdict_and_starts_no_second_training(monkeypatch):
    def compare(*_):
        signal.raise_signal(signal.SIGINT)
        return Verdict(worse=False, better=False, scores="alike")

    monkeypatch.setattr(Exam, "compare", compare)
    six, numbers = load_policy(CASES / "six-rules.toml"), []
    poor, grounds = replace(six, rules=six.rules[:1]), load_grounds(["lounge", "lounge"])
    training = train(grounds, start_from=poor, generations=1, on_generation=numbers.append)
    assert (training.interrupted, training.policy, len(numbers)) == (True, poor, 1)
    assert training.verdict.scores == "alike"
