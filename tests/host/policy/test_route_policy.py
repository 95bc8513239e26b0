"""A learned route in the policy's text and image."""

import struct
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trundle.errors import InputError
from trundle.policy import Policy, load_policy, policy_text
from trundle.policy.brain import from_image, to_image
from trundle.policy.model import FuzzyRule, Route, RouteLearning
from trundle_core import fsl, fsl_image, trail
from trundle_core.settings import FSL, ONE, RANGES

HEAD_BYTES = 47  # by docs/formats.md
ROUTE = Route((3900, -20), 330, 7, (FuzzyRule(19, (-5, 0, 0, 40, 0)),), ((-330, 5),), 3400)
ROUTED = Policy(route=ROUTE)


@st.composite
def policies(draw):
    def numbers(low, high, count):
        return st.tuples(*[st.integers(low, high)] * count)

    learning = RouteLearning(
        *draw(numbers(0, 1, 5)), *draw(numbers(0, ONE, 4)), *draw(numbers(0, 0xFFFF, 5))
    )
    last = 3**5 - 1 if learning.inputs == RANGES else fsl.MAX_RULES - 1
    rules = draw(st.dictionaries(st.integers(0, last), numbers(-32768, 32767, 5).filter(any)))
    route = Route(
        draw(numbers(-4_000_000, 4_000_000, 2)),
        draw(st.integers(1, 0xFFFF)),
        draw(st.integers(0, fsl.MAX_EPISODES)),
        tuple(FuzzyRule(*pair) for pair in sorted(rules.items())),
        tuple(draw(st.lists(numbers(-32_000, 32_000, 2), max_size=trail.MAX_POINTS))),
        draw(st.integers(0, trail.MAX_MM)),
    )
    return Policy(route_learning=learning, route=draw(st.sampled_from([route, None])))


@settings(max_examples=40)
@given(policies())
def test_text_and_image_hold_a_route_exactly(tmp_path_factory, policy):
    path = tmp_path_factory.getbasetemp() / "routed.toml"
    path.write_text(policy_text(policy), "utf-8")
    assert load_policy(path) == policy
    assert from_image(image := to_image(policy)) == policy
    assert to_image(from_image(image)) == image


def test_an_image_grows_only_with_what_is_learned():
    rules = tuple(FuzzyRule(number, (1, 0, 0, 0, 0)) for number in range(fsl.MAX_RULES))
    fullest = Policy(route=ROUTE._replace(rules=rules, best_cm=((1, 1),) * trail.MAX_POINTS))
    grown = len(to_image(fullest)) - len(to_image(Policy()))
    assert HEAD_BYTES + grown == fsl_image.MAX_BYTES < 6000


@pytest.mark.parametrize(
    ("offset", "value", "cause"),
    [
        (2 * FSL.inputs, 2, "setting"),
        (2 * FSL.alpha, 1025, "setting"),
        (2 * fsl.EPISODES, 1001, "setting"),
        (40, 2, "length"),
        (HEAD_BYTES, fsl.MAX_RULES, "rule"),
    ],
)
def test_an_image_that_would_overrun_the_core_is_refused(offset, value, cause):
    data = bytearray(to_image(ROUTED)[:-4])
    struct.pack_into("<H", data, len(data) - HEAD_BYTES - 16 + offset, value)
    with pytest.raises(ValueError, match=cause):
        from_image(bytes(data) + struct.pack("<I", zlib.crc32(data)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"place"', '"ranges"', "delete \\[route\\]"),
        ('"place"', '"plase"', "did you mean 'place'"),
        ("alpha = 0.5", "alpha = 5", "fsl.alpha"),
        ("place = [0, -1]", "place = [0, 10]", "route.rules #1.place"),
        ("40, 0]", "40]", "q_mm"),
        ("[-3.3, 0.05]", "[-3.3, 0.055]", "2 decimals"),
        (
            "  { place",
            "  { place = [0, -1], q_mm = [1, 1, 1, 1, 1] },\n  { place",
            "same condition",
        ),
    ],
)
def test_a_bad_edit_is_named(tmp_path, old, new, cause):
    (tmp_path / "p.toml").write_text(policy_text(ROUTED).replace(old, new), "utf-8")
    with pytest.raises(InputError, match=cause):
        load_policy(tmp_path / "p.toml")


def test_the_lcs_rules_stay_last_and_a_policy_without_a_route_names_none():
    assert policy_text(ROUTED).index("[route]") < policy_text(ROUTED).index("[lcs]")
    assert "[fsl]" not in policy_text(replace(ROUTED, route=None))
