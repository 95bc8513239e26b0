"""--plan, named places and tours, as a user types them."""

import json

import pytest

from tests.support.homes import BEFORE_NEAR_DOOR, NEAR_DOOR, write_flat
from tests.support.tools import ROOT, outside_data
from trundle.policy import load_policy

VIRTUAL = ("--port", "virtual")
TOUR = ("--start", "dock", "--goal", "kitchen", "--goal", "dock")


@pytest.fixture
def flat(tmp_path):
    return write_flat(tmp_path / "flat.toml")


def test_each_generated_home_has_its_own_plan_and_places(trundle, tmp_path):
    outcome = trundle(
        "evaluate", "default", "home:1-3", "--plan", "home:1-3", *TOUR, "--json", "--traces", "t"
    )
    runs = outcome.json["runs"]
    assert [run["end"] for run in runs] == ["goal"] * 3
    assert len({tuple(run["goals"][0]) for run in runs}) == 3
    assert outcome.json["reflex_alone"]["passed"] < 3
    (tmp_path / "r.json").write_text(outcome.out)
    assert trundle("report", "r.json", "--out", "r.html").status == 0
    assert (tmp_path / "r.html").read_text("utf-8").count('class="path thought"') == 3


def test_with_no_plan_a_far_goal_gets_a_plain_word(trundle, flat):
    assert "--plan" in trundle("evaluate", "default", "home:1-3", *TOUR, "--runs", 6).err
    assert "--plan" in trundle("drive", *VIRTUAL, "--ground", flat, *TOUR, "--seconds", 2).err
    assert trundle("deploy", *VIRTUAL, "--goal", "1,1").refused("needs --plan")


def test_route_learns_a_shut_door_and_explain_tells_of_it(trundle, flat, tmp_path):
    shut = write_flat(tmp_path / "shut.toml", NEAR_DOOR)
    route = ("route", shut, "--plan", flat, "--goal", "kitchen", "--episodes", 3)
    runs = trundle(*route, "--out", "p.toml", "--picture", "p.png", "--json").json["runs"]
    assert runs[2]["path_m"] < runs[0]["path_m"]
    assert "to be shut" in trundle("explain", "p.toml").out


def test_a_drive_that_learns_stores_its_lessons(trundle, flat, tmp_path):
    shut = write_flat(tmp_path / "shut.toml", NEAR_DOOR)
    trundle("push", "default", *VIRTUAL)
    drive = ("drive", *VIRTUAL, "--ground", shut, "--plan", flat, "--goal", "kitchen", "--json")
    result = trundle(*drive, "--learn").json
    assert (result["end"], result["stored"], result["judged_by"]) == ("goal", True, "true pose")
    trundle("pull", *VIRTUAL, "--out", "p.toml")
    assert load_policy(tmp_path / "p.toml").home.lessons
    assert trundle(*drive).json["path_m"] < result["path_m"]


def test_the_round_trip_on_a_real_map(trundle):
    path = outside_data("homes/lee/upstairs.yaml")
    trundle("push", "default", *VIRTUAL)
    trip = ("--start", "0.5,-1,180", "--goal", "-8,-0.5", "--goal", "0.5,-1")
    result = trundle("drive", *VIRTUAL, "--plan", path, *trip, "--json").json
    assert (result["end"], result["path_m"] > 24) == ("goal", True)


def test_the_example_program_survives_a_deploy_and_runs(trundle, flat):
    program = ROOT / "examples/errand.py"
    assert (
        "your program"
        in trundle("deploy", "default", *VIRTUAL, "--plan", flat, "--program", program).out
    )
    assert "your program" in trundle("deploy", *VIRTUAL, "--name", "ada").out
    outcome = trundle("drive", *VIRTUAL, "--ground", flat, "--button")
    assert outcome.status == 0
    for line in ("kitchen: arrived", "nearest thing:", "roaming: done", "dock: arrived"):
        assert line in outcome.err
    gone = trundle("deploy", *VIRTUAL, "--no-program", "--no-plan").out
    assert (gone.count("What it had before"), "Its button" in gone) == (2, False)


def test_a_ground_may_put_places_and_things_on_a_map(trundle, tmp_path):
    picture = json.dumps(str(ROOT / "tests/cases/two-rooms.png"))
    (tmp_path / "g.toml").write_text(f"version = 1\nmap = {picture}\n")
    assert trundle("ground", "g.toml").refused("scale_m")
    bare = trundle("ground", ROOT / "tests/cases/two-rooms.png", "--scale", 0.02, "--json").json
    things = "obstacles = [[[1, 1], [1.5, 1], [1.5, 1.5], [1, 1.5]]]\n[places]\nsofa = [1.2, 1.2]"
    (tmp_path / "g.toml").write_text(f"version = 1\nmap = {picture}\nscale_m = 0.02\n{things}")
    result = trundle("ground", "g.toml", "--json").json
    assert (result["walls"], result["floor_m2"]) == (
        bare["walls"] + 4,
        pytest.approx(bare["floor_m2"] - 0.25),
    )
    assert any("the place sofa" in remark for remark in result["remarks"])


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (("--goal", "kichen"), "kitchen"),
        (("--start", "kitchen", "--goal", "dock"), "no heading"),
        (("--start", "dock", "--goal", "2.2,0.8"), "keep-out"),
        (("--start", "2.2,0.8,0", "--goal", "dock"), "keep-out"),
        (("--goal", "kitchen", "--goal-radius", 0.1), "0.2 or more"),
        (("--goal", "kitchen") * 17, "limit of 16"),
    ],
)
def test_an_errand_that_cannot_be_run_is_refused(trundle, tmp_path, words, told):
    flat = write_flat(tmp_path / "f.toml", keys=f"keep_out = {BEFORE_NEAR_DOOR}")
    assert trundle("evaluate", "default", flat, "--plan", flat, *words).refused(told)
    assert trundle("deploy", *VIRTUAL, "--plan", flat, *words).refused(told)


def test_a_program_that_does_not_compile_is_refused(trundle, tmp_path):
    (tmp_path / "p.py").write_text("import rover\nrover.go(\n'a' 1)")
    assert trundle("deploy", *VIRTUAL, "--program", "p.py").refused("p.py", "line 3")
