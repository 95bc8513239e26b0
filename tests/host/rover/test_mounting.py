import pytest

from tests.support.mounting import drawing, faults
from tests.support.rovers import rover_with
from tests.support.tools import ROOT
from trundle.rover import load_rover
from trundle.rover.hazards import hazards


@pytest.mark.parametrize("name", ["reference", "home", "eight-sonars"])
def test_the_parts_fit_and_see_past_each_other(name):
    assert faults(load_rover(name)) == []
    assert list(hazards(load_rover(name))) == []


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"cross_right.position_deg": 50, "cross_right.recess_m": 0}, "cross_right sticks out"),
        ({"left.position_deg": 40, "left.aim_deg": 40}, "left overlaps front_left"),
        ({"left.position_deg": 58, "left.recess_m": 0.005}, "left stands before ahead_left"),
    ],
)
def test_a_bad_mounting_would_be_found(changes, fault):
    assert fault in faults(rover_with({f"sensors.{key}": each for key, each in changes.items()}))


def test_the_manual_draws_the_shipped_mounting():
    assert (ROOT / "docs" / "mounting.svg").read_text("utf-8") == drawing(load_rover("home"))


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
