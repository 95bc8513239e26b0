"""Bad input, a damaged cache and a signal each get a plain word, and limits come quickly."""

import json
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

import trundle.gym  # noqa: F401
from tests.support.rovers import rover_text
from tests.support.tools import CASES, ROOT
from trundle.cli import app
from trundle.connect import connect, virtual_flash
from trundle.errors import BoardError, InputError
from trundle.grounds import load_ground, names
from trundle.policy import load_policy
from trundle.policy.conditions import LEVEL_WORDS, condition_words
from trundle.policy.text import RULE_ACTION_NAMES
from trundle.rover import SENSOR_NAMES
from trundle.rover.file import parse_rover
from trundle.runs.trace import read_trace
from trundle.sim.evaluate import evaluate
from trundle.sim.noise import Noise
from trundle.spelling import suggestion
from trundle.virtual import interpreter

TRUNDLE = (sys.executable, "-m", "trundle")


@pytest.mark.parametrize(
    ("typed", "known", "meant"),
    [
        *((word, LEVEL_WORDS, None) for word in ("near", "not very far", "not close", "very near")),
        ("very clsoe", LEVEL_WORDS, "very close"),
        ("very_far", LEVEL_WORDS, "very far"),
        *((word, RULE_ACTION_NAMES, None) for word in ("left90", "right", "back", "lefts45")),
        ("Rigth 60", RULE_ACTION_NAMES, "right60"),
        *((word, SENSOR_NAMES, None) for word in ("rear_left", "back_right", "front")),
        ("radius_cm", ["radius_m"], None),
    ],
)
def test_only_a_respelling_is_suggested(typed, known, meant):
    assert suggestion(typed, known) == meant


def test_a_pair_of_levels_reads_either_way_round(tmp_path):
    text = (
        (CASES / "six-rules.toml").read_text().replace("very close or close", "close or Very close")
    )
    (tmp_path / "p.toml").write_text(text)
    assert condition_words(load_policy(tmp_path / "p.toml").rules[0]) == {
        "front_left": "very close or close"
    }


def test_the_examples_of_formats_load(tmp_path):
    text = (ROOT / "docs/formats.md").read_text("utf-8")
    policy, ground = re.findall(r"^```toml\n(.*?)^```", text, re.M | re.S)
    (tmp_path / "p.toml").write_text(policy)
    (tmp_path / "g.toml").write_text(ground)
    assert load_policy(tmp_path / "p.toml").rules and load_ground(tmp_path / "g.toml").goal


def test_a_rover_file_gives_all_its_faults_at_once():
    faults = {
        "wheels.top_speed_m_s": 50,
        "motors.enable_pin": 7,
        "sensors.left.pin": 39,
        "sensors.right.kind": "lidar",
    }
    text = (
        rover_text(faults)
        .replace("radius_m", "radius")
        .replace("sensors.cross_left", "sensors.cross_lft")
    )
    with pytest.raises(InputError) as refusal:
        parse_rover(text, "r.toml")
    told = str(refusal.value).split(" | ")
    wanted = ["mean 'radius_m'", "top_speed", "mean 'cross_left'", "lidar", "flash", "already"]
    assert [word in line for word, line in zip(wanted, told, strict=True)] == [True] * 6


@pytest.mark.parametrize(
    "call",
    [
        lambda: gymnasium.make("trundle/Drive-v0", noise=0.5),
        lambda: gymnasium.make("trundle/Drive-v0", start=(1, 2)),
        lambda: gymnasium.make("trundle/Route-v0", goal="kitchen"),
        lambda: Noise(lost_echoes=1.5),
        lambda: Noise(slip=float("nan")),
        lambda: evaluate(load_policy("reflex"), [load_ground("a1")], seconds=float("inf")),
        lambda: evaluate(load_policy("reflex"), [load_ground("a1")], runs=10**9),
    ],
)
def test_the_library_refuses_bad_values_by_name(call):
    with pytest.raises(InputError, match=r"noise|start|goal|seconds|runs"):
        call()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ground room:1-5000", "not a range"),
        ("evaluate default room:1-5000 --runs 100", "100,000"),
        ("evaluate default room:1-5000 track:1-5000 a1", "10,000 grounds"),
        ("evaluate default room:1-5000 gone.toml", "gone.toml"),
        ("reproduce drivers --grounds 5000 --runs 100", "100,000"),
        ("route a1 --episodes 1000 --seconds 36000", "1,000,000 s"),
        ("evaluate default a1 --scale nan", "--scale"),
        ("explain /dev/zero", "limit"),
    ],
)
def test_what_is_past_a_limit_is_refused_before_any_ground_is_made(
    trundle, monkeypatch, line, words
):
    monkeypatch.setattr(names, "generate", lambda *_: pytest.fail("it began"))
    assert trundle(*line.split()).refused(words)


def peak_mb(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_noisy_image_is_refused_without_tracing_its_outline(trundle):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(2000, 2000), dtype="u1")).save(
        "n.png"
    )
    assert peak_mb(lambda: trundle("ground", "n.png", "--scale=0.02").refused("speckle")) < 40


def test_more_runs_in_a_report_take_no_more_traces(trundle):
    def report(runs):
        assert (
            trundle(
                "evaluate", "default", "loop", f"--runs={runs}", "--jobs=1", "--report=r.html"
            ).status
            == 0
        )

    report(1)
    assert peak_mb(lambda: report(600)) < 1.5 * peak_mb(lambda: report(150))


def test_a_damaged_virtual_flash_mends_itself(trundle):
    trundle("push", "default", "--port=virtual")
    for name in ("a/setup.json", "identity.json", "a/trundle_core/lcs.mpy"):
        (virtual_flash() / name).write_text("")
        assert trundle("pull", "--port=virtual", "--out=p.toml").status == 0


def test_a_read_only_data_folder_gets_one_line(trundle, home):
    (home / "virtual-flash").write_text("")
    assert trundle("push", "default", "--port=virtual").refused("virtual-flash")


def test_a_missing_interpreter_is_installed_again(tmp_path, monkeypatch):
    monkeypatch.delenv(interpreter.SETTING, raising=False)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    prefix = tmp_path / f"micropython-{interpreter.RELEASE}"
    prefix.mkdir()
    (prefix / "ready").touch()
    assert interpreter.mpy_version(interpreter.micropython.__wrapped__()) & 0xFF == 6
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: prefix / "ready")
    with pytest.raises(BoardError, match="can be written in"):
        interpreter.micropython.__wrapped__()


def test_a_damaged_or_unwritable_cache_of_compiled_code_does_no_harm(tmp_path):
    program = "from trundle_core import plane; print(plane.hypotenuse(0, 500))"

    def run(cache):
        settings = os.environ | {"XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output([sys.executable, "-c", program], env=settings, text=True)

    right = run(tmp_path)
    for pattern, length in (("*.nbi", 0), ("*.nbc", 100)):
        (path,) = tmp_path.rglob(pattern)
        whole = path.stat().st_size
        os.truncate(path, length)
        assert (run(tmp_path), path.stat().st_size > whole / 2) == (right, True)
    assert run(path) == right == "500\n"


def test_an_ascii_terminal_and_a_full_disk_get_no_traceback():
    explain = [*TRUNDLE, "explain", "default", "--ranges", "1,0.1,1,1,1,1,1,1"]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert b"Decision" in subprocess.check_output(explain, env=ascii_only)
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(explain, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "trundle: No space left on device\n")


def test_a_fault_of_our_own_gets_one_line(monkeypatch, capsys):
    monkeypatch.setattr(app, "run", lambda _: 1 / 0)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit, match="1"):
        app.main()
    (line,) = capsys.readouterr().err.splitlines()
    assert "ZeroDivisionError" in line


# Sends itself a signal once the function named has been called so many times.
SIGNALLED = """
import itertools, os, pkgutil, sys
from trundle.cli.app import main
owner, name, calls, number = sys.argv[1:5]
del sys.argv[1:5]
owner, counter = pkgutil.resolve_name(owner), itertools.count(1)
plain = getattr(owner, name)
def signalling(*arguments, **options):
    result = plain(*arguments, **options)
    if next(counter) == int(calls):
        os.kill(os.getpid(), int(number))
    return result
setattr(owner, name, signalling)
main()
"""


def signalled(folder, owner, name, calls, number, line):
    command = [sys.executable, "-c", SIGNALLED, owner, name, str(calls), str(int(number))]
    settings = os.environ | {"XDG_DATA_HOME": str(folder / "data")}
    return subprocess.run(
        [*command, *line.split()],
        cwd=folder,
        env=settings,
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
def test_a_signal_in_the_midst_of_the_boards_lock_step_loses_nothing(tmp_path, monkeypatch, number):
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path / "data/trundle")
    with connect("virtual", unsafe=True) as board:
        six = load_policy(CASES / "six-rules.toml")
        board.push(lone := replace(six, rules=six.rules[2:3]))
    line = "drive --learn --unsafe --port virtual --log log.csv"
    done = signalled(tmp_path, "trundle.virtual.process:Process", "reply", 15_000, number, line)
    assert (done.returncode, "Stored what it learned" in done.stderr) == (130, True), done.stderr
    assert 30 < read_trace(tmp_path / "log.csv")["t_s"][-1] < 500
    with connect("virtual") as board:
        assert board.pull() != lone


def test_sigterm_ends_a_training_as_ctrl_c_does(tmp_path):
    line = "train lounge --out p.toml --json"
    done = signalled(
        tmp_path, "trundle.training.curriculum:Curriculum", "run", 8, signal.SIGTERM, line
    )
    assert (done.returncode, json.loads(done.stdout)["interrupted"]) == (0, True)
    assert load_policy(tmp_path / "p.toml").rules
