"""A board stays the board that it was, and nothing of the user's on it is lost."""

import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.rovers import rover_file
from tests.support.tools import ROOT, named_files
from trundle import backups
from trundle.connect import connect, virtual_flash
from trundle.deploy import flash
from trundle.deploy.install import deploy
from trundle.errors import BoardError, InputError
from trundle.link import archive
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.link.port import SerialPort
from trundle.policy import Learning, load_policy, save_policy
from trundle.virtual.board import VirtualBoard
from trundle.virtual.server import serve_in_background
from trundle_core import parts
from trundle_core.image import checksum

VIRTUAL = ("--port", "virtual")
DEFAULT = load_policy("default")


def test_name_and_calibration_outlive_the_users_own_main_py(make_board, tmp_path):
    world = make_board().port
    deploy(world, None, rover_file(tmp_path, {"body.track_m": 0.15}), "ada")
    (world.flash / "main.py").write_text("print('mine')")
    done = deploy(world, DEFAULT)
    assert (done.board.name, done.board.rover().body.track_m) == ("ada", 0.15)
    assert [path.read_text() for path in done.saved] == ["print('mine')"]


def test_a_released_board_whose_main_py_is_gone_is_not_guessed_at(tmp_path):
    folder = shutil.copytree(ROOT / "tests/released/0.1.0/flash", tmp_path / "flash")
    (folder / "main.py").write_text("print('mine')")
    with closing(VirtualBoard(folder)) as world:
        with pytest.raises(InputError, match="two earlier deploys") as refusal:
            deploy(world, None)
        assert len({path.read_bytes() for path in named_files(str(refusal.value))}) == 2
        shutil.rmtree(folder / "a")
        board = deploy(world, None).board
        assert (board.name, board.rover().wheels.top_speed_m_s) == ("ada", 0.474)


def test_edits_and_added_files_are_kept_or_saved_and_named(make_board):
    world, mine = make_board().port, {}
    for name in ("boot.py", "main.py", "a/rover.toml", "a/notes.txt", "a/trundle_board/mine.py"):
        with (world.flash / name).open("a") as file:
            file.write(f"# a line of mine, in {name}\n")
        mine[name] = (world.flash / name).read_text()
    saved = [path.read_text() for n in "12" for path in deploy(world, None, name=n).saved]
    assert (world.flash / "a/notes.txt").read_text() == mine.pop("a/notes.txt")
    assert set(saved) == set(mine.values())


def test_flash_saves_every_file_and_says_how_to_put_the_board_back(make_board, tmp_path):
    world = make_board(deployed=rover_file(tmp_path, {"body.track_m": 0.15})).port
    (world.flash / "lib").mkdir()
    (world.flash / "lib/my data é.bin").write_bytes(bytes(range(256)))
    rescued = flash.rescue(world)
    assert len(rescued.saved) == 3
    assert bytes(range(256)) in [path.read_bytes() for path in rescued.saved]
    policy, rover = named_files(rescued.command)
    assert (load_policy(policy), rover.read_text()) == (
        DEFAULT,
        (tmp_path / "rover.toml").read_text(),
    )
    assert "--name virtual" in rescued.command


def test_a_bench_board_stays_one_until_told_otherwise(trundle, monkeypatch):
    trundle("push", "default", *VIRTUAL)
    assert trundle("deploy", "--bench", *VIRTUAL, "--json").json["bench"]
    assert "bench board" in trundle("drive", *VIRTUAL).err
    with closing(VirtualBoard(virtual_flash())) as world, serve_in_background(world) as url:
        monkeypatch.setenv("TRUNDLE_PORTS", url)
        assert "as a bench board" in trundle("deploy", "default", "--all").out
        assert not world.circuit.pwm_pins
    assert not trundle("deploy", "--no-bench", *VIRTUAL, "--json").json["bench"]
    assert trundle("drive", *VIRTUAL, "--seconds=1").status == 0


def test_a_route_on_another_rover_leaves_the_boards_own(trundle, tmp_path):
    own = rover_file(tmp_path, {"body.track_m": 0.15})
    with connect("virtual", rover=own):
        pass
    other = ("--rover=eight-sonars", "--unsafe", "--episodes=1", "--seconds=2")
    assert trundle("route", "a2", *VIRTUAL, *other).status == 0
    with connect("virtual") as board:
        assert board.rover_text() == own.read_text()


@pytest.mark.parametrize("damage", ["", "reflex"])
def test_a_backup_counts_only_if_it_reads_back_the_same(trundle, damage):
    trundle("push", "default", *VIRTUAL)
    (backup,) = backups.folder("virtual").iterdir()
    save_policy(load_policy(damage), backup) if damage else backup.write_text("")
    named = trundle("push", "reflex", *VIRTUAL, "--json").json["saved"]
    assert (load_policy(named), named != str(backup)) == (DEFAULT, True)


def test_a_second_command_is_told_that_the_board_is_in_use(trundle, make_board):
    with connect("virtual"):
        outcomes = [trundle("push", "default", *VIRTUAL)]
    with serve_in_background(make_board().port) as url:
        with closing(SerialPort(url)) as first:
            Board(first)
            outcomes += [trundle(name, "reflex", "--port", url) for name in ("push", "deploy")]
        assert trundle("push", "reflex", "--port", url).status == 0
    assert [(each.status, "in use" in each.err) for each in outcomes] == [(1, True)] * 3


def fill(folder):
    """The next file that the firmware writes meets a full device."""
    (folder / "draft.bin").symlink_to("/dev/full")


@pytest.fixture
def always_full(trundle, monkeypatch):
    trundle("push", "default", *VIRTUAL)
    wait = VirtualBoard._timed

    def refilled(self, operation):
        if not (self.flash / "draft.bin").is_symlink():
            fill(self.flash)
        return wait(self, operation)

    monkeypatch.setattr(VirtualBoard, "_timed", refilled)


@pytest.mark.parametrize("line", ["push reflex", "route a2 --episodes 2"])
def test_a_full_flash_is_named_and_the_host_keeps_the_policy(trundle, always_full, line):
    outcome = trundle(*line.split(), *VIRTUAL)
    assert (outcome.status, "the board's flash is full" in outcome.err) == (1, True)
    kept = load_policy(named_files(outcome.err)[-1])
    assert kept.route.episodes == 2 if "route" in line else kept == load_policy("reflex")
    with connect("virtual") as board:
        assert board.pull() == DEFAULT


def test_a_full_flash_loses_nothing_of_a_learning_drive(trundle, always_full):
    outcome = trundle("drive", "--learn", "--ground=room:3", "--seconds=120", *VIRTUAL)
    assert "flash is full" in outcome.err or "Not stored" in outcome.err
    assert load_policy(named_files(outcome.err)[-1]) != DEFAULT


def test_learning_that_the_flash_will_not_take_stays_in_memory_for_the_host(make_board):
    board = make_board("lounge", policy=None)
    board.push(eager := replace(DEFAULT, learning=Learning()))
    fill(board.port.flash)
    with pytest.raises(BoardError, match="flash is full") as failure:
        board.drive(Order(5, parts.LEARN_LCS, keep=True))
    board.drive(Order(1))
    (copy,) = named_files(str(failure.value))
    assert load_policy(copy) == board.pull(working=True) != eager == board.pull()


def test_a_deploy_says_that_the_flash_is_full_and_the_old_firmware_boots(make_board):
    world = make_board().port
    (world.flash / "main.py.trundle").symlink_to("/dev/full")
    with pytest.raises(BoardError, match="flash is full"):
        deploy(world, None, name="ada")
    assert Board(world).pull() == DEFAULT


def test_what_it_learned_before_the_cable_was_pulled_is_fetched_by_the_next_command(trundle):
    eager = replace(DEFAULT, learning=Learning())
    with connect("virtual", unsafe=True) as board:
        board.push(eager)
        order = Order(learning=parts.LEARN_LCS, set_aside=True)
        board.drive(order, lambda log: log.status.decisions < 20 or board.port.wait(2))
        learned = board.pull(working=True)
    assert not archive.find("virtual", checksum((virtual_flash() / "learned.bin").read_bytes()))
    outcome = trundle("pull", "--out=p.toml", *VIRTUAL)
    assert [load_policy(path) for path in named_files(outcome.err)] == [learned]
    assert load_policy(Path("p.toml")) == eager != learned
