"""Talking with the person at the keyboard."""

import os
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from trundle.cli.output import note

if TYPE_CHECKING:
    from trundle.link.port import Port
    from trundle.workshop.operator import Operator


def in_foreground() -> bool:
    """Whether the keyboard is ours. A background job that read it would be suspended."""
    if not sys.stdin.isatty():
        return False
    try:
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return True  # a terminal, though not the controlling one: no job control applies


@contextmanager
def key_presses() -> Iterator[Callable[[], str]]:
    """Yields a function that gives the keys pressed since its last call, without waiting."""
    if not in_foreground():
        yield lambda: ""
    elif sys.platform == "win32":
        import msvcrt

        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""
    else:
        import termios
        import tty

        def pressed() -> str:
            waiting = select.select([sys.stdin], [], [], 0)[0]
            return os.read(sys.stdin.fileno(), 64).decode(errors="replace") if waiting else ""

        settings = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin)
        try:
            yield pressed
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)


@contextmanager
def live_lines() -> Iterator[Callable[[list[str]], None]]:
    """Yields a function that redraws some lines in place, on a terminal only."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True, refresh_per_second=8) as live:
        yield lambda lines: live.update(Text("\n".join(lines)))


class Person:
    """A `workshop.operator.Operator` who is asked."""

    def __init__(self, lifted: bool) -> None:
        self._lifted = lifted

    def lift(self) -> bool:
        question = "Are the wheels lifted clear of the ground, so that the motors can run?"
        return self._lifted or (sys.stdin.isatty() and typer.confirm(question, err=True))

    def lower(self) -> bool:
        return sys.stdin.isatty() and typer.confirm("Is it now standing on the floor?", err=True)

    def watch(self, side: str) -> None:
        _wait(f"Watch the {side} wheel, as the rover faces")

    def saw(self, side: str) -> str:
        answers = {"f": "forward", "b": "backward", "n": "nothing", "o": "other"}
        question = f"Did the {side} wheel turn [f]orward, [b]ackward or [n]ot, or the [o]ther one?"
        while (answer := typer.prompt(question, err=True).strip().lower()[:1]) not in answers:
            note("Type f, b, n or o.")
        return answers[answer]

    def set_down(self) -> None:
        _wait("Stand the rover on open floor, at a mark. It may spin on the spot")

    def free(self) -> None:
        _wait("It is stuck. Stand the rover somewhere clear")

    def push(self, metres: float) -> None:
        _wait(f"Roll it by hand straight ahead for exactly {metres:g} m, with no skid")

    def twist(self, turns: int) -> None:
        _wait(f"Roll it round to the left, on the spot, exactly {turns} whole turns")

    def hold_wall(self, sensor: str, metres: float) -> None:
        if metres < 0.005:
            _wait(f"Stand a box so that it keeps {sensor} pressed")
            return
        _wait(f"Stand a flat box squarely {metres * 100:.0f} cm from the face of {sensor}")


def operator_for(port: "Port", lifted: bool = False) -> "Operator":
    from trundle.virtual.board import VirtualBoard
    from trundle.virtual.operator import VirtualOperator

    return VirtualOperator(port) if isinstance(port, VirtualBoard) else Person(lifted)


def _wait(instruction: str) -> None:
    typer.prompt(f"{instruction}. Then press Enter", default="", show_default=False, err=True)
