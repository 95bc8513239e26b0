"""Report 14: power fails before, or half-way through, every write to littlefs."""

import json
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.rovers import rover_file
from trundle.deploy.install import deploy
from trundle.link.board import Board
from trundle.policy import load_policy
from trundle.virtual.board import VirtualBoard
from trundle.virtual.interpreter import micropython

FLASH_BYTES = 96 * 4096

# Mounts each image as a boot would, and prints what the firmware would find in it.
READER = """
import hashlib, json, os, sys, vfs
class Blocks:
    def readblocks(self, block, buffer, offset=0):
        file.seek(block * 4096 + offset)
        file.readinto(buffer)
    def writeblocks(self, block, data, offset=0):
        raise OSError
    def ioctl(self, request, _):
        return {4: 96, 5: 4096}.get(request, 0)
def hashes(path):
    if disk.stat(path)[0] == 0x4000:
        return [hashes(path + "/" + entry[0]) for entry in disk.ilistdir(path)]
    return hashlib.sha256(disk.open(path, "rb").read()).digest().hex()
for name in sorted(os.listdir("cuts")):
    with open("cuts/" + name, "rb") as file:
        disk = vfs.VfsLfs2(Blocks())
        folder = "/b" if b'"/b"' in disk.open("/main.py", "rb").read() else "/a"
        paths = "/boot.py", "/main.py", folder, "/policy.bin"
        print(json.dumps([name] + [hashes(path) for path in paths]))
"""


def distinct_outcomes(world, folder, action):
    """Flash images as a cut at each step of `action` would leave them: one for each outcome."""
    (folder / "cuts").mkdir()
    cuts = []

    def cut():
        cuts.append(folder / f"cuts/{len(cuts):05}")
        cuts[-1].write_bytes(world.flash.read_bytes())

    world.on_flash_write = cut
    action()
    cut()
    (folder / "reader.py").write_text(READER)
    lines = subprocess.check_output(
        [micropython(), "reader.py"], cwd=folder, text=True
    ).splitlines()
    assert len(lines) == len(cuts)
    outcomes = {str(found): folder / "cuts" / name for name, *found in map(json.loads, lines)}
    for path in set(cuts) - set(outcomes.values()):
        path.unlink()
    return len(cuts), list(outcomes.values())


def boots_with(image: Path):
    with closing(VirtualBoard(image)) as world:
        board = Board(world)
        assert not board.info()["fault"]
        return board.pull(), board.rover().body.track_m


@pytest.fixture
def world(tmp_path):
    flash = tmp_path / "flash.img"
    flash.write_bytes(b"\xff" * FLASH_BYTES)
    with closing(VirtualBoard(flash)) as board:
        yield board


def test_report_14_a_cut_at_any_step_leaves_the_old_or_the_new(world, tmp_path):
    old, new = load_policy("default"), load_policy("reflex")
    board = deploy(world, old).board
    rover = rover_file(tmp_path, {"body.track_m": 0.15})

    (tmp_path / "save").mkdir()
    steps, images = distinct_outcomes(world, tmp_path / "save", lambda: board.push(new))
    assert steps > 4
    assert [boots_with(image) for image in images] == [(old, 0.14), (new, 0.14)]

    (tmp_path / "deploy").mkdir()
    steps, images = distinct_outcomes(world, tmp_path / "deploy", lambda: deploy(world, old, rover))
    assert steps > 500
    assert [boots_with(image) for image in images] == [(new, 0.14), (new, 0.15), (old, 0.15)]

    # The last cut before the switch-over: a second deploy finishes with nothing to send again.
    with closing(VirtualBoard(images[0])) as interrupted:
        assert deploy(interrupted, None, rover).sent == []
    assert boots_with(images[0]) == (new, 0.15)
