"""Nothing that crashes goes on a board, and no learning stores what drives worse."""

from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.tools import CASES, named_files
from trundle.connect import connect
from trundle.grounds import load_ground, load_grounds
from trundle.policy import Learning, Policy, load_policy, save_policy
from trundle.routes.learner import learn_route, plan_task
from trundle.rover import load_rover
from trundle.sim.evaluate import evaluate
from trundle.sim.exam import Exam
from trundle.sim.score import pass_rate
from trundle_core.settings import BLAME

SLANT_BLIND = CASES / "slant-blind-rover.toml"  # eight sonars that miss slanting walls
VIRTUAL = ("--port", "virtual")
DEFAULT, SIX = load_policy("default"), load_policy(CASES / "six-rules.toml")


def stored():
    with connect("virtual") as board:
        return board.pull(), board.rover()


@pytest.mark.parametrize(
    ("rover", "words"),
    [
        (SLANT_BLIND, "trundle train --rover"),
        (CASES / "clockwise-rover.toml", "left looks right"),
        (CASES / "short-reflex-rover.toml", "0.04 m to stop"),
        (CASES / "fast-rover.toml", "1.12 m to stop"),
    ],
    ids=["eight", "clockwise", "short", "fast"],
)
def test_a_pair_that_crashes_is_not_deployed(trundle, rover, words):
    trundle("push", "default", *VIRTUAL)
    assert trundle("deploy", "default", "--rover", rover, *VIRTUAL).refused(words)
    assert stored() == (DEFAULT, load_rover())


def test_every_way_of_pairing_them_is_checked_unless_overridden(trundle):
    trundle("push", "default", *VIRTUAL)
    assert trundle("deploy", "--rover", SLANT_BLIND, *VIRTUAL).refused("--unsafe")
    assert trundle("deploy", "--rover", SLANT_BLIND, "--unsafe", *VIRTUAL).status == 0
    for line in ("push reflex", "route a2 --policy reflex", "evolve --from reflex"):
        assert trundle(*line.split(), *VIRTUAL).refused("touches something"), line
    assert trundle("push", "reflex", "--unsafe", *VIRTUAL).status == 0
    assert stored() == (Policy(), load_rover(SLANT_BLIND))


def test_the_papers_credit_rule_runs_only_when_asked_for(tmp_path):
    assert load_policy(CASES / "no-credit-key.toml").learning == DEFAULT.learning
    assert Policy().learning.credit == BLAME
    asking = (
        (CASES / "no-credit-key.toml")
        .read_text()
        .replace("rules = [", 'credit = "paper"\nrules = [')
    )
    (tmp_path / "p.toml").write_text(asking)
    assert load_policy(tmp_path / "p.toml").learning == Learning()


def test_a_drive_that_spoils_the_rules_is_not_stored_and_not_lost(trundle):
    save_policy(eager := replace(DEFAULT, learning=Learning()), Path("p.toml"))
    trundle("push", "p.toml", *VIRTUAL)
    outcome = trundle("drive", "--learn", "--seconds=100", *VIRTUAL, "--json")
    assert (outcome.json["stored"], "drives worse" in outcome.err) == (False, True)
    assert stored()[0] == eager != load_policy(named_files(outcome.err)[0])


def test_a_drive_that_does_no_harm_is_stored(trundle):
    """With one rule, blame changes a strength and no decision."""
    save_policy(lone := replace(SIX, rules=SIX.rules[2:3]), Path("p.toml"))
    trundle("push", "p.toml", "--unsafe", *VIRTUAL)
    outcome = trundle("drive", "--learn", "--seconds=100", "--unsafe", *VIRTUAL, "--json")
    assert outcome.json["stored"]
    assert stored()[0] != lone == load_policy(named_files(outcome.err)[0])


def test_the_exam_tells_better_from_worse():
    exam = Exam(load_rover(), load_grounds(["room:1-20"]), seconds=120)
    assert exam.compare(Policy(), DEFAULT)[:2] == (False, True)
    assert exam.compare(DEFAULT, Policy())[:2] == (True, False)
    assert exam.compare(DEFAULT, replace(DEFAULT, rules=DEFAULT.rules[::-1]))[:2] == (False, False)


def test_training_on_is_never_worse_than_its_start(trundle):
    outcome = trundle("train", "--from=default", "--generations=2", "--out=p.toml")
    assert "Nothing better" in outcome.out
    assert load_policy("p.toml") == DEFAULT
    assert trundle("train", "--from=reflex", "--generations=4", "--out=p.toml", "--json").json[
        "improved"
    ]


def test_a_route_that_arrives_less_often_than_no_route_is_not_kept(trundle):
    flat = load_ground(CASES / "flat.toml")
    task = plan_task(flat, load_rover())

    def arrivals(policy):
        return pass_rate(
            evaluate(policy, [flat], runs=100, start=task.start, goal=task.goal, seconds=300)
        ).share

    learned = ((seed, learn_route(DEFAULT, flat, task, seed=seed)[0]) for seed in range(18, 60))
    seed, spoiled = next(pair for pair in learned if arrivals(pair[1]) <= 0.03)
    outcome = trundle("route", CASES / "flat.toml", f"--seed={seed}", "--out=p.toml")
    assert arrivals(spoiled) + 0.1 < arrivals(DEFAULT) < arrivals(load_policy("p.toml")) + 0.1
    assert load_policy(named_files(outcome.err)[0]) == spoiled


@pytest.mark.parametrize("port", [(), VIRTUAL], ids=["simulator", "board"])
def test_a_route_is_followed_only_on_its_own_ground(trundle, port):
    way = ("--start=0.6,2,0", "--goal=3.7,2", "--runs=2", "--json", *port)
    trundle("route", "trap", "--goal=3.7,2", "--episodes=5", "--out=p.toml")
    elsewhere, plain = (trundle("evaluate", name, "a1", *way) for name in ("p.toml", "default"))
    assert elsewhere.json["runs"] == plain.json["runs"]
    assert "another ground" in elsewhere.err
    own, plain = (trundle("evaluate", name, "trap", *way) for name in ("p.toml", "default"))
    assert (own.err, own.json["runs"] != plain.json["runs"]) == ("", True)


def test_a_route_keeps_its_ground_on_a_board_and_one_without_is_followed_aloud(trundle):
    trundle("route", "trap", "--episodes=3", "--out=p.toml")
    trundle("push", "p.toml", *VIRTUAL)
    trundle("pull", "--out=q.toml", *VIRTUAL)
    assert load_policy("q.toml").route.ground == load_ground("trap").fingerprint
    lines = Path("p.toml").read_text().splitlines()
    Path("p.toml").write_text("\n".join(line for line in lines if not line.startswith("ground")))
    outcome = trundle("evaluate", "p.toml", "a1", "--start=0.6,2,0", "--goal=3.7,2")
    assert "names no ground" in outcome.err
