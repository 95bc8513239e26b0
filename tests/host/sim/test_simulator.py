"""The simulator's sensors, contact, noise and scores, against shapely and plain reckoning."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import affinity

from trundle.grounds import Pose, load_ground, load_grounds
from trundle.grounds.ground import polygon_ground
from trundle.grounds.pixels import pixel_ground
from trundle.policy import Policy, Rule, load_policy
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle.runs.task import Setup
from trundle.runs.trace import ROW, blank_trace
from trundle.sim import body as bodies
from trundle.sim import geometry
from trundle.sim.evaluate import evaluate
from trundle.sim.noise import IDEAL, ROUGH, TYPICAL
from trundle.sim.run import Rig, advance
from trundle.sim.scene import scene_of
from trundle.sim.score import Rate, pass_rate, score, summarise
from trundle.virtual.evaluate import evaluate_on_board
from trundle_core import actions, controller, sensing

ROVER = load_rover()
SONAR, IR = 2, 1
BOX = shapely.box(0, 0, 6, 6)


def reading(ground, sensor, x, y, aim_deg, noise=IDEAL, seed=0):
    """With the sensor's face at (x, y), looking along `aim_deg`."""
    body = bodies.make_body(ROVER, noise)
    mount = body["sensors"][sensor]
    heading = math.radians(aim_deg) - mount["built_aim"]
    centre = complex(x, y) - complex(mount["x"], mount["y"]) * np.exp(1j * heading)
    bodies.place(body, centre.real, centre.imag, math.degrees(heading), seed)
    return bodies.read(scene_of(ground), body, sensor)


def test_a_wall_echoes_only_to_an_axis_within_22_to_30_degrees_of_its_normal():
    room = polygon_ground("room", BOX)
    assert reading(room, SONAR, 5.5, 3, 0) == reading(room, SONAR, 5.5, 3, 11) == 500
    assert reading(room, SONAR, 5.5, 3, 25.9) == round(500 / math.cos(math.radians(25.9 - 11.25)))
    assert reading(room, SONAR, 5.5, 3, 26.1) == sensing.NOTHING
    noise = replace(TYPICAL, lost_echoes=0)
    heard = [
        np.mean([reading(room, SONAR, 5.5, 3, aim, noise, seed) < 1000 for seed in range(400)])
        for aim in (21.9, 24, 28, 30.1)
    ]
    assert heard == pytest.approx([1, 0.75, 0.25, 0], abs=0.06) and heard[::3] == [1, 0]
    assert reading(room, IR, 5.5, 3, 45) == 707
    assert reading(room, IR, 5.95, 3, 0) == reading(room, IR, 5.1, 3, 0) == sensing.NOTHING


def test_concave_corners_and_legs_echo_and_convex_corners_do_not():
    room = polygon_ground("room", BOX - shapely.box(2, 2, 3, 3), [(4.5, 1, 0.02), (2.5, 2.2, 0.02)])
    assert reading(room, SONAR, 5.5, 5.5, 45) == 707
    assert reading(room, SONAR, 4, 1, 10) == 480
    assert reading(room, SONAR, 4, 1, 15) == sensing.NOTHING
    assert reading(room, SONAR, 1.7, 1.7, 45) == sensing.NOTHING
    assert reading(room, SONAR, 2.1, 1.8, 45) == sensing.NOTHING  # the leg is behind a silent wall


def test_a_slanted_wall_on_an_image_is_smooth_to_sound():
    rows, columns = np.mgrid[:120, :120]
    ground = pixel_ground("slant", rows + columns < 120, 0.05, (0, 0, 0), {})
    assert reading(ground, SONAR, 2.7, 2.7, 45) == pytest.approx(440, abs=30)
    assert (
        reading(ground, SONAR, 2.7, 2.7, 0)
        == reading(ground, SONAR, 2.7, 2.7, 90)
        == sensing.NOTHING
    )


@pytest.mark.parametrize("name", ["room:1", "room:2", "track:1"])
def test_the_index_hides_nothing(name):
    """Sonar against a fan of rays, IR against one, and contact against a swept disc."""
    ground, random = load_ground(name), np.random.default_rng(1)
    walls = shapely.linestrings(ground.walls[:, :4].reshape(-1, 2, 2))
    legs = shapely.buffer(shapely.points(ground.posts[:, :2]), ground.posts[:, 2], quad_segs=32)
    things = np.concatenate([walls, legs])

    def first_hits(x, y, degrees):
        ends = complex(x, y) + 1.2 * np.exp(1j * np.radians(degrees))
        rays = shapely.linestrings([[(x, y), (end.real, end.imag)] for end in ends])
        gaps = shapely.distance(shapely.Point(x, y), shapely.intersection(rays[:, None], things))
        gaps = np.nan_to_num(gaps, nan=9)
        return gaps.min(axis=1), gaps.argmin(axis=1)

    agreed = []
    for x, y, aim in ground.random_starts(0.02, 60, random):
        (gap,), _ = first_hits(x, y, [aim])
        assert reading(ground, IR, x, y, aim) == pytest.approx(
            1000 * gap if gap < 0.8 else sensing.NOTHING, abs=2
        )

        axis = math.cos(math.radians(aim)), math.sin(math.radians(aim))
        fan = aim + np.linspace(-11.25, 11.25, 46)
        echoes = [
            gap
            for gap, thing in zip(*first_hits(x, y, fan), strict=True)
            if thing >= len(walls) or ground.walls[thing, 4:] @ axis < -math.cos(math.radians(26))
        ]
        for corner in ground.corners @ [1, 1j] - complex(x, y):
            bearing = np.angle(corner, deg=True)
            if abs(math.remainder(bearing - aim, 360)) < 11.25:
                echoes += [abs(corner)] * int(
                    first_hits(x, y, [bearing])[0][0] > abs(corner) - 1e-3
                )
        ours = min(reading(ground, SONAR, x, y, aim), 1000)
        agreed.append(abs(ours - 1000 * min([1, *echoes])) < 10)
    assert np.mean(agreed) >= 0.95  # a wall whose nearest point alone is hidden stays silent

    solid, touched = shapely.union_all(things), 0
    for x, y in random.uniform(*np.reshape(ground.floor.bounds, (2, 2)), (1500, 2)):
        dx, dy = random.uniform(-0.04, 0.04, 2)
        gap = solid.distance(shapely.LineString([(x, y), (x + dx, y + dy)]))
        if ground.free.contains(shapely.Point(x, y)) and solid.distance(shapely.Point(x, y)) > 0.1:
            assert geometry.touches(scene_of(ground), x, y, dx, dy, 0.1) == (gap < 0.1)
            touched += gap < 0.1
    assert touched > 3


def test_contact_is_found_between_the_ends_of_a_step():
    scene = scene_of(polygon_ground("leg", BOX, [(3, 3.1095, 0.01)]))
    assert geometry.touches(scene, 2.98, 3, 0.04, 0, 0.1)
    assert not geometry.touches(scene, 2.98, 3, 0, 0, 0.1)
    assert not geometry.touches(scene, 3.02, 3, 0, 0, 0.1)


def test_sensor_noise_is_as_stated():
    room = polygon_ground("room", BOX)
    readings = np.array([reading(room, SONAR, 5.5, 3, 0, TYPICAL, seed) for seed in range(2000)])
    echoes = readings[readings != sensing.NOTHING]
    assert 1 - len(echoes) / 2000 == pytest.approx(0.03, abs=0.01)
    assert (echoes.min(), echoes.max()) == (480, 520)
    body, cones = bodies.make_body(ROVER), []
    for seed in range(200):
        bodies.place(body, 3.0, 3.0, 0.0, seed)
        cones += list(2 * np.degrees(np.arctan(body["sensors"]["cone"])))
    assert (min(cones), max(cones)) == pytest.approx((15, 30), abs=0.1)


def rolled(noise, left_m_s, right_m_s):
    """For 500 seeds: the degrees turned in a fifth of a second, and the encoders' counts."""
    scene, body, results = scene_of(polygon_ground("room", BOX)), bodies.make_body(ROVER, noise), []
    for seed in range(500):
        bodies.place(body, 3.0, 3.0, 180.0, seed)
        for _ in range(7):
            bodies.roll(scene, body, left_m_s, right_m_s, bodies.LONGEST_STEP_S)
        results.append(
            (body["heading"] - math.pi, 3 - body["x"], body["right_counts"] - body["left_counts"])
        )
    return np.transpose(results)


@pytest.mark.parametrize(("name", "size", "seen"), [("turn", 0.15, True), ("slip", 0.02, False)])
def test_each_error_of_turning_has_its_stated_size(name, size, seen):
    assert getattr(TYPICAL, name) == size
    ideal, noisy = (rolled(replace(IDEAL, **{name: each}), -0.005, 0.005) for each in (0, size))
    turned, _, counted = noisy / np.where(ideal, ideal, 1) - 1
    assert (turned.min(), turned.max()) == pytest.approx((-size, size), rel=0.05)
    assert counted == pytest.approx(turned * seen, abs=1e-6)


def test_each_wheel_has_a_size_of_its_own_which_the_encoders_do_not_see():
    size = TYPICAL.wheel_size
    _, ideal_m, _ = rolled(IDEAL, 0.2, 0.2)
    turned, rolled_m, counted = rolled(replace(IDEAL, wheel_size=size), 0.2, 0.2)
    swing_m = turned * ROVER.body.track_m / 2
    left, right = (rolled_m - swing_m) / ideal_m - 1, (rolled_m + swing_m) / ideal_m - 1
    for wheel in (left, right):
        assert (wheel.min(), wheel.max()) == pytest.approx((-0.002, 0.002), rel=0.05)
    assert abs(np.corrcoef(left, right)[0, 1]) < 0.15
    assert not counted.any()


def test_slip_lasts_for_a_run():
    scene, body, gains = scene_of(polygon_ground("room", BOX)), bodies.make_body(ROVER), set()
    bodies.place(body, 3.0, 3.0, 0.0, 1)
    for _ in range(100):
        bodies.roll(scene, body, -0.1, 0.1, bodies.LONGEST_STEP_S)
        gains.add(body["slip_gain"])
    assert len(gains) == 1


def test_a_rough_rovers_aims_and_gyro_stray_as_stated():
    body, aims, gains, drifts = bodies.make_body(load_rover("home"), ROUGH), [], [], []
    for seed in range(400):
        bodies.place(body, 3.0, 3.0, 0.0, seed)
        strayed = np.degrees(body["sensors"]["aim"] - body["sensors"]["built_aim"])
        aims += list((strayed + 180) % 360 - 180)
        gains.append(body["gyro_gain"] - 1)
        drifts.append(60 * body["gyro_drift"])
    for drawn, size in ((aims, 3), (gains, 0.03), (drifts, 3)):
        assert (min(drawn), max(drawn)) == pytest.approx((-size, size), rel=0.05)


def test_turns_come_out_near_their_names_on_average():
    scene, body = scene_of(polygon_ground("room", BOX)), bodies.make_body(ROVER)
    brain, trace = make_brain(Policy(), ROVER), blank_trace(10)
    for action, degrees in ((actions.LEFT30, 30), (actions.RIGHT60, -60)):
        turns = []
        for seed in range(200):
            bodies.place(body, 3.0, 3.0, 180.0, seed)
            controller.start(brain, 0, 0)
            for step in [actions.AHEAD] * 3 + [action] + [actions.AHEAD] * 4:
                advance(Rig(scene, body, brain, trace, 300))
                controller.obey(brain, step)
            turns.append((math.degrees(body["heading"]) - 180) / degrees)
        assert np.mean(turns) == pytest.approx(1, abs=0.06)


def test_the_pace_ahead_is_five_decisions_and_a_fifth_of_a_metre_a_second_or_more():
    (run,) = evaluate(Policy(), [polygon_ground("room", BOX)], seconds=10, start=Pose(1, 3, 0))
    assert run.decisions >= 50
    assert run.path_m >= 2


def test_spinning_or_circling_passes_nothing():
    circling = Policy((Rule(0, 0, actions.LEFT60),))
    runs = evaluate(circling, load_grounds(["empty", "loop"]), runs=3)
    assert not any(run.crashed for run in runs)
    assert pass_rate(runs).passed == 0


def trace_along(points, reflexes=0):
    trace = np.zeros(len(points), ROW)
    trace["x_m"], trace["y_m"] = np.transpose(points)
    trace["layer"] = actions.LCS
    trace["layer"][1 : 1 + reflexes] = actions.REFLEX
    return trace


def test_progress_is_net_and_counts_either_way_round():
    track = load_ground("loop")
    line = shapely.LineString(track.centreline)

    def run(*legs_m, end="timeout"):
        stops = np.cumsum([3, *legs_m])
        along = np.concatenate([np.linspace(a, b, 2000) for a, b in itertools.pairwise(stops)])
        trace = trace_along(shapely.get_coordinates(line.interpolate(along % line.length)))
        return score(Setup(track, track.start, 0), trace, end, 0.1)

    assert run(61).progress_m == run(-61).progress_m == pytest.approx(61, abs=0.01)
    assert (run(61).passed, run(59).passed, run(90, -40).passed) == (True, False, False)
    assert not run(90, end="contact").passed


def test_a_room_asks_two_cells_a_square_metre_and_little_of_the_reflex():
    room = polygon_ground("room", affinity.translate(shapely.box(0, 0, 4, 4), -2, -2))
    cells = [(x / 2 + 0.25, y / 2 + 0.25) for x in range(-4, 4) for y in range(-4, 4)]

    def passes(count, reflexes):
        points = (cells[:count] * 4)[:101]
        return score(Setup(room, None, 0), trace_along(points, reflexes), "timeout", 0.1).passed

    assert (passes(32, 5), passes(31, 5), passes(32, 6)) == (True, False, False)


def test_wilsons_interval():
    assert Rate(90, 100).interval == pytest.approx((0.8256, 0.9448), abs=1e-4)
    assert Rate(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)


def test_the_same_seed_gives_the_same_runs_on_any_cores():
    grounds, policy = load_grounds(["room:1-3"]), load_policy("default")
    one, two, other = (
        evaluate(policy, grounds, runs=30, seconds=30, seed=seed, jobs=jobs)
        for seed, jobs in ((1, 1), (1, 3), (2, 1))
    )
    assert one == two != other


def test_the_default_policy_keeps_its_scores_on_unseen_grounds():
    """Below the figures in the docs by their sampling error."""
    policy = load_policy("default")
    assert pass_rate(evaluate(policy, load_grounds(["track:2001-2300"]))).share >= 0.985
    assert pass_rate(evaluate(policy, load_grounds(["room:2001-2300"]))).share >= 0.93


def test_the_simulator_and_the_pin_level_board_agree(make_board):
    """Both meet the same starts and the same errors, and each figure of the driving is compared."""
    grounds, policy = load_grounds(["track:1-8", "room:1-8"]), load_policy("default")
    fast = evaluate(policy, grounds, seconds=60)
    slow = evaluate_on_board(make_board(), policy, grounds, seconds=60)
    assert abs(pass_rate(slow).passed - pass_rate(fast).passed) <= 2
    assert summarise(slow).contacts == 0
    assert summarise(slow).reflex_share == pytest.approx(summarise(fast).reflex_share, abs=0.008)
    for figure in ("path_m", "decisions"):
        means = [
            np.mean([getattr(run, figure) / run.seconds for run in runs]) for runs in (fast, slow)
        ]
        assert means[1] == pytest.approx(means[0], rel=0.05)
