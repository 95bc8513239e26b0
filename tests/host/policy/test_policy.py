import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trundle.errors import InputError
from trundle.policy import Learning, Policy, Rule, load_policy, policy_text, save_policy
from trundle.policy.brain import from_image, to_image
from trundle.policy.text import default_path
from trundle_core import lcs

DEFAULT = default_path().read_text()
rate = st.integers(0, 1024)
word = st.integers(0, 0xFFFF)
rules = st.builds(
    lambda care, value, *rest: Rule(care, value & care, *rest),
    *(word, word, st.integers(0, 4), st.integers(1, lcs.MAX_STRENGTH), rate),
)
levels = st.lists(st.integers(1, 1000), min_size=3, max_size=3, unique=True).map(sorted).map(tuple)
policies = st.builds(
    Policy,
    st.lists(rules, max_size=20).map(tuple),
    st.tuples(*[levels] * 8),
    st.builds(
        Learning,
        beta=rate,
        eta=rate,
        temperature=st.integers(1, 60 * 1024),
        shared_baseline=rate,
        gamma=rate,
        baseline_decay=rate,
        tax=rate,
        selection=st.integers(0, 2),
        baseline_kind=st.integers(0, 2),
        population=st.integers(1, 160),
        credit=st.integers(0, 1),
        mutate_on_failure=st.integers(0, 1),
    ),
)


def loaded(tmp_path, text):
    path = tmp_path / "my policy é.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_policy(path)


def with_rules(*lines):
    return DEFAULT[: DEFAULT.index("rules = [")] + "rules = [\n" + ",\n".join(lines) + "]"


@settings(max_examples=40)
@given(policies)
def test_text_and_image_both_round_trip_exactly(tmp_path_factory, policy):
    assert loaded(tmp_path_factory.getbasetemp(), policy_text(policy)) == policy
    assert from_image(to_image(policy)) == policy


def test_the_default_is_canonical_and_short():
    assert policy_text(load_policy("default")) == DEFAULT
    assert 0 < len(load_policy("default").rules) <= 20


def test_a_rule_typed_by_hand_round_trips(tmp_path):
    typed = (
        '{ do = "Right60", strength = 33.3, when = { right = "far", front_left = "VERY  close" } }'
    )
    policy = loaded(tmp_path, with_rules(typed))
    assert policy.rules == (Rule(0x3003, 0x0002, 2, 3330),)
    canonical = (
        '{ when = { front_left = "very close", right = "far" }, do = "right60", strength = 33.3 }'
    )
    assert canonical in policy_text(policy)


def test_windows_line_ends_and_a_byte_order_mark_change_nothing(tmp_path):
    assert loaded(tmp_path, "\ufeff" + DEFAULT.replace("\n", "\r\n")) == load_policy("default")


def test_a_file_cut_short_anywhere_is_refused(tmp_path):
    for length in random.Random(0).sample(range(len(DEFAULT) - 1), 150):
        with pytest.raises(InputError, match="my policy"):
            loaded(tmp_path, DEFAULT[:length])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_rules('{ when = {}, do = "rigth30" }'), r"rules #1.do: .*did you mean 'right30'"),
        (with_rules('{ when = { frontleft = "far" }, do = "ahead" }'), "did you mean 'front_left'"),
        (with_rules('{ when = {}, do = "ahead", strenght = 1 }'), "did you mean 'strength'"),
        (with_rules('{ when = {}, do = "ahead", strength = 1.005 }'), "2 decimals"),
        (with_rules('{ when = {}, do = "ahead", strength = nan }'), "finite"),
        (with_rules('{ when = {}, do = "ahead", strength = -1 }'), "greater than"),
        (with_rules(*['{ when = {}, do = "ahead" }'] * 161), "at most 160"),
        (DEFAULT.replace("version = 4", "version = 5"), "upgrade Trundle"),
        (DEFAULT.replace("\nleft = [", "\nleft = [0.9, 0.8, 0.7] #"), "must rise"),
        (DEFAULT.encode("utf-16"), "UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("#" * 5_000_000, "limit"),
    ],
    ids=lambda value: value[:20] if len(value) < 60 else "",
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, text)


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "policy.toml"
    save_policy(Policy(), path)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space"):
        save_policy(load_policy("default"), path)
    assert (list(tmp_path.iterdir()), load_policy(path)) == ([path], Policy())
