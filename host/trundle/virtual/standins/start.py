"""What the ESP32 port does after a reset: boot.py, main.py, and then the REPL."""

import builtins
import io
import json
import os
import sys

import bus
import chip
import console
import fake_machine
import fake_time
import flash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CTRL_A, _CTRL_B, _CTRL_C, _CTRL_D, _RETURN = b"\x01\x02\x03\x04\r"

settings = json.loads(os.getenv("TRUNDLE_CHIP") or "")
names = {"__name__": "__main__"}
say = chip.send


class Implementation:
    name = sys.implementation.name
    version = sys.implementation.version
    _mpy = sys.implementation._mpy
    _machine = "Virtual board with " + settings["chip"].upper()


class System:
    stdin = stdout = stderr = console.stream
    implementation = Implementation
    platform = "esp32"

    def __getattr__(self, name: str) -> "Any":
        return getattr(sys, name)


def execute(source: "str | bytes", name: str = "<stdin>", mode: str = "exec") -> str:
    """Run code with Ctrl-C live, and return its traceback, if any."""
    try:
        chip.State.interruptible = True
        exec(compile(source, name, mode), names)
        return ""
    except SystemExit:
        chip.exchange(bus.SOFT_RESET)
        raise
    except BaseException as error:
        text = io.StringIO()
        sys.print_exception(error, text)
        return str(text.getvalue())
    finally:
        chip.State.interruptible = False


def run_file(name: str) -> bool:
    if name not in os.listdir("/"):
        return True
    with open("/" + name) as file:
        traceback = execute(file.read(), name)
    console.stream.write(traceback)
    return not traceback


def raw_repl() -> None:
    say(b"raw REPL; CTRL-B to exit\r\n>")
    code = bytearray()
    while (byte := chip.receive()) != _CTRL_B:
        if byte == _CTRL_A:
            # Raw-paste mode is understood, and declined.
            say(b"R\x00" if code == b"\x05A" else b"raw REPL; CTRL-B to exit\r\n>")
        elif byte == _CTRL_D:
            say(b"OK")
            if not code:
                say(b"\r\nMPY: soft reboot\r\n")
                chip.exchange(bus.SOFT_RESET, True)
            traceback = execute(bytes(code))
            console.stream.write("\x04" + traceback + "\x04>")
        elif byte != _CTRL_C:
            code.append(byte)
            continue
        code = bytearray()


def friendly_repl() -> None:
    """One line at a time, with no editing."""
    release = ".".join(str(part) for part in Implementation.version[:3])
    banner = f"\r\nMicroPython v{release}; {Implementation._machine}\r\n>>> ".encode()
    say(banner)
    line = b""
    while (byte := chip.receive()) != _CTRL_A or line:
        if byte >= ord(" "):
            line += bytes((byte,))
            say(line[-1:])
        elif byte == _CTRL_D and not line:
            say(b"\r\nMPY: soft reboot\r\n")
            chip.exchange(bus.SOFT_RESET)
        elif byte == _CTRL_B and not line:
            say(banner)
        elif byte in (_CTRL_C, _RETURN):
            say(b"\r\n")
            if byte == _RETURN and line.split(b"#")[0].strip():
                console.stream.write(execute(line, mode="single"))
            say(b">>> ")
            line = b""
    say(b"\r\n")


def show_value(value: object) -> None:
    if value is not None:
        console.show(repr(value))


def main() -> None:
    fake_machine.pins = settings["pins"]
    if not settings["counts_pulses"]:
        del fake_machine.Encoder
    stand_ins: Any = {
        "machine": fake_machine,
        "time": fake_time,
        "select": console,
        "sys": System(),
    }
    sys.modules.update(stand_ins)
    overridden: Any = builtins
    overridden._spend = chip.spend
    overridden.print = console.show
    overridden.__repl_print__ = show_value
    sys.path[:] = ["", "/lib"]
    chip.exchange(bus.SLEEP)
    flash.mount(settings["flash"])
    booted = run_file("boot.py")
    if settings["raw"]:
        raw_repl()
    elif booted:
        run_file("main.py")
    while True:
        friendly_repl()
        raw_repl()


main()
