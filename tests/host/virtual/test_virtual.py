"""The virtual board's clock, and a person's hands on it."""

import shutil
import subprocess
import sys

import pytest

from trundle.deploy import bundle
from trundle.grounds import Pose
from trundle.link.orders import Order
from trundle.rover import SENSOR_NAMES
from trundle.virtual.hands import HELP, Hands


def test_slow_code_makes_a_slow_slot(make_board, monkeypatch, tmp_path):
    sound_us = make_board().drive(Order(3)).status.worst_slot_us
    shutil.copytree(bundle.FIRMWARE, tmp_path / "firmware")
    path = tmp_path / "firmware" / "trundle_board" / "run.py"
    slow = "        for _ in range(5000):\n            self._slots += 0\n        self._slots += 1\n"
    path.write_text(path.read_text().replace("        self._slots += 1\n", slow))
    monkeypatch.setattr(bundle, "FIRMWARE", tmp_path / "firmware")
    monkeypatch.setattr(bundle, "compiled_modules", bundle.compiled_modules.__wrapped__)
    assert 10_000 < sound_us < 16_000 and make_board().drive(Order(3)).status.worst_slot_us > 30_000


def test_the_worst_slot_holds_the_links_work(make_board):
    board = make_board(start=Pose(2, 2, 0))
    tethered_us = board.drive(Order(3)).status.worst_slot_us
    board.port.press_button()
    board.port.wait(3)
    board.port.press_button()
    board.port.wait(1)
    assert tethered_us > board.saved_log().status.worst_slot_us + 2000


def test_hands_move_the_rover_and_its_sensors_notice(make_board):
    board = make_board(deployed="home")
    hands = Hands(board.port)
    assert (
        hands.obey("place 1,2,0") == hands.obey("Roll 1.5") == hands.obey("twist 0.25") == "Done."
    )
    assert hands.obey("where") == "2.50,2.00,90"
    assert "left wheel turned forward" in hands.obey("wheels")
    hands.obey("box front_left 0.3")
    number = SENSOR_NAMES.index("front_left")
    assert board.sense().readings_mm[number] == pytest.approx(300, abs=30)
    hands.obey("box")
    assert board.sense().readings_mm[number] > 1000
    cliffs = [hands.obey(word) and board.feel().cliffs for word in ("lift", "down")]
    assert cliffs == [3, 0]
    assert hands.obey("roll 5") == "It has run into something."


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", HELP),
        ("roll far", HELP),
        ("roll nan", "out of range"),
        ("box lefft 0.3", "did you mean 'left'"),
        ("place 9,9,0", "off the floor"),
    ],
)
def test_a_slip_of_the_hand_is_told_and_changes_nothing(make_board, line, words):
    hands = Hands(make_board().port)
    where = hands.obey("where")
    assert words in hands.obey(line)
    assert hands.obey("where") == where


def test_trundle_board_takes_them_from_its_input(tmp_path):
    line = [sys.executable, "-m", "trundle", "board", "--ground", "empty"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, text=True, cwd=tmp_path, **pipes) as board:
        try:
            board.stdin.write("place 1,1,0\nroll 1\nwhere\n")
            board.stdin.close()
            assert board.stdout.readline().startswith("socket://")
            assert [board.stderr.readline() for _ in range(3)][-1] == "2.00,1.00,0\n"
        finally:
            board.terminate()
