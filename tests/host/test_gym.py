import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import trundle.gym  # noqa: F401
from trundle.errors import InputError
from trundle.policy import load_policy
from trundle.policy.votes import states_of, votes
from trundle_core import actions


def episode(env, choose):
    observation, _ = env.reset(seed=0)
    total, terminated, truncated = 0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(choose(observation))
        assert observation in env.observation_space
        total += reward
    return total, terminated, info["run"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["trundle/Drive-v0", "trundle/Route-v0"])
def test_gymnasiums_own_check_passes(name):
    check_env(gymnasium.make(name).unwrapped)


def test_the_default_rules_pass_through_the_environment_and_earn_more_than_no_rules():
    policy, env = load_policy("default"), gymnasium.make("trundle/Drive-v0", seconds=90)

    def by_rules(ranges_m):
        return votes(policy.rules, states_of(policy, np.round([ranges_m * 1000]))).argmax()

    earned, terminated, run = episode(env, by_rules)
    assert (run.passed, terminated, run.seconds) == (True, False, 90)
    assert len(env.unwrapped.run().trace) == run.decisions + 1
    blindly, _, blind_run = episode(env, lambda _: actions.AHEAD)
    assert blind_run.reflex_firings > run.reflex_firings
    assert blindly < earned


def test_steering_at_the_observed_goal_arrives():
    def homeward(observation):
        off_deg = math.degrees(math.atan2(observation[9], observation[8]))
        return actions.LEFT30 if off_deg > 20 else actions.RIGHT30 if off_deg < -20 else 0

    env = gymnasium.make("trundle/Route-v0", ground="empty", start=(1, 1, 180), goal=(3, 3))
    earned, terminated, run = episode(env, homeward)
    assert (run.end, terminated) == ("goal", True)
    assert earned > 10
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_route_that_runs_out_of_time_is_truncated():
    earned, terminated, run = episode(gymnasium.make("trundle/Route-v0", seconds=5), lambda _: 4)
    assert (run.end, terminated) == ("timeout", False)
    assert earned < 0


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("Drive", {"start": (3, 2, 0)}, "inside a wall"),
        ("Drive", {"seconds": 0}, "up to 36,000 seconds"),
        ("Route", {"ground": "loop"}, "needs one ground, with start"),
        ("Route", {"goal": (2, 0.5)}, "inside a wall"),
    ],
)
def test_a_task_that_cannot_be_is_refused(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(f"trundle/{name}-v0", **settings)


@pytest.mark.parametrize("action", [-1, 5, 1.5])
def test_an_unknown_action_is_refused(action):
    env = gymnasium.make("trundle/Drive-v0").unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="0 to 4"):
        env.step(action)


def test_a_vector_environment_steps_as_single_ones_do_and_begins_again():
    settings = {"ground": "room:1-5", "seconds": 8}
    many, one = (
        gymnasium.make_vec("trundle/Drive-v0", 1, **settings),
        gymnasium.make("trundle/Drive-v0", **settings),
    )
    assert (many.reset(seed=3)[0] == one.reset(seed=3)[0]).all()
    over, chance = False, np.random.default_rng(0)
    while not over:
        chosen = chance.integers(5, size=1)
        (*ours, infos), (*theirs, info) = many.step(chosen), one.step(chosen[0])
        assert all(np.array_equal(a[0], b) for a, b in zip(ours, theirs, strict=True))
        over = "run" in info
    assert infos["run"][0] == info["run"]
    ranges_m, rewards, *_ = many.step(chosen)
    assert (rewards[0], (ranges_m == one.reset()[0]).all()) == (0, True)

    many = gymnasium.make_vec("trundle/Drive-v0", 16, **settings)
    many.reset(seed=0)
    ends = sum(many.step(many.action_space.sample())[3] for _ in range(150))
    assert ends.min() >= 1
    with pytest.raises(ValueError, match="16 actions"):
        many.step(np.full(16, 5))


def test_it_renders_and_takes_noise_by_name():
    env = gymnasium.make("trundle/Route-v0", noise="rough", render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for _ in range(20):
        env.step(0)
    moved = (env.render() != first).any(axis=2)
    assert (first.shape, first.dtype, 0 < moved.mean() < 0.05) == ((512, 512, 3), np.uint8, True)
    many = gymnasium.make_vec("trundle/Drive-v0", 2, noise="ideal", render_mode="ansi")
    many.reset(seed=0)
    assert [text.count("R") for text in many.render()] == [1, 1]
    with pytest.raises(InputError, match="rough"):
        gymnasium.make("trundle/Drive-v0", noise="ruogh")
