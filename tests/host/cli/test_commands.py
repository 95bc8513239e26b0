"""The command line, as a user or a script meets it."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.workloads import hundred_rules
from tests.support.tools import CASES, outside_data, snapshot
from trundle.policy import Policy, save_policy
from trundle.policy.text import default_path

VIRTUAL = ("--port", "virtual")


def test_help_imports_nothing_heavy():
    program = "import sys; from trundle.cli.app import run; run(['--help']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "evaluate" in modules
    assert not {"numpy", "numba", "pydantic", "matplotlib", "rich", "serial"} & set(modules)


@pytest.mark.parametrize("port", [(), VIRTUAL], ids=["simulator", "board"])
def test_evaluate_gives_runs_and_traces(trundle, port):
    options = ("--runs", 2, "--seconds", 20, "--start", "-0.0,2,90", "--traces", "t r", "--json")
    runs = trundle("evaluate", "default", "loop", *options, *port).json["runs"]
    assert [(run["ground"], run["end"], round(run["seconds"])) for run in runs] == [
        ("loop", "timeout", 20)
    ] * 2
    with Path(runs[1]["trace"]).open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == runs[1]["decisions"] + 1
    assert [float(rows[0][key]) for key in ("t_s", "x_m", "y_m", "heading_deg")] == [0, 0, 2, 90]
    assert {row["layer"] for row in rows} <= {"reflex", "lcs"}


@pytest.mark.parametrize("port", [(), VIRTUAL], ids=["simulator", "board"])
def test_contact_ends_a_run(trundle, port):
    """Head on into a wedge's edge, which echoes nothing and lies between the IR beams."""
    wedge = "[[[2, 2], [3.5, 1.97], [3.5, 2.03]]]"
    Path("g.toml").write_text(
        f"version = 1\noutline = [[0,0],[6,0],[6,4],[0,4]]\nobstacles = {wedge}"
    )
    result = trundle("evaluate", "reflex", "g.toml", "--start", "1.5,2,0", "--json", *port).json
    assert [(run["end"], run["passed"], round(run["path_m"], 1)) for run in result["runs"]] == [
        ("contact", False, 0.4)
    ]


def test_pull_after_push_gives_the_same_bytes(trundle):
    Path("typed.toml").write_bytes(default_path().read_bytes().replace(b"\n", b" # note\r\n"))
    assert trundle("push", "typed.toml", *VIRTUAL).status == 0
    assert trundle("pull", *VIRTUAL, "--out", "new/pulled.toml").status == 0
    assert Path("new/pulled.toml").read_bytes() == default_path().read_bytes()


def test_verify_finds_no_mismatch_in_100000_decisions(trundle):
    result = trundle("verify", "default", *VIRTUAL, "--json").json
    assert (result["decisions"], result["mismatches"]) == (100_000, 0)


def test_bad_input_gets_one_line_and_changes_nothing(trundle, home, tmp_path):
    trundle("push", "default", *VIRTUAL)
    Path("bad.toml").write_text(default_path().read_text()[:-40])
    Path("bad.yaml").write_text("image: gone.pgm")
    Path("kept.toml").write_text("precious")
    before = snapshot(home, tmp_path)
    for line, words in {
        "push bad.toml --port virtual": ["bad.toml", "TOML"],
        "deploy bad.toml --port virtual": ["bad.toml"],
        "deploy default --port virtual --rover bad.toml": ["bad.toml"],
        "deploy default --port virtual --name a/b": ["name"],
        "verify gone.toml --port virtual": ["gone.toml", "No such file"],
        "train bad.yaml --out kept.toml": ["bad.yaml", "resolution"],
        "train --out kept.toml --rover bad.toml": ["bad.toml"],
        "train --out kept.toml/policy.toml": ["cannot write"],
        "train --out .": ["folder"],
        "evaluate default lunge": ["did you mean 'lounge'"],
        "evaluate default lounge --start 1,2": ["X,Y,DEG"],
        "evaluate default lounge --start 0.3,2,0 --traces out": ["inside a wall"],
        "evaluate default lounge --seconds nan": ["--seconds"],
        "evaluate default lounge --runs 0": ["--runs"],
        "evaluate default lounge --port /dev/ttyUSB0": ["true pose"],
        "evaluate default room:1-999999": ["5000"],
        "ground lounge --out picture.doc": [".png"],
        "replay kept.toml": ["no column named 'left_m'"],
        "calibrate --port virtual --only motor": ["motors"],
        "evalute": ["evaluate"],
    }.items():
        assert trundle(*line.split()).refused(*words)
    assert snapshot(home, tmp_path) == before


def test_a_start_in_a_wall_leaves_a_blank_virtual_board_blank(trundle, home):
    assert trundle("drive", *VIRTUAL, "--start", "0,0,0").refused("inside a wall")
    assert snapshot(home) == {}


def test_a_missing_board_is_status_1(trundle):
    outcome = trundle("push", "default")
    assert (outcome.status, "no board found" in outcome.err) == (1, True)


def test_a_drive_is_logged_and_replays_to_the_same_decisions(trundle):
    six = CASES / "six-rules.toml"  # it is not curious, so its ranges alone decide
    trundle("push", six, *VIRTUAL)
    drive = trundle("drive", *VIRTUAL, "--seconds", 60, "--log", "log.csv", "--json").json
    assert (drive["end"], drive["seconds"]) == ("timeout", 60)
    text = Path("log.csv").read_text()
    resaved = "\ufeffMy log\n\n" + text.upper().replace(",", ";").replace(".", ",") + ";;;\n"
    Path("resaved.csv").write_text(resaved, "utf-8", newline="\r\n")
    for log in ("log.csv", "resaved.csv"):
        replayed = trundle("replay", log, "--policy", six, "--out", "again.csv", *VIRTUAL, "--json")
        assert replayed.json["mismatches"] == 0
        again = [line.split(",")[1:] for line in Path("again.csv").read_text().splitlines()]
        assert again[2:] == [line.split(",")[4:6] for line in text.splitlines()[2:]]


def test_real_sonar_readings_give_the_same_decisions_on_board_and_host(trundle):
    log = outside_data("uci/sensor_readings_24.data")
    columns = "S18,S15,S14,S14,S12,S12,S11,S8"
    save_policy(Policy(hundred_rules()), Path("restless.toml"))  # the default mostly goes ahead
    for policy in ("default", "restless.toml"):
        options = ("--policy", policy, "--columns", columns, *VIRTUAL, "--json")
        result = trundle("replay", log, *options).json
        assert (result["decisions"], result["mismatches"]) == (5456, 0)
    assert len(result["actions"]) > 1


def test_ground_counts_cells_and_draws(trundle):
    result = trundle(
        "ground", outside_data("ros/tb3_world/map.yaml"), "--out", "g.png", "--json"
    ).json
    assert result["cells"] == {"free": 7939, "occupied": 795, "unknown": 138722}
    assert Path("g.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("port", [(), ("--port", "virtual")], ids=["simulator", "board"])
def test_noise_is_named_or_read_from_a_file(trundle, port):
    def path_m(*options):
        line = "evaluate default lounge --seconds 20 --json"
        return trundle(*line.split(), *port, *options).json["runs"][0]["path_m"]

    Path("same.toml").write_text("version = 1\nslip = 0.02\n")
    Path("more.toml").write_text("version = 1\nrange_m = 0.2\n")
    assert path_m() == path_m("--noise", "typical") == path_m("--noise", "same.toml")
    assert path_m("--ideal") == path_m("--noise", "ideal")
    assert (
        len({path_m("--noise", each) for each in ("typical", "rough", "ideal", "more.toml")}) == 4
    )


@pytest.mark.parametrize(
    "line",
    ["evaluate default lounge", "train --out p.toml --generations 1", "route trap --episodes 2"],
)
def test_each_command_that_simulates_takes_noise(trundle, line):
    assert trundle(*line.split(), "--noise", "ruogh").refused("did you mean 'rough'")
    Path("bad.toml").write_text("version = 1\nslip = 3\n")
    assert trundle(*line.split(), "--noise", "bad.toml").refused("bad.toml", "slip")
    rough, typical = (
        trundle(*line.split(), "--json", "--noise", n).json for n in ("rough", "typical")
    )
    assert rough != typical


def test_a_ground_may_have_drops(trundle):
    Path("stairs.toml").write_text(
        "version = 1\noutline = [[0, 0], [4, 0], [4, 3], [0, 3]]\n"
        "drops = [[[3, 0], [4, 0], [4, 3], [3, 3]]]\n"
    )
    assert "vvv" in trundle("ground", "stairs.toml", "--out", "stairs.png").out
    assert trundle("ground", "stairs.toml", "--start", "3.5,1,0").refused("off the floor")
    line = "evaluate default stairs.toml --runs 5 --report stairs.html --json"
    assert trundle(*line.split()).json["falls"] == 5
    assert "5 falls" in Path("stairs.html").read_text("utf-8")
    assert trundle(*line.split(), "--rover", "home").json["falls"] == 0
