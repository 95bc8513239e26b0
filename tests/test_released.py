"""What a released Trundle stored opens whole."""

import json
import shutil
import tomllib
from contextlib import closing

import pytest

from tests.support.tools import ROOT
from trundle.deploy.install import deploy
from trundle.grounds import load_ground
from trundle.policy import load_policy, policy_text
from trundle.policy.brain import from_image, to_image
from trundle.report.saved import read_results
from trundle.rover import load_rover
from trundle.runs.trace import read_trace, trace_csv
from trundle.virtual.board import VirtualBoard

FIRST = ROOT / "tests/released/0.1.0"


@pytest.mark.parametrize("name", ["routed.toml", "trained.toml"])
def test_a_policy_is_written_again_to_the_letter(name):
    assert policy_text(load_policy(FIRST / name)) == (FIRST / name).read_text("utf-8")


def test_a_policys_image_is_written_again_to_the_byte():
    image, policy = (FIRST / "flash/policy.bin").read_bytes(), load_policy(FIRST / "routed.toml")
    assert (from_image(image), to_image(policy)) == (policy, image)
    assert (policy.route.episodes, len(policy.route.best_cm)) == (6, 21)


def test_a_rover_file_keeps_every_value():
    read = load_rover(FIRST / "ada.toml").model_dump(mode="json", exclude_unset=True)
    assert read == tomllib.loads((FIRST / "ada.toml").read_text("utf-8"))


def test_a_ground_keeps_its_shape_and_places():
    ground = load_ground(FIRST / "kitchen.toml")
    assert (ground.floor.area, ground.posts.tolist()) == (pytest.approx(18.8), [[4, 3.4, 0.02]])
    assert (ground.start, ground.goal) == ((0.6, 2, 0), (4.4, 2))


def test_a_log_is_written_again_to_the_letter():
    assert trace_csv(read_trace(FIRST / "log.csv")) == (FIRST / "log.csv").read_text("utf-8")


@pytest.mark.parametrize("name", ["evaluate.json", "route.json"])
def test_a_result_keeps_every_run(name):
    stored, runs = json.loads((FIRST / name).read_text())["runs"], read_results(FIRST / name).runs
    for record, run in zip(stored, runs, strict=True):
        assert (record.pop("trace") is None) == (run.trace is None)
        assert {key: getattr(run, key) for key in record} == record


@pytest.mark.parametrize("name", ["evaluate.json", "route.json", "train.json", "log.csv"])
def test_a_result_makes_a_report(trundle, name):
    assert trundle("report", FIRST / name, "--out", "r.html").status == 0


def test_a_board_keeps_its_name_calibration_policy_and_log_through_an_upgrade(tmp_path):
    flash = shutil.copytree(FIRST / "flash", tmp_path / "flash")
    with closing(VirtualBoard(flash)) as world:
        board = deploy(world, None).board
        assert (board.name, board.rover_text()) == ("ada", (FIRST / "ada.toml").read_text("utf-8"))
        assert board.pull() == load_policy(FIRST / "routed.toml")
        log = board.saved_log()
    assert (log.outcome, len(log.decisions), log.path_m) == ("button", 39, 1.135)
    assert log.decisions[-1] == (4920, 855, -575, 59776, 0x10, (*[1000] * 7, 331))
