import numpy as np
import pytest

from trundle.grounds import load_grounds
from trundle.policy import Policy, Rule, load_policy
from trundle.policy.votes import states_of, votes
from trundle.sim.evaluate import evaluate
from trundle.sim.score import pass_rate, reflex_share
from trundle.training.population import Population
from trundle.training.prune import prune
from trundle.training.trainer import train
from trundle_core import actions


def test_a_short_training_beats_the_reflex_alone_on_unseen_grounds():
    policy = train(generations=10, seed=3).policy
    unseen = load_grounds(["track:1-20", "room:1-20"])
    ours, alone = evaluate(policy, unseen), evaluate(Policy(), unseen)
    assert len(policy.rules) <= 40
    assert pass_rate(ours).share > pass_rate(alone).share + 0.2
    assert reflex_share(ours) < reflex_share(alone) / 2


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
    assert Population.copies_of(policy, 3, 60).policy(2, Policy()) == policy


def test_mirrored_rules_answer_a_mirrored_world_with_the_mirrored_action():
    random = np.random.default_rng(0)
    first = Population.at_random(4, 40, Policy(), True, random)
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
