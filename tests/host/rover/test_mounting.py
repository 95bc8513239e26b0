import pytest

from tests.support.rovers import rover_with
from trundle.rover import load_rover
from trundle.rover.hazards import hazards
from trundle.rover.mounting import blind_corners, blind_lanes, blind_slants, building_faults, decks


@pytest.mark.parametrize("name", ["reference", "home", "eight-sonars", "kit"])
def test_the_parts_fit_and_see_past_each_other(name):
    assert list(building_faults(load_rover(name))) == []
    assert list(hazards(load_rover(name))) == []


def test_a_part_that_sticks_out_or_is_in_anothers_way_is_found():
    jutting = {"sensors.cross_right.position_deg": 50, "sensors.cross_right.recess_m": 0}
    assert "cross_right sticks out" in next(building_faults(rover_with(jutting)))
    assert max(decks(load_rover()).values()) == 1
    for place in ({"position_deg": 40, "aim_deg": 40}, {"position_deg": 58, "recess_m": 0.005}):
        crowded = rover_with({f"sensors.left.{key}": each for key, each in place.items()})
        assert decks(crowded) != decks(load_rover())
    assert decks(load_rover(), 1) is None


def test_one_sonar_is_blind_to_slanting_walls_and_to_legs_by_its_wheels():
    gone = ("left", "front_left", "front_right", "right")
    lone = rover_with({f"sensors.{name}": None for name in gone}, "kit")
    assert blind_slants(lone) == [(-80, -23), (23, 80)]
    right, left = blind_lanes(lone)
    assert (right[0], left[1], 0.04 < left[0] < 0.07) == (-0.165, 0.165, True)
    assert blind_lanes(load_rover()) == []


def test_only_beams_that_cross_see_a_corner_met_head_on():
    fanned = {"sensors.cross_left.position_deg": 25, "sensors.cross_right.position_deg": -25}
    ((right, left),) = blind_corners(rover_with(fanned))
    assert (right < 0 < left, blind_corners(load_rover())) == (True, [])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"body.casters_m": [0.07, -0.07]}, "leads the foremost wheel or caster"),
        ({"cliffs.left.position_deg": 30}, "not outside its left wheel"),
        ({"cliffs.right.position_deg": 52}, "not outside its right wheel"),
        ({"cliffs.left.pin": 36}, "octal PSRAM"),
    ],
)
def test_a_rover_that_would_fall_or_crash_its_chip_is_named(changes, words):
    assert words in " ".join(hazards(rover_with(changes, "home")))


def test_an_s3_without_octal_psram_may_use_those_pins():
    assert not list(
        hazards(rover_with({"cliffs.left.pin": 36, "board.octal_psram": False}, "home"))
    )
