"""Running the user's program, as one run. Its motors are on only within a call that drives."""

import sys
from collections.abc import Callable
from io import StringIO
from time import ticks_add, ticks_diff, ticks_ms

from machine import Timer
from micropython import const

from trundle_core import controller, protocol
from trundle_core.protocol import ARRIVED, BLOCKED, DRIVING, GAVE_UP, LOST

from . import rover
from .hardware import Hardware
from .link import Link
from .run import Run

_WATCH_MS = const(25)


class Program:
    """Once the run has ended, every call raises SystemExit, so that no loop can start it again."""

    def __init__(self, hardware: Hardware, run: Run, link: Link, slot: Callable[[], int]) -> None:
        self.hardware, self.run, self._link, self._slot = hardware, run, link, slot
        self.pressed = False
        # The button must be seen even while the user's own code runs.
        self._timer = Timer(1)
        self._timer.init(period=_WATCH_MS, callback=self._watch)

    def check(self, wait_ms: int = 0) -> None:
        if self.run.program and self.run.state == DRIVING:
            self._link.serve(wait_ms)
            if self.pressed and self.run.state == DRIVING:
                self.run.end(protocol.BUTTON)
        if self.run.state != DRIVING:
            self.run.program = False
        if not self.run.program:
            raise SystemExit

    def drive(self, seconds: float, goal_mm: "list[int] | None" = None, radius_mm: int = 0) -> int:
        """Return the state that it ended in, or 0 if the time was up."""
        self.check()
        run, until = self.run, ticks_add(ticks_ms(), int(min(seconds, 86400) * 1000))
        controller.resume(run.brain)
        if goal_mm:
            run.require_odometry()
            controller.add_goal(run.brain, goal_mm[0], goal_mm[1])
            controller.aim(run.brain, radius_mm, 1 << 29)
        run.go()
        reason = 0
        try:
            while not reason and run.state == DRIVING and ticks_diff(until, ticks_ms()) > 0:
                reason = self._slot()
        finally:
            run.halt(reason != protocol.HOST_SILENT)
        if reason and reason not in (ARRIVED, GAVE_UP, LOST, BLOCKED):
            run.end(reason)
        if run.state < protocol.DEAD_SENSOR:  # a fault is told to the program first
            self.check()
        return reason

    def _watch(self, _timer: Timer) -> None:
        self.pressed = self.pressed or self.hardware.panel.pressed()


def execute(hardware: Hardware, run: Run, link: Link, slot: Callable[[], int]) -> None:
    # One for each boot: before MicroPython 1.29, the 255th start of a timer stops the clock.
    rover.program = rover.program or Program(hardware, run, link, slot)
    rover.program.pressed, reason = False, protocol.STOPPED
    sys.modules["rover"] = rover
    try:
        with open(protocol.PROGRAM_FILE) as file:
            code = compile(file.read(), protocol.PROGRAM_FILE, "exec")
        exec(code, {"__name__": "__main__"})
    except SystemExit:
        pass
    except Exception as error:
        text = StringIO()
        sys.print_exception(error, text)
        print(text.getvalue())
        reason = protocol.PROGRAM_ERROR
    if run.program and run.state == DRIVING:
        run.end(reason)
