import io
import random
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from tests.support.rovers import rover_file
from trundle import backups
from trundle.deploy import flash
from trundle.deploy.bundle import compiled_modules
from trundle.deploy.install import check_runtime, deploy
from trundle.deploy.remote import Survey
from trundle.errors import BoardError, InputError
from trundle.link.orders import Order
from trundle.link.rehearsal import verify
from trundle.policy import load_policy
from trundle.rover import load_rover
from trundle.virtual.board import VirtualBoard
from trundle.virtual.provision import provision
from trundle.virtual.server import serve_in_background

ESP32 = Survey((1, 28, 0), 10 << 10 | 3 << 8 | 6, "Generic ESP32 module with ESP32", "", {}, {})


@pytest.fixture
def on_chip(tmp_path):
    """A board of another chip, with only the firmware's folder on it, to save copying."""
    with ExitStack() as stack:

        def make(chip):
            flash, rover = tmp_path / chip, load_rover()
            provision(flash)
            (flash / "boot.py").unlink()
            (flash / "main.py").unlink()
            rover = rover.model_copy(
                update={"board": rover.board.model_copy(update={"chip": chip})}
            )
            return stack.enter_context(closing(VirtualBoard(flash, rover=rover)))

        yield make


def test_calibration_and_name_stay_unless_given_and_what_goes_is_saved(make_board, tmp_path):
    world = make_board(deployed=rover_file(tmp_path, {"body.track_m": 0.15})).port
    kept = deploy(world, None)
    assert (kept.sent, kept.saved, kept.board.name) == ([], [], "virtual")
    assert kept.board.rover().body.track_m == 0.15

    changed = deploy(world, load_policy("reflex"), "reference", "lab-7")
    assert (changed.sent, changed.board.name) == (["rover.toml", "setup.json"], "lab-7")
    assert changed.board.rover() == load_rover()
    assert load_rover(changed.saved[0]).body.track_m == 0.15
    assert load_policy(changed.saved[1]) == load_policy("default")


def test_a_users_own_program_is_saved_before_it_is_replaced(make_board):
    world = make_board().port
    (world.flash / "main.py").write_text("print('mine')")
    saved = deploy(world, None).saved
    assert "print('mine')" in [path.read_text() for path in saved]


def test_files_of_any_length_arrive_whole_and_replace_longer_ones(make_board):
    world, noise = make_board().port, random.Random(0).randbytes
    (world.flash / "empty").write_text("stale")
    files = {"/empty": b"", "/one piece": noise(4096), "/l'été": noise(9000) + bytes(9000)}
    deploy(world, None, extras=lambda _: files)
    assert {path: (world.flash / path[1:]).read_bytes() for path in files} == files


def test_another_chip_takes_a_rover_file_only_as_a_bench_board(on_chip):
    s3 = on_chip("esp32s3")
    with pytest.raises(InputError, match="--bench"):
        deploy(s3, None)
    c3 = deploy(on_chip("esp32c3"), load_policy("default"))
    assert c3.bench
    assert verify(c3.board, load_policy("default"), 200).mismatches == 0
    with pytest.raises(BoardError, match="bench board"):
        c3.board.drive(Order())


def test_versions_and_chips_are_checked():
    check_runtime("port", ESP32)
    check_runtime("port", replace(ESP32, machine="ESP32C3 module with ESP32-C3"))
    check_runtime("port", replace(ESP32, machine="Generic ESP32 module with ESP32-D2WD"))
    for changes, advice in [
        ({"machine": "module with ESP32-S2"}, "needs an ESP32"),
        ({"version": (1, 25, 0)}, r"1\.25\.0 does not suit; download v1.*ESP32_GENERIC/"),
        ({"mpy": 7, "machine": "module with ESP32S3"}, "ESP32_GENERIC_S3"),
        ({"machine": "Raspberry Pi Pico with RP2040"}, "needs an ESP32"),
    ]:
        with pytest.raises(BoardError, match=advice):
            check_runtime("port", replace(ESP32, **changes))


@pytest.mark.parametrize(("march", "number"), [("xtensawin", 10), ("rv32imc", 11), (None, 0)])
def test_everything_compiles_for_each_processor(march, number):
    assert compiled_modules(march)["trundle_core/lcs.mpy"][2] >> 2 & 15 == number


def test_the_bytecode_build_agrees_with_the_host(make_board):
    assert verify(make_board(viper=False), load_policy("default"), 1000).mismatches == 0


def test_all_goes_on_past_a_board_that_fails(make_board, trundle, monkeypatch, tmp_path):
    with ExitStack() as stack:
        urls = [stack.enter_context(serve_in_background(make_board().port)) for _ in range(2)]
        monkeypatch.setenv("TRUNDLE_PORTS", f"{urls[0]} {tmp_path}/gone {urls[1]}")
        deployed, checked = trundle("deploy", "reflex", "--all"), trundle("doctor", "--all")
    assert (deployed.status, deployed.out.count("Stored reflex"), checked.status) == (1, 2, 1)
    assert "2 of 3 are well" in deployed.out and "2 of 3 are well" in checked.out
    assert checked.out.count("not tried") == 2


def image_file(folder, chip=0, offset=0x1000, release=b"MicroPython v1.28.0", size=1_700_000):
    data = bytearray(size)
    data[0], data[12] = 0xE9, chip
    data[0x8000 - offset : 0x8002 - offset] = b"\xaa\x50"
    data[0x20000 : 0x20000 + len(release)] = release
    (folder / "image.bin").write_bytes(data)
    return folder / "image.bin"


@pytest.mark.parametrize(
    ("number", "chip", "offset"), [(0, "esp32", 0x1000), (9, "esp32s3", 0), (5, "esp32c3", 0)]
)
def test_each_chips_image_goes_at_its_offset(tmp_path, number, chip, offset):
    image = flash.read_image(image_file(tmp_path, number, offset))
    arguments = flash.esptool_arguments(image, "port")
    assert (arguments[1], int(arguments[-2], 16)) == (chip, offset)


def test_real_esptool_takes_our_arguments(tmp_path):
    """It gets as far as opening the port."""
    with pytest.raises(BoardError, match="could not open port"):
        flash.write_image(flash.read_image(image_file(tmp_path)), str(tmp_path / "gone"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"chip": 2}, "other than"),
        ({"offset": 0}, "partition"),
        ({"size": 200_000}, "cut short"),
        ({"release": b"MicroPython v1.19.1"}, "too old"),
    ],
)
def test_an_unfit_image_is_refused_with_the_one_to_download(tmp_path, trundle, options, cause):
    assert trundle("flash", image_file(tmp_path, **options), "--yes").refused(
        cause, "micropython.org"
    )


@pytest.mark.parametrize("answer", ["y", "n"])
def test_flash_saves_the_policy_and_asks_before_it_erases(
    make_board, trundle, tmp_path, monkeypatch, answer
):
    world, erased = make_board().port, []
    for path in backups.folder("virtual").iterdir():
        path.unlink()
    monkeypatch.setattr(
        flash, "write_image", lambda *_: erased.append(list(backups.folder("virtual").iterdir()))
    )
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer + "\n"))
    with serve_in_background(world) as url:
        outcome = trundle("flash", image_file(tmp_path), "--port", url)
    assert (outcome.status == 0, len(erased)) == (answer == "y", answer == "y")
    for saved in erased:
        (policy,) = [path for path in saved if path.name.endswith("policy.toml")]
        assert load_policy(policy) == load_policy("default")


def test_flash_goes_on_with_a_blank_board_whose_port_comes_and_goes(trundle, tmp_path, monkeypatch):
    sightings, written = iter([[], [], [str(tmp_path / "ttyACM0")]]), []
    monkeypatch.setattr("trundle.link.port.usb_ports", lambda: next(sightings))
    monkeypatch.setattr(flash, "write_image", lambda _, name: written.append(name))
    outcome = trundle("flash", image_file(tmp_path, chip=9, offset=0), "--yes")
    assert (outcome.status, written) == (0, [str(tmp_path / "ttyACM0")])
    assert "nothing on the board was saved" in outcome.err
    assert "Press its EN" in outcome.out


def test_flash_erases_nothing_if_it_cannot_read_a_board_that_answers(
    make_board, trundle, tmp_path, monkeypatch
):
    world = make_board().port
    (world.flash / "policy.bin").unlink()
    (world.flash / "policy.bin").symlink_to("unreadable")
    monkeypatch.setattr(flash, "write_image", lambda *_: pytest.fail("erased"))
    with serve_in_background(world) as url:
        assert trundle("flash", image_file(tmp_path), "--port", url, "--yes").status == 1


def test_trundle_board_prints_its_url_and_mpremote_works_there(tmp_path):
    command = [sys.executable, "-m", "trundle", "board", "--flash", tmp_path / "flash"]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    ) as board:
        try:
            program = "open('note', 'w').write('hi'); print(6 * 7)"
            remote = [sys.executable, "-m", "mpremote", "connect", board.stdout.readline().strip()]
            assert subprocess.check_output([*remote, "exec", program], timeout=60).strip() == b"42"
        finally:
            board.terminate()
    assert (board.returncode, (tmp_path / "flash/note").read_text()) == (0, "hi")
