import os
import select
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from trundle.cli import options, output, terminal


def command(
    ground: options.VirtualGround = "lounge",
    flash: Annotated[
        Path | None, Option(metavar="DIR", help="Keep its files here; else they are thrown away.")
    ] = None,
    start: options.Start = None,
    rover: options.RoverName = None,
    noise: options.NoiseName = "typical",
    scale: options.Scale = None,
    seed: options.Seed = 0,
) -> None:
    """Start a virtual board, in real time. The first line of output is its port's URL.

    It comes with MicroPython alone, like a new board: `trundle deploy` puts the firmware on it.
    """
    import tempfile
    from contextlib import closing, suppress

    from trundle.grounds import load_ground
    from trundle.grounds.places import pose_on
    from trundle.rover import load_rover
    from trundle.sim.noise import load_noise
    from trundle.virtual.board import VirtualBoard
    from trundle.virtual.hands import HELP, Hands
    from trundle.virtual.provision import claim
    from trundle.virtual.server import Server

    place, body, given = load_ground(ground, scale), load_rover(rover), options.pose(start)
    pose = pose_on(given, place) if given else place.start if place.places else None
    errors = load_noise(noise)
    place.check_places(body.body.radius_m, pose)
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        folder = flash or Path(scratch)
        with (
            claim(folder),
            closing(
                VirtualBoard(folder, place, rover=body, start=pose, noise=errors, seed=seed)
            ) as board,
        ):
            hands, typed = Hands(board), b""
            keyboard = [sys.stdin] if terminal.in_foreground() or not sys.stdin.isatty() else []

            def attend() -> bool:
                nonlocal typed
                if select.select(keyboard, [], [], 0)[0]:
                    if not (more := os.read(sys.stdin.fileno(), 4096)):
                        keyboard.clear()
                    *lines, typed = (typed + more).split(b"\n")
                    for line in lines:
                        output.note(hands.obey(line.decode(errors="replace")))
                return True

            board.wait(1)  # through its boot, in which it hears nothing
            server = Server(board, real_time=True)
            print(server.url, flush=True)
            if terminal.in_foreground():
                output.note(f"Type one of these and Enter. Ctrl-C ends it.\n{HELP}")
            server.run(attend)
