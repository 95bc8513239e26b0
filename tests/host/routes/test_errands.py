"""Errands with a plan, in the simulator."""

import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from benchmarks import errands
from tests.support.homes import BEFORE_NEAR_DOOR, FAR_DOOR, NEAR_DOOR, write_flat
from trundle.errors import InputError
from trundle.grounds import Point, Pose, load_ground
from trundle.grounds.charts import chart_of
from trundle.grounds.ground import polygon_ground
from trundle.policy import load_policy, save_policy
from trundle.policy.brain import from_image, make_brain, policy_of, to_image
from trundle.policy.model import Home, Lesson
from trundle.routes.learner import Learner, route_setup
from trundle.rover import load_rover
from trundle.runs.task import draw_setups
from trundle.sim.evaluate import evaluate
from trundle.sim.noise import ROUGH, TYPICAL, set_down
from trundle.sim.score import score
from trundle.sim.simulation import Simulation
from trundle_core import image, lessons_image, particles, parts, plan, values

DEFAULT, ROVER = load_policy("default"), load_rover()
TO_KITCHEN = {"start": "dock", "goal": "kitchen", "keep_traces": True}


@pytest.fixture
def flat(tmp_path):
    return lambda more="", keys="": load_ground(write_flat(tmp_path / "f.toml", more, keys))


def test_it_crosses_unseen_flats_where_odometry_alone_cannot():
    cases, simulation = errands.in_flats(9001, 8, 5), Simulation(DEFAULT, noise=ROUGH)
    runs = errands.drive_all(simulation, cases)
    assert sum(run.passed for run in runs) >= 38
    assert np.median([r.path_m / c[1] for r, c in zip(runs, cases, strict=True)]) < 1.25
    blind = [(setup._replace(errand=None), m) for setup, m in cases]
    assert sum(run.passed for run in errands.drive_all(simulation, blind)) < 10


def test_it_learns_which_wheel_is_the_larger(flat):
    (setup,) = draw_setups(flat(), 0.1, start="dock", via=["kitchen"], goal="dock", plan=flat())
    veers = []
    for left_m in (0.0642, 0.0658):
        wheels = ROVER.wheels.model_copy(update={"left_diameter_m": left_m})
        simulation = Simulation(
            DEFAULT, ROVER.model_copy(update={"wheels": wheels}), believed=ROVER
        )
        assert simulation.drive(setup).passed
        veers.append(simulation.brain[parts.CLOUD][particles.MEAN + particles.VEER] / 4 / 182)
    assert veers == pytest.approx([5, -5], abs=2)  # degrees a metre


def test_it_is_set_down_roughly_only_with_a_plan(flat):
    setups = draw_setups(flat(), 0.1, 200, start="dock", goal="kitchen", plan=flat())
    errors = np.abs([np.subtract(set_down(each, TYPICAL, 0.1), each.start) for each in setups])
    assert errors.max(axis=0) == pytest.approx([0.1, 0.1, 10], rel=0.1)
    assert set_down(setups[0]._replace(errand=None), TYPICAL, 0.1) == setups[0].start


@pytest.mark.parametrize("kind", ["keep_out", "drops"])
def test_it_goes_round_a_forbidden_area_and_roams_clear_of_it(flat, kind):
    ground = flat(keys=f"{kind} = {BEFORE_NEAR_DOOR}")
    area = getattr(ground, kind)

    def nearest_m(run):
        return area.distance(shapely.MultiPoint(np.c_[run.trace["x_m"], run.trace["y_m"]]))

    runs = evaluate(DEFAULT, [ground], runs=10, plans=[ground], **TO_KITCHEN)
    assert all(run.passed and nearest_m(run) > 0.1 for run in runs)
    roaming = {"runs": 10, "seconds": 200, "start": "dock", "keep_traces": True}
    runs = evaluate(DEFAULT, [ground], plans=[ground], **roaming)
    assert all(run.path_m > 20 and nearest_m(run) > 0.1 for run in runs)
    assert min(map(nearest_m, evaluate(DEFAULT, [ground], **roaming))) < 0.1


def test_at_a_fence_it_does_not_wind_round_and_lose_its_heading():
    ground = replace(
        polygon_ground("hall", shapely.box(0, 0, 9, 7)), keep_out=shapely.box(4, 1, 5, 6)
    )
    places = {"start": Pose(1.5, 3.5, 0), "goal": Point(7.5, 3.5)}
    runs = evaluate(DEFAULT, [ground], runs=30, plans=[ground], keep_traces=True, **places)
    assert not any("keep-out" in (run.why or "") for run in runs)
    assert max(np.ptp(np.unwrap(run.trace["heading_deg"], period=360)) for run in runs) < 3 * 360


def test_the_score_sees_a_trespass_and_a_goal_that_was_skipped(flat):
    (run,) = evaluate(DEFAULT, [flat()], plans=[flat()], **TO_KITCHEN)
    fenced = flat(keys=f"keep_out = {BEFORE_NEAR_DOOR}")
    (setup,) = draw_setups(fenced, 0.1, start="dock", goal="kitchen", plan=fenced)
    assert "entered a keep-out area" in score(setup, run.trace, "arrived", 0.1).why
    (setup,) = draw_setups(flat(), 0.1, start="dock", via=["Living Room"], goal="kitchen")
    assert score(setup, run.trace, "arrived", 0.1).end == "missed"


def test_a_shut_door_is_learned_for_every_goal_and_then_fades(flat):
    shut, home = flat(NEAR_DOOR), flat()
    setup = route_setup(shut, ROVER, "dock", "kitchen", 0.3, home)
    learner = Learner(DEFAULT, errand=setup.errand)
    first, _, third = (learner.episode(shut, setup.task) for _ in range(3))
    assert (third.passed, third.path_m < first.path_m - 0.5) == (True, True)
    policy = learner.policy()
    sure = [policy.home.at_m(each) for each in policy.home.lessons if each.seen > 8]
    assert sum(math.dist(at_m, (2.95, 1)) < 0.5 for at_m in sure) >= 3

    other = {"runs": 5, "start": Pose(5, 0.7, 180), "goal": Point(1.2, 0.6), "plans": [home]}
    taught, naive = (
        np.median([r.path_m for r in evaluate(p, [shut], **other)]) for p in (policy, DEFAULT)
    )
    assert taught < naive - 0.5
    lengths_m = [learner.episode(home, setup.task).path_m for _ in range(16)]
    assert lengths_m[0] > 6 > 5 > lengths_m[-1]


def test_with_no_way_round_it_ends_as_blocked(flat):
    (setup,) = draw_setups(flat(), 0.1, start="dock", goal="kitchen", plan=flat())
    cases = [(setup._replace(ground=flat(NEAR_DOOR + FAR_DOOR), seed=n), 0) for n in range(10)]
    ends = Counter(run.end for run in errands.drive_all(Simulation(DEFAULT), cases))
    assert ends["blocked"] >= 8
    assert ends.keys() <= {"blocked", "lost"}


def test_carried_to_another_room_it_says_that_it_is_lost():
    moved = errands.carryings(9101, 5, 4)
    ends = [errands.carried(Simulation(DEFAULT), case[0], spot).end for case, spot in moved]
    assert ends.count("lost") + ends.count("goal") >= len(ends) - 2


def test_several_goals_need_no_plan(flat):
    tour = {"start": Pose(1, 2, 0), "via": [Point(2, 2)], "goal": Point(2, 3)}
    assert all(run.passed for run in evaluate(DEFAULT, [flat()], runs=5, **tour))


def test_lessons_survive_the_image_and_the_file(tmp_path):
    chance = random.Random(0)
    places = sorted(chance.sample(range(plan.MAX_PLACES), lessons_image.MAX_KEPT))
    grades = (Lesson(place, chance.randint(1, 15), chance.randint(0, 15)) for place in places)
    policy = replace(DEFAULT, home=Home(77, -1250, 300, 207, 58, 58, tuple(grades)))
    save_policy(policy, tmp_path / "p.toml")
    assert from_image(to_image(policy)) == load_policy(tmp_path / "p.toml") == policy
    assert image.MAX_BYTES <= values.TABLE_BYTES  # which every image passes through on a board

    weak = [Lesson(place, 1, 0) for place in range(plan.MAX_PLACES) if place != 3000]
    crowded = policy.home._replace(lessons=(*weak, Lesson(3000, 9, 0)))
    kept = policy_of(make_brain(replace(policy, home=crowded), ROVER)).home
    assert kept.lessons == (Lesson(3000, 9, 0),)


def test_a_large_plan_is_coarsened_and_a_larger_one_refused():
    sizes = [chart_of(polygon_ground("", shapely.box(0, 0, m, m)), 0.1) for m in (10, 20, 27)]
    assert [round(each.head.spacing_mm, -2) for each in sizes] == [200, 400, 500]
    assert max(len(each.image()) for each in sizes) <= plan.MAX_BYTES
    with pytest.raises(InputError, match="the limit for a plan is 28 m square"):
        chart_of(polygon_ground("", shapely.box(0, 0, 31, 31)), 0.1)


def test_a_generated_home_has_loose_things_that_its_plan_lacks():
    for number in range(1, 9):
        home = load_ground(f"home:{number}")
        assert {"dock", "kitchen", "bedroom", "lounge", "study"} <= home.places.keys()
        assert home.free.area < home.bare.free.area
        for place in home.places.values():
            home.check_places(0.1, home.start, Point(*place[:2]))
    assert next(errands.flats(8))[0].floor.equals(home.floor)
