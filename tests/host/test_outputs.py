"""No command replaces a file that the user would miss."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.tools import CASES, ROOT, named_files, snapshot
from trundle import outputs
from trundle.errors import InputError
from trundle.policy import load_policy, save_policy


@pytest.fixture
def work(trundle, tmp_path):
    """A folder with a file of each kind."""
    for name in ("kitchen.toml", "ada.toml", "routed.toml", "log.csv"):
        shutil.copy(ROOT / "tests/released/0.1.0" / name, name)
    shutil.copy(CASES / "two-rooms.png", "plan.png")
    shutil.copy("routed.toml", "locked.toml")
    Path("locked.toml").chmod(0o444)
    Path("notes.html").write_text("<title>My notes</title>")
    os.link("kitchen.toml", "twin.toml")
    Path("loop.toml").symlink_to("loop.toml")
    assert trundle("ground", "empty", "--out", "drawn.png").status == 0
    Path("map.yaml").write_text((CASES / "grey.yaml").read_text().replace("room.pgm", "drawn.png"))
    for folder, name in (("demo", "policy.toml"), ("t", "run-0001.csv"), ("r", "lcs-rolling.png")):
        Path(folder).mkdir()
        shutil.copy("log.csv", Path(folder, name))
    return tmp_path


def test_a_bad_output_is_refused_before_any_work(trundle, work, home, monkeypatch):
    for worker in ("training.trainer.train", "connect.connect", "routes.learner.Learner.episode"):
        monkeypatch.setattr(f"trundle.{worker}", lambda *_, **__: pytest.fail("it began"))
    before = snapshot(work, home)
    for line, words in {
        "train kitchen.toml --out kitchen.toml": "inputs",
        "train kitchen.toml --out twin.toml": "inputs",
        "train --out kitchen.toml": "no policy",
        "train --out locked.toml": "write-protected",
        "train --out default": "built-in",
        "train --out /dev/null": "not a regular file",
        "train --out /": "folder",
        "train --out loop.toml": "loop",
        f"train --out new/{'x' * 300}.toml": "255",
        "train --out p.toml --report notes.html": "no report",
        "pull --port virtual --out ada.toml": "no policy",
        "ground plan.png --scale 0.02 --out plan.png": "inputs",
        "ground map.yaml --out drawn.png": "inputs",
        "ground lounge --out plan.png": "no picture",
        "drive --port virtual --log routed.toml": "no log",
        "route a1 --out same.png --picture same.png": "would replace the policy",
        "route a1 --out new --traces new": "as a folder",
        "teach kitchen.toml --waypoints t/run-0001.csv --traces t --out p.toml": "inputs",
        "calibrate --port virtual --out routed.toml": "no rover file",
        "calibrate --port virtual --out reference": "built-in",
        "replay log.csv --out log.csv": "inputs",
        "replay log.csv --out t/run-0001.csv": "no list of decisions",
        "report log.csv --out notes.html": "no report",
        "evaluate default lounge --report notes.html": "no report",
        "evaluate default lounge --traces log.csv": "cannot write",
        "evolve --port virtual --out demo/policy.toml": "cannot write",
        "demo --out demo": "no policy",
        "reproduce lcs --out r": "no picture",
    }.items():
        assert trundle(*line.split()).refused(words), line
    assert snapshot(work, home) == before


def test_a_policy_is_improved_in_place_and_what_it_held_is_kept_and_named(trundle, work):
    earlier = Path("routed.toml").read_bytes()
    outcome = trundle("route", "trap", "--episodes=3", "--out=routed.toml")
    assert [path.read_bytes() for path in named_files(outcome.err)] == [earlier]
    assert trundle("route", "trap", "--policy=routed.toml", "--out=routed.toml").status == 0
    assert load_policy("routed.toml").route.episodes == 27


def test_our_own_pictures_reports_and_empty_files_are_replaced(trundle, work):
    Path("empty.html").touch()
    for _ in range(2):
        assert trundle("report", "log.csv", "--out", "empty.html").status == 0
        for name in ("drawn.png", "drawn.svg", "drawn.pdf"):
            assert trundle("ground", "a1", "--out", name).status == 0


def test_nothing_is_replaced_if_no_copy_can_be_kept(trundle, work, home):
    home.chmod(0o555)
    assert trundle("route", "a1", "--out=routed.toml").refused(home, "write-protected")


def test_save_policy_refuses_what_could_not_be_read_back(work):
    policy = load_policy("default")
    for rules, path, cause in [
        (replace(policy, rules=policy.rules[:1] * 1606), "big.toml", "at most 160"),
        (policy, "default", "built-in"),
        (policy, "kitchen.toml", "no policy"),
    ]:
        with pytest.raises(InputError, match=cause):
            save_policy(rules, Path(path))
    assert not Path("big.toml").exists()


def test_the_gate_knows_each_built_in_rover():
    built_in = {path.stem for path in (ROOT / "host/trundle/rover/builtin").iterdir()}
    assert built_in == set(outputs.ROVER.built_in)


def test_a_used_folder_of_traces_holds_only_the_new_runs_and_loses_none(trundle):
    drive = ("evaluate", "default", "lounge", "--seconds=9", "--traces=t", "--json")
    Path("first.json").write_text(trundle(*drive, "--runs=3").out)
    first = sorted(snapshot(Path("t")).values())
    assert "are now in" in trundle(*drive, "--seed=1").err
    assert [path.name for path in Path("t").glob("*.csv")] == ["run-0001.csv"]
    assert sorted(snapshot(*Path("t").glob("earlier-*")).values()) == first
    assert trundle("report", "first.json").refused("run-0001.csv", "is not run 1")


def test_stops_that_a_taught_route_leaves_out_are_named(trundle):
    teach = ("teach", CASES / "flat.toml", "--goal-radius=1", "--out=p.toml")
    outcome = trundle(*teach, "--waypoints", CASES / "three-stops.csv", "--json")
    assert outcome.json["left_out"] == [[4.37, 6], [5.17, 2]]
    assert "(4.37, 6.00), (5.17, 2.00)" in outcome.err
    assert trundle(*teach, "--goal=4,6", "--goal", "9,4").refused("--goal is given 2 times")
