"""Rules as a beginner writes them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

from tests.support.rovers import rover_text
from trundle.explain.rules import decide
from trundle.policy import Policy, Rule, load_policy, save_policy
from trundle.policy.conditions import SHIFTS, condition_bits, level_words, levels_of, sentences
from trundle.policy.votes import votes
from trundle.rover import load_rover

LEVEL_SETS = some.frozensets(some.integers(0, 3), min_size=1, max_size=3)


def write(*rules, head=""):
    Path("p.toml").write_text(
        f"version = 1\n{head}[lcs]\nrules = [\n" + ",\n".join(rules) + "\n]\n"
    )
    return "p.toml"


@given(some.dictionaries(some.sampled_from(list(SHIFTS)), LEVEL_SETS, max_size=5))
def test_any_sets_of_levels_vote_once_where_they_hold_and_read_back_as_one_rule(when):
    rules = [Rule(*bits, 1, 7) for bits in condition_bits(when)]
    states = np.arange(0, 1 << 16, 7)
    holds = np.ones(len(states), bool)
    for name, levels in when.items():
        holds &= np.isin(states >> SHIFTS[name] & 3, list(levels))
        assert levels_of(level_words(levels)) == levels
    assert (votes(rules, states)[:, 1] == 7 * holds).all()
    assert [sentence.when for sentence in sentences(rules)] == [when]


@pytest.mark.parametrize(
    ("typed", "levels"),
    [
        ("close or nearer", {0, 1}),
        ("Not  very far", {0, 1, 2}),
        ("far or further", {2, 3}),
        ("far or close", {1, 2}),
    ],
)
def test_everyday_phrases(typed, levels):
    assert levels_of(typed) == levels


def test_two_rules_are_a_whole_file_and_the_levels_are_the_rovers(trundle):
    path = write(
        '{ when = { left = "close or nearer" }, do = "right30" }',
        '{ when = { cross_left = "not very far" }, do = "right60" }',
    )
    policy, kit = load_policy(path), load_rover("kit")
    assert policy.levels_mm == Policy().levels_mm
    save_policy(policy, Path("saved.toml"))
    assert load_policy("saved.toml") == policy
    tripped = [kit.sensors["left"].alarm_m - 0.001, *[1] * 7]
    assert decide(load_policy(path, kit), kit, tripped).levels[0] == "very close"
    assert [rule["words"] for rule in trundle("explain", path, "--json").json["rules"]] == [
        "left very close or close: turn 30° right",
        "cross-left not very far: turn 60° right",
    ]
    partly = load_policy(write(head="[levels_m]\nright = [0.1, 0.2, 0.3]\n"))
    assert partly.levels_mm == (*policy.levels_mm[:7], (100, 200, 300))


def test_too_many_once_parted_are_refused(trundle):
    when = ", ".join(f'{name} = "not very far"' for name in SHIFTS)
    trundle("explain", write(f'{{ when = {{ {when} }}, do = "ahead" }}')).refused(
        "256 rules", "160"
    )


def test_explain_names_rules_that_can_never_win_and_what_no_rule_covers(trundle):
    path = write(
        '{ when = { front_left = "not very far" }, do = "right30", strength = 200 }',
        '{ when = { front_left = "close" }, do = "left30" }',
        '{ when = { ahead_left = "close" }, do = "right60" }',
        '{ when = { cross_left = "very close" }, do = "left60", strength = 900 }',
        head="[levels_m]\ncross_left = [0.1, 0.5, 0.8]\n",
    )
    result = trundle("explain", path, "--rover", "kit", "--json").json
    why = {each["rule"]: each["why"] for each in result["never_win"]}
    assert why.keys() == {2, 3, 4}
    assert ("outvote" in why[2], "has no" in why[3], "reflex" in why[4]) == (True, True, True)
    situations = {each["situation"]: each["share"] for each in result["uncovered"]}
    assert max(situations, key=situations.get) == "all very far"
    assert not any("front-left" in words for words in situations)
    assert trundle("explain", "default", "--json").json["never_win"] == []


def test_a_mistake_in_any_toml_file_is_told_with_its_line(trundle):
    path = write(
        '{ when = {}, do = "ahead" }', "# a note", '{ when = { lft = "far" }, do = "ahead" }'
    )
    trundle("explain", path).refused("(line 6)")
    text = rover_text({"sensors.right.pin": 6, "pace.spin_m_s": 9})
    Path("r.toml").write_text(text)
    lines = [text.splitlines().index(line) + 1 for line in ("pin = 6", "spin_m_s = 9")]
    trundle("rover", "r.toml").refused(*(f"(line {number})" for number in lines))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version\u00a0= 1", "no-break space"),
        ("```toml\nversion = 1\n```", "remove the ``` lines"),
        ("version = 1\n[lcs]\ncredit = \u201cpaper\u201d", "left double quotation mark"),
    ],
)
def test_what_pasting_brings_along_is_named(trundle, tmp_path, text, words):
    (tmp_path / "p.toml").write_text(text, "utf-8")
    assert trundle("explain", "p.toml").refused("p.toml", words)
