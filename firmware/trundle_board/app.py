"""The firmware's one loop. Whatever ends it, the motors stop."""

import gc
import json
import sys
from time import ticks_diff, ticks_ms

from micropython import const

from trundle_core import protocol

from . import panel
from .commands import Commands
from .hardware import Hardware
from .link import Link
from .memory import Memory
from .run import Run

_PLAIN_ORDER = const((protocol.AS_BUTTON,) + (0,) * (protocol.ORDER.size - 1))  # with no limit
_IDLE_WAIT_MS = const(20)
_COUNTDOWN_MS = const(1000)  # for the hand to get clear
_NO_POLICY_BLINKS = const(6)
_FIRST_FAULT_BLINKS = const(2)  # a dead sensor's; the later states have one more each


def main(folder: str) -> None:
    commands = create_commands(folder)
    link = Link(commands)
    _forget_makers()
    gc.threshold(-1)
    while not commands.rover:
        link.serve(_IDLE_WAIT_MS)
    hardware, run = commands.rover
    try:
        _loop(hardware, run, link, commands)
    finally:
        hardware.motors.close()


def create_commands(folder: str) -> Commands:
    """Apart from `main`, so that the setup's memory is free again afterwards."""
    with open(folder + "/setup.json") as file:
        setup = json.load(file)
    memory = Memory(setup["core"])
    commands = Commands(folder, setup, memory)
    try:
        if setup["hardware"]:
            hardware = Hardware(setup["hardware"])
            commands.rover = hardware, Run(hardware, memory)
    except (ValueError, OSError) as error:
        # The link still comes up, so that `trundle doctor` can tell what is wrong.
        commands.fault = "the drivers did not start: " + str(error)
    return commands


def _forget_makers() -> None:
    """Every array and driver has been made, so the heap that their makers fill is freed."""
    for name, module in sys.modules.items():
        for member in dir(module) if name.startswith("trundle_") else ():
            value = getattr(module, member)
            if member.startswith("create"):
                delattr(module, member)
            elif getattr(value, "__module__", "") == name and hasattr(value, "__init__"):
                value.__init__ = None  # a class would keep a deleted one


def _loop(hardware: Hardware, run: Run, link: Link, commands: Commands) -> None:
    clicked_ms = None
    refused = False
    while True:
        if run.state == protocol.DRIVING:
            clicked_ms, refused = None, False
            if run.program:
                from . import program  # only a board that has one spends memory on it

                program.execute(hardware, run, link, lambda: _slot(hardware, run, link))
            elif reason := _slot(hardware, run, link):
                run.end(reason)
            continue

        hardware.motors.feed_watchdog()
        link.serve(_IDLE_WAIT_MS)
        if hardware.gyro:
            hardware.gyro.watch()
        if hardware.motors.lapsed():
            hardware.motors.off()
        if clicked_ms is None:
            hardware.panel.show(_resting_pattern(run.state, refused or commands.has_unsaved()))
            clicked_ms = ticks_ms() if hardware.panel.clicked() else None
        elif hardware.panel.pressed() or 0 <= link.silent_ms() < ticks_diff(ticks_ms(), clicked_ms):
            clicked_ms = None  # a second press calls it off, and so does a host that connects
            hardware.panel.ignore_press()
        elif ticks_diff(ticks_ms(), clicked_ms) < _COUNTDOWN_MS:
            hardware.panel.show(panel.COUNTDOWN)
        else:
            clicked_ms = None
            try:
                run.start(commands.button_order or _PLAIN_ORDER, tethered=False)
            except ValueError:
                refused = run.state != protocol.LOW_BATTERY


def _slot(hardware: Hardware, run: Run, link: Link) -> int:
    """Return any reason to end the run, unless the host has ended it."""
    hardware.panel.show(panel.DRIVING)
    if reason := run.step():
        return reason
    link.serve(0)
    silent = run.tethered and link.silent_ms() >= protocol.SILENCE_MS
    return protocol.HOST_SILENT if silent and run.state == protocol.DRIVING else 0


def _resting_pattern(state: int, refused: bool) -> int:
    if refused:
        return panel.blinks(_NO_POLICY_BLINKS)
    if state >= protocol.LOST:
        return panel.long_blinks(1 + state - protocol.LOST)
    if state == protocol.STUCK:
        state = protocol.STALLED
    if state >= protocol.DEAD_SENSOR:
        return panel.blinks(_FIRST_FAULT_BLINKS + state - protocol.DEAD_SENSOR)
    return panel.READY
