"""What a PORT on the command line means."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from trundle.deploy.guard import guard
from trundle.grounds import Ground, Pose
from trundle.link.board import Board
from trundle.link.port import Port, SerialPort, lone_port
from trundle.rover import load_rover
from trundle.sim.noise import TYPICAL, Noise

VIRTUAL = "virtual"


def virtual_flash() -> Path:
    """The flash of `--port virtual`, which lasts from one command to the next as a board's does."""
    return platformdirs.user_data_path("trundle") / "virtual-flash"


@contextmanager
def open_port(
    name: str | None,
    *,
    ground: Ground | None = None,
    start: Pose | None = None,
    rover: str | Path | None = None,
    noise: Noise = TYPICAL,
    seed: int = 0,
    fresh: bool = False,
    firmware: bool = False,
) -> Iterator[Port]:
    """A device, a pyserial URL, `virtual`, or None for the only board on USB.

    The rest is for `virtual`: where its rover stands, and which rover it is (else the one last
    deployed). With `fresh` it has a flash of its own, which is thrown away afterwards. With
    `firmware`, it comes with this release's firmware in place.
    """
    with ExitStack() as stack:
        if name != VIRTUAL:
            yield stack.enter_context(closing(SerialPort(name or lone_port())))
            return
        from trundle.virtual.board import VirtualBoard
        from trundle.virtual.provision import claim, deployed_rover, provision

        flash = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())) if fresh else virtual_flash()
        )
        stack.enter_context(claim(flash))
        body = load_rover(rover) if rover else deployed_rover(flash)
        # The board first, so that a start which it refuses leaves the flash as it was.
        board = VirtualBoard(flash, ground, rover=body, start=start, noise=noise, seed=seed)
        if firmware:
            provision(flash, rover)
        yield stack.enter_context(closing(board))


@contextmanager
def connect(name: str | None, *, unsafe: bool = False, **virtual: Any) -> Iterator[Board]:
    """A greeted board on the port that `open_port` gives, which takes the other options.

    Unless `unsafe`, it refuses a policy that would crash its rover.
    """
    with open_port(name, firmware=True, **virtual) as port:
        board = Board(port)
        board.rescue_learning()
        if not unsafe:
            guard(board)
        yield board
