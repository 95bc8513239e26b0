"""Fewer sensors, a rectangle and other encoders, in the simulator and on the command line."""

import math
from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image
from shapely import affinity

from tests.support.rovers import NO_ENCODERS, rover_file, rover_with
from trundle.grounds import Pose, load_ground, load_grounds
from trundle.policy import Learning, Policy, load_policy
from trundle.policy.brain import policy_of
from trundle.policy.conditions import condition_words
from trundle.policy.fitting import fitted
from trundle.policy.text import default_path
from trundle.rover import load_rover, mounting
from trundle.runs.task import draw_setups
from trundle.sim import body as bodies
from trundle.sim.evaluate import evaluate
from trundle.sim.noise import IDEAL
from trundle.sim.scene import scene_of
from trundle.sim.simulation import Simulation
from trundle.training.trainer import train
from trundle_core import parts

KIT = load_rover("kit")


def mentioned(policy):
    return {name for rule in policy.rules for name in condition_words(rule)}


def test_a_rectangle_touches_just_what_its_outline_does():
    room, body, random = load_ground("room:2"), bodies.make_body(KIT), np.random.default_rng(0)
    shape, scene, near_misses, contacts = mounting.outline(KIT.body), scene_of(room), 0, 0
    for *spot, heading_deg in room.random_starts(0.05, 150, random):
        for x_m, y_m in spot + random.normal(0, 0.3, (8, 2)):
            if not shapely.contains_xy(room.free, x_m, y_m):
                continue
            placed = affinity.translate(affinity.rotate(shape, heading_deg, (0, 0)), x_m, y_m)
            if room.free.covers(placed.buffer(1e-3)) != room.free.covers(placed.buffer(-1e-3)):
                continue
            bodies.stand(body, x_m, y_m, heading_deg)
            clear = bodies.move(scene, body, 0.0, 0.0, 0.03)
            assert clear == room.free.covers(placed)
            contacts += not clear
            near_misses += clear and not room.free.covers(shapely.Point(x_m, y_m).buffer(0.16))
    assert min(contacts, near_misses) > 20


def test_its_tail_swings_into_a_wall_that_its_side_clears():
    scene, body = scene_of(load_ground("empty")), bodies.make_body(KIT, IDEAL)
    bodies.place(body, 2.0, 0.12, 0.0, 0)
    assert bodies.move(scene, body, 0.007, 0.007, 0.03)
    while bodies.move(scene, body, -0.001, 0.001, 0.03):
        assert body["heading"] < 1
    tail_m, side_m = KIT.body.box_m[1:]
    swung_m = tail_m * math.sin(body["heading"]) + side_m * math.cos(body["heading"])
    assert swung_m == pytest.approx(0.12, abs=0.003)


def test_a_sensor_that_is_left_out_reads_very_far_and_no_rule_mentions_it():
    lounge, trained = load_ground("lounge"), train(rover=KIT, generations=3).policy
    (run,) = evaluate(trained, [lounge], rover=KIT, keep_traces=True)
    seeing = (run.trace["ranges_mm"] < 1000).any(axis=0)
    assert set(np.flatnonzero(seeing)) == set(KIT.numbered)
    covering = Simulation(Policy(learning=Learning()), KIT)
    covering.race(draw_setups(lounge, KIT.body.radius_m)[0], parts.LEARN_LCS)
    for policy in (trained, load_policy("default", KIT), policy_of(covering.brain)):
        assert set() < mentioned(policy) <= set(KIT.sensors)


def test_a_fitted_policy_drives_just_as_it_did():
    rover = rover_with({"sensors.left": None, "sensors.ahead_right": None})
    whole, rooms = load_policy("default"), load_grounds(["room:1-4"])
    assert mentioned(fitted(whole, rover)) < mentioned(whole)
    assert evaluate(fitted(whole, rover), rooms, rover=rover) == evaluate(whole, rooms, rover=rover)


@pytest.mark.parametrize(
    ("rover", "rules"),
    [("reference",) * 2, ("home", "reference"), ("kit",) * 2, ("eight-sonars",) * 2],
)
def test_default_means_the_rules_trained_for_that_rover(trundle, tmp_path, rover, rules):
    calibrated = rover_file(tmp_path, {"body.track_m": 0.135}, rover)
    assert default_path(load_rover(calibrated)).stem == rules
    result = trundle("evaluate", "default", "track:1-60", "--rover", rover, "--json").json
    assert sum(run["passed"] for run in result["runs"]) >= 48


def test_a_deploy_and_a_push_take_the_boards_own_default(trundle):
    assert trundle("deploy", "default", "--rover", "kit", "--port", "virtual").status == 0
    for command in ([], ["push", "reflex", "--unsafe"], ["push", "default"]):
        assert not command or trundle(*command, "--port", "virtual").status == 0
        trundle("pull", "--out", "p.toml", "--port", "virtual")
        assert (load_policy("p.toml") == load_policy("default", KIT)) == ("reflex" not in command)


def test_with_no_encoders_its_pace_follows_the_battery_and_it_takes_no_goal(trundle, tmp_path):
    path, open_floor = rover_file(tmp_path, NO_ENCODERS, "kit"), [load_ground("empty")]
    how = {"runs": 30, "seconds": 10, "start": Pose(0.5, 2, 0)}
    governed, loose = (
        np.ptp([run.path_m for run in evaluate(Policy(), open_floor, rover=rover, **how)])
        for rover in (KIT, load_rover(path))
    )
    assert governed < 0.05 < 0.3 < loose
    trundle("evaluate", "default", "empty", "--goal", "1,1", "--rover", path).refused("only roam")
    trundle("deploy", "--plan", "home:1", "--rover", path, "--port", "virtual").refused("only roam")


def test_the_command_copies_checks_and_draws_a_rover(trundle):
    told = trundle("rover", "kit", "--out", "mine.toml", "--picture", "mine.png")
    assert all(words in told.out for words in ("stopping distance", "GPIO", "the reflex alone"))
    assert load_rover("mine.toml") == KIT
    assert Image.open("mine.png").width > 1000
    result = trundle("rover", "mine.toml", "--json").json
    assert result["pins"]["13"] == ["motors.pwm_pins #2"]
    assert result["stopping_m"] == pytest.approx(0.2 * 0.09 + 0.2**2 / 4)


def test_all_of_a_files_faults_are_told_at_once(trundle, tmp_path):
    faults = {
        "body.front_m": 0.24,
        "pace.ahead_m_s": 0.9,
        "motors.pwm_pins": [32, 6],
        "sensors.left.trip_m": None,
        "gyro.sda": 4,
    }
    told = trundle("rover", rover_file(tmp_path, faults, "kit"), "--out", "copy.toml")
    told.refused("less than length_m", "top_speed", "flash", "needs a trip_m", "sda_pin")
    assert not Path("copy.toml").exists()


def test_an_unsafe_rover_is_described_and_then_refused(trundle, tmp_path):
    told = trundle("rover", rover_file(tmp_path, {"sensors.left.aim_deg": -70}))
    assert (told.status, "GPIO" in told.out, "looks right" in told.err) == (2, True, True)


def test_improve_finds_a_mounting_that_can_be_built_and_touches_less(trundle, tmp_path):
    short = {f"sensors.{name}.trip_m": 0.2 for name in ("left", "right")}
    path = rover_file(tmp_path, short, "kit")
    result = trundle("rover", path, "--improve", "--tries", 25, "--out", "new.toml", "--json").json
    assert result["reflex_alone"]["contacts"] < result["contacts_before"] / 2
    assert any("screw" in move for move in result["moves"])
    better = load_rover("new.toml")
    assert (better.twins is not None, list(mounting.building_faults(better))) == (True, [])
    assert "# ENA and ENB" in Path("new.toml").read_text()
