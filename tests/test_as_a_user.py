"""The wheel, the demo and the manual's own commands, each in a process of its own."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from PIL import Image

from benchmarks.browser import watching
from tests.support.tools import ROOT
from trundle.virtual.server import serve_in_background


@pytest.fixture
def shell(tmp_path):
    def run(*command, **settings):
        tools = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {
            "PATH": tools,
            "XDG_DATA_HOME": str(tmp_path / "data"),
            **settings,
        }
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=500
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_a_wheel_holds_every_file_and_deploys(shell, tmp_path):
    shell("python", "-m", "build", "--outdir", "dist", ROOT)  # by way of a source archive
    shell(
        "python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        "site",
        *tmp_path.glob("dist/*.whl"),
    )
    site = {"PYTHONPATH": str(tmp_path / "site")}
    where = "from trundle.deploy.bundle import FIRMWARE; print(FIRMWARE)"
    assert shell("python", "-c", where, **site).startswith(str(tmp_path))
    for path in (ROOT / "host").glob("trundle/**/*.*"):
        assert (
            path.suffix == ".pyc" or (tmp_path / "site" / path.relative_to(ROOT / "host")).exists()
        )
    told = shell("site/bin/trundle", "deploy", "default", "--port", "virtual", "--unsafe", **site)
    assert "Stored default" in told


def test_the_demo(shell, tmp_path):
    result = json.loads(shell("trundle", "demo", "--generations", "4", "--out", "é d", "--json"))
    assert "MicroPython" in result["runtime"]
    assert (result["decisions"] > 0, result["mismatches"], result["contacts"]) == (True, 0, 0)
    assert Image.open(tmp_path / result["picture"]).width > 1000
    assert "Why did it turn" in (tmp_path / result["report"]).read_text("utf-8")


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S
    )


def test_the_tutorial_and_the_python_examples_run(shell):
    assert len(blocks("tutorial.md", "sh")) >= 5
    output = shell("bash", "-e", "-c", "\n".join(blocks("tutorial.md", "sh")))
    assert "0 mismatches" in output
    pages = ("tutorial.md", "commands.md", "workbench.md")
    shell("python", "-c", "\n".join(block for page in pages for block in blocks(page, "python")))


def test_every_link_in_the_manual_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
                slugs = [
                    re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                    for heading in headings
                ]
                assert anchor in slugs, (page.name, target, anchor)


def test_a_board_on_a_port_is_pulled_and_examined_without_numba(shell, make_board):
    program = "import sys; from trundle.cli.app import run; "
    program += "print(run(sys.argv[1:]), 'numba' in sys.modules)"
    with serve_in_background(make_board().port) as url:
        for command in (["pull", "--out", "p.toml"], ["doctor"]):
            assert shell("python", "-c", program, *command, "--port", url).endswith("0 False\n")


def test_the_lab_runs(shell, tmp_path):
    policy, rule, room = blocks("lab.md", "toml")
    (tmp_path / "mine.toml").write_text(policy.removesuffix("]\n") + rule + "]\n")
    (tmp_path / "room.toml").write_text(room)
    place = {"cwd": tmp_path, "env": os.environ | {"XDG_DATA_HOME": str(tmp_path / "data")}}
    for line in "".join(blocks("lab.md", "sh")).splitlines():
        if line.startswith("trundle watch"):
            with watching(*line.split()[2:], **place) as url:
                assert b"Why did it turn" in urllib.request.urlopen(url).read()
        else:
            shell("bash", "-e", "-c", line)
    assert len((tmp_path / "class.csv").read_text("utf-8").splitlines()) == 5


def test_the_page_on_your_own_rover_leads_from_a_blank_folder_to_driving(shell, tmp_path):
    copy, *rest = "".join(blocks("your-own-rover.md", "sh")).splitlines()
    assert len(rest) == 4
    shell("bash", "-e", "-c", copy)
    body, sensors = blocks("your-own-rover.md", "toml")[:2]
    text = (tmp_path / "mine.toml").read_text("utf-8")
    kept = text[text.index("[wheels]") : text.index("[sensors.")]
    (tmp_path / "mine.toml").write_text(f"version = 1\n{body}{kept}{sensors}", "utf-8")
    output = shell("bash", "-e", "-c", "\n".join(rest))
    assert "0.25 by 0.18 m" in output
    assert float(re.search(r"([\d.]+) m by its odometry", output)[1]) > 4
