"""A DevKit resets whenever RTS is set while DTR is clear."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from types import SimpleNamespace

import pytest
import serial

from trundle.errors import BoardError, InputError
from trundle.link import port as ports
from trundle.link.board import Board
from trundle.virtual.server import serve_in_background


class Lines(serial.SerialBase):
    """The two control lines, as pyserial and each operating system move them."""

    def __init__(self, windows):
        self.windows, self.wires, self.resets, self.broken = (
            windows,
            {"dtr": False, "rts": False},
            0,
            False,
        )
        super().__init__()

    def move(self, **changes):
        self.wires |= changes
        self.resets += self.wires == {"dtr": False, "rts": True}

    def open(self):
        self.is_open = True
        if self.windows:  # a CP210x's driver, at its worst
            self._update_rts_state()
            self._update_dtr_state()
        else:
            self.move(dtr=True, rts=True)
            self._update_dtr_state()
            self._update_rts_state()

    def close(self):
        self.is_open = False
        self.move(dtr=False, **({} if self.windows else {"rts": False}))
        self.move(rts=False)

    def _update_dtr_state(self):
        self.move(dtr=self._dtr_state)

    def _update_rts_state(self):
        self.move(rts=self._rts_state)

    def write(self, data):
        raise serial.SerialException("write failed")


@pytest.mark.parametrize("windows", [False, True], ids=["linux", "windows"])
def test_opening_lending_failing_and_closing_never_reset(monkeypatch, windows):
    naive = Lines(windows)
    naive.dtr = naive.rts = windows
    naive.open()
    naive.close()
    assert naive.resets

    lines = Lines(windows)
    monkeypatch.setattr(ports, "_WINDOWS", windows)
    monkeypatch.setattr(serial, "serial_for_url", lambda *_, **__: lines)
    with pytest.raises(BoardError, match="went dead"), closing(ports.SerialPort("COM3")) as port:
        assert lines.wires == {"dtr": True, "rts": True}  # native USB needs DTR
        with port.lend():
            assert not lines.is_open
        Board(port)
    assert (lines.resets, lines.is_open) == (0, False)


def test_rts_reaches_the_board_through_a_driver_that_sends_it_only_with_dtr(monkeypatch):
    class Usbser(Lines):
        def _update_dtr_state(self):
            self.move(dtr=self._dtr_state, rts=self._rts_state)

        def _update_rts_state(self):
            pass

    lines = Usbser(windows=True)
    monkeypatch.setattr(ports, "_WINDOWS", True)
    monkeypatch.setattr(serial, "serial_for_url", lambda *_, **__: lines)
    with closing(ports.SerialPort("COM3")):
        assert lines.wires == {"dtr": True, "rts": True}  # or BOOT would read as pressed
    assert lines.resets == 0


def test_a_pseudo_terminal_serves_and_only_one_program_at_a_time():
    master, slave = os.openpty()
    with closing(ports.SerialPort(os.ttyname(slave))) as port:
        os.write(master, b"hello")
        assert port.read(2) == b"hello"
        with pytest.raises(BoardError, match="in use"):
            ports.SerialPort(os.ttyname(slave))
    os.close(master)
    os.close(slave)


def test_it_waits_for_a_port_to_go_and_come_back(tmp_path):
    device, (master, slave) = tmp_path / "ttyUSB0", os.openpty()
    device.symlink_to(os.ttyname(slave))
    with closing(ports.SerialPort(str(device))) as port, ThreadPoolExecutor() as pool:
        waiting = pool.submit(port.await_replugging)
        new_master, new_slave = os.openpty()
        device.unlink()
        os.close(master)
        assert not wait([waiting], timeout=0.7).done
        device.symlink_to(os.ttyname(new_slave))
        waiting.result(timeout=30)
        os.write(new_master, b"back")
        assert port.read(2) == b"back"
    for descriptor in (slave, new_master, new_slave):
        os.close(descriptor)


def test_a_board_answers_at_its_url(make_board):
    world = make_board().port
    with serve_in_background(world, real_time=True) as url, closing(ports.SerialPort(url)) as port:
        assert url.startswith("socket://127.0.0.1:")
        assert Board(port).pull().rules


def test_each_failure_to_open_says_what_to_do(tmp_path, monkeypatch):
    with pytest.raises(BoardError, match="check the cable"):
        ports.SerialPort(str(tmp_path / "ttyUSB9"))
    with pytest.raises(InputError, match="not known"):
        ports.SerialPort("nonsense://")

    def denied(_):
        raise serial.SerialException(errno.EACCES, "could not open port")

    monkeypatch.setattr(serial.Serial, "open", denied)
    with pytest.raises(BoardError, match="dialout"):
        ports.SerialPort(str(tmp_path / "ttyUSB9"))


def test_a_lone_board_is_found_among_other_devices(monkeypatch):
    plugged = [
        SimpleNamespace(device="/dev/ttyS0", vid=None),
        SimpleNamespace(device="/dev/modem", vid=0x1234),
    ]
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: plugged)
    with pytest.raises(BoardError, match="no board"):
        ports.lone_port()
    plugged.append(SimpleNamespace(device="/dev/ttyUSB0", vid=0x10C4))
    assert ports.lone_port() == "/dev/ttyUSB0"
    plugged.append(SimpleNamespace(device="/dev/ttyACM0", vid=0x303A))
    with pytest.raises(InputError, match="ttyACM0, /dev/ttyUSB0"):
        ports.lone_port()
