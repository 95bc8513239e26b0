import json
from dataclasses import replace

import numpy as np
import pytest

from trundle.cli.app import run
from trundle.explain.fuzzy import best_route_trace, fuzzy_differences, fuzzy_usage
from trundle.explain.rules import decide, differences, rule_words, sample_drives, usage
from trundle.grounds import load_ground
from trundle.policy import Policy, Rule, load_policy, save_policy
from trundle.policy.conditions import condition_bits, levels_of, sentence_of
from trundle.policy.model import FuzzyRule, Route, RouteLearning
from trundle.rover import load_rover
from trundle.runs.trace import ROW, trace_csv
from trundle_core import actions
from trundle_core.settings import RANGES

ROVER = load_rover()
CRUISE = Rule(0, 0, actions.AHEAD, 100)
(BITS,) = condition_bits({"front_left": levels_of("very close"), "right": levels_of("far")})
DODGE = Rule(*BITS, actions.RIGHT60, 900)
POLICY = Policy((CRUISE, DODGE))
CLEAR, CORNERED = [1000] * 8, [1000, 200, 1000, 1000, 1000, 1000, 1000, 600]
ROUTED = Policy(
    route=Route(
        goal_mm=(3000, 1000),
        spacing_mm=500,
        rules=(FuzzyRule(0, (-9, 0, 0, 0, 0)), FuzzyRule(19 * 20, (-5, -9, -9, 40, -9))),
        best_cm=((-50, 0), (0, 0)),
        best_mm=500,
    )
)


@pytest.fixture
def explain(tmp_path, capsys):
    def call(policy, *arguments):
        save_policy(policy, tmp_path / "mine.toml")
        status = run(["explain", str(tmp_path / "mine.toml"), *map(str, arguments)])
        out, err = capsys.readouterr()
        return (status, err) if status else json.loads(out) if "--json" in arguments else out

    return call


def test_a_rule_reads_as_a_sentence():
    assert rule_words(sentence_of(DODGE)) == "front-left very close, right far: turn 60° right"
    assert rule_words(sentence_of(CRUISE)) == "always: go ahead"


def test_the_strongest_voter_for_the_winning_action_decides():
    allies = Policy((CRUISE, DODGE, DODGE._replace(action=actions.AHEAD, strength=850)))
    ranges_mm = np.array([CLEAR] * 3 + [CORNERED])
    assert usage(POLICY, ranges_mm) == [(1, 0.75), (0.25, 0.25)]
    assert usage(allies, ranges_mm) == [(1, 0.75), (0.25, 0), (0.25, 0.25)]


def test_the_explained_decision_is_the_one_that_was_driven():
    policy = replace(load_policy("default"), curious=False)  # ranges do not say where it has been
    trace = sample_drives(policy, ROVER, [load_ground("narrow")])[0]
    turns = trace[(trace["layer"] == actions.LCS) & (trace["action"] != actions.AHEAD)][:20]
    assert len(turns) == 20
    for row in turns:
        assert decide(policy, ROVER, row["ranges_mm"] / 1000).action == row["action"]


def test_ranges_give_levels_votes_and_the_layer(explain):
    told = explain(POLICY, "--ranges", "1,0.2,1,1,1,1,1,0.6", "--json")
    assert (told["action"], told["layer"], told["matched"]) == ("right60", "lcs", [1, 2])
    assert told["votes"] == {"ahead": 1, "right30": 0, "right60": 9, "left30": 0, "left60": 0}
    assert "spin right (something is too near" in explain(POLICY, "--ranges", "1,1,.1,1,1,1,1,1")
    assert "go ahead (no rule matches)" in explain(Policy(), "--ranges", "1,1,1,1,1,1,1,1")


@pytest.mark.parametrize(
    "ranges", ["1,1", "1,1,1,1,1,1,1,-1", "1,1,1,1,1,1,1,nan", "400," * 7 + "1"]
)
def test_bad_ranges_get_one_line(explain, ranges):
    status, message = explain(POLICY, "--ranges", ranges)
    assert (status, message.count("\n")) == (2, 1)


def test_differences_name_rules_levels_and_settings_but_not_order():
    assert differences(POLICY, Policy((DODGE, CRUISE))) == []
    new = Policy(
        (CRUISE._replace(strength=250), Rule(0, 0, actions.LEFT30, 1)),
        levels_mm=((100, 450, 740), *POLICY.levels_mm[1:]),
        route_learning=RouteLearning(stride_mm=123),
    )
    assert differences(POLICY, new) == [
        "changed  always: go ahead (strength 1 to 2.5)",
        "removed  front-left very close, right far: turn 60° right (strength 9)",
        "added    always: turn 30° left (strength 0.01)",
        "changed  levels_m.left: [0.24, 0.45, 0.74] to [0.1, 0.45, 0.74]",
        f"changed  fsl.stride_mm: {RouteLearning().stride_mm} to 123",
    ]


def test_a_log_gives_the_counts_and_the_disagreement(explain, tmp_path):
    log = np.zeros(5, ROW)
    log["layer"][1:], log["ranges_mm"] = actions.LCS, [CLEAR] * 4 + [CORNERED]
    (tmp_path / "log.csv").write_text(trace_csv(log))
    told = explain(POLICY, "--log", tmp_path / "log.csv", "--json")
    assert [rule["decides"] for rule in told["rules"]] == [0.75, 0.25]
    text = explain(POLICY, "--log", tmp_path / "log.csv", "--against", "reflex")
    assert "25.0%  go ahead becomes turn 60° right" in text


def test_rules_of_place_share_the_say_along_the_best_route(explain):
    used = fuzzy_usage(ROUTED, [best_route_trace(ROUTED.route)])
    assert {rule.words: rule.say for rule in used} == {
        "around (3.00, 1.00): follow the best route": pytest.approx(0.5, abs=0.04),
        "around (2.50, 1.00): detour 45° left": pytest.approx(0.5, abs=0.04),
    }
    assert "around (2.50, 1.00): detour 45° left" in explain(ROUTED, "--ground", "empty")


def test_rules_of_range_name_their_sectors():
    rules = (FuzzyRule(2, (0, 7, 0, 0, 0)), FuzzyRule(242, (1, 0, 0, 0, 0)))
    policy = Policy(
        route_learning=RouteLearning(inputs=RANGES), route=ROUTED.route._replace(rules=rules)
    )
    open_floor = np.zeros(4, ROW)
    open_floor["ranges_mm"] = 1000
    assert [(rule.words, rule.say) for rule in fuzzy_usage(policy, [open_floor])] == [
        ("left far, front-left far, centre far, front-right far, right far: go ahead", 1),
        ("left near, front-left near, centre near, front-right near, right far: turn 30° right", 0),
    ]


def test_a_change_of_fuzzy_advice_is_named():
    other = replace(ROUTED, route=ROUTED.route._replace(rules=ROUTED.route.rules[:1]))
    assert fuzzy_differences(ROUTED, ROUTED) == []
    assert fuzzy_differences(ROUTED, other)[1:] == [
        "changed  around (2.50, 1.00): detour 45° left; now no advice"
    ]
