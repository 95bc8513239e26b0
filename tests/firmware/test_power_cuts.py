"""Power fails before, or half-way through, every write to littlefs."""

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
from trundle.virtual.provision import provision

LITTLEFS = """
import hashlib, os, sys, vfs
file = open("flash.img", "r+b")
class Blocks:
    def readblocks(self, block, buffer, offset=0):
        file.seek(block * 4096 + offset)
        file.readinto(buffer)
    def writeblocks(self, block, data, offset=0):
        file.seek(block * 4096 + offset)
        file.write(data)
    def ioctl(self, request, _):
        return {4: 192, 5: 4096}.get(request, 0)
"""
FILL = """
vfs.VfsLfs2.mkfs(Blocks())
disk = vfs.VfsLfs2(Blocks(), mtime=False)
def copy(folder):
    for name, kind, *_ in os.ilistdir("files" + folder):
        path = folder + "/" + name
        if kind == 0x4000:
            disk.mkdir(path)
            copy(path)
        else:
            with disk.open(path, "wb") as target:
                target.write(open("files" + path, "rb").read())
copy("")
"""
# For each line of input, mounts the image as a boot would and hashes all that the boot would use.
READ = """
def add(path):
    if disk.stat(path)[0] == 0x4000:
        for entry in disk.ilistdir(path):
            add(path + "/" + entry[0])
    else:
        digest.update(disk.open(path, "rb").read())
while sys.stdin.readline():
    disk, digest = vfs.VfsLfs2(Blocks(), readsize=1024), hashlib.sha256()
    folder = "/b" if b'"/b"' in disk.open("/main.py", "rb").read() else "/a"
    for path in ("/boot.py", "/main.py", folder, "/policy.bin"):
        add(path)
    print(digest.digest().hex())
"""


def distinct_outcomes(world, action):
    """How many cuts `action` allows, and for each distinct outcome the last image that gives it."""
    folder, images, cuts = world.flash.parent, {}, []
    (folder / "read.py").write_text(LITTLEFS + READ)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([micropython(), "read.py"], cwd=folder, **pipes) as reader:

        def cut():
            reader.stdin.write(b"\n")
            cuts.append(reader.stdout.readline().decode().strip())
            assert len(cuts[-1]) == 64
            images[cuts[-1]] = world.flash.read_bytes()

        world.on_flash_write = cut
        action()
        cut()
    for name, image in images.items():
        (folder / name).write_bytes(image)
    return len(cuts), [folder / name for name in images]


def boots_with(image: Path):
    with closing(VirtualBoard(image)) as world:
        board = Board(world)
        assert not board.info()["fault"]
        return board.pull(), board.rover().body.track_m


@pytest.fixture
def world(tmp_path):
    flash = tmp_path / "flash.img"
    flash.write_bytes(b"\xff" * 192 * 4096)
    provision(tmp_path / "files")
    (tmp_path / "fill.py").write_text(LITTLEFS + FILL)
    subprocess.run([micropython(), "fill.py"], cwd=tmp_path, check=True)
    with closing(VirtualBoard(flash)) as board:
        yield board


def test_a_cut_at_any_step_leaves_the_old_or_the_new(world, tmp_path):
    old, new = load_policy("default"), load_policy("reflex")
    board = Board(world)
    board.push(old)
    rover = rover_file(tmp_path, {"body.track_m": 0.15})

    steps, images = distinct_outcomes(world, lambda: board.push(new))
    assert steps > 4
    assert [boots_with(image) for image in images] == [(old, 0.14), (new, 0.14)]

    steps, images = distinct_outcomes(world, lambda: deploy(world, old, rover))
    assert steps > 500
    assert [boots_with(image) for image in images] == [(new, 0.14), (new, 0.15), (old, 0.15)]

    # The last cut before the switch-over: a second deploy finishes with nothing to send again.
    with closing(VirtualBoard(images[0])) as interrupted:
        assert deploy(interrupted, None, rover).sent == []
    assert boots_with(images[0]) == (new, 0.15)
