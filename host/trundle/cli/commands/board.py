import select
import sys
from collections.abc import Callable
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
    scale: options.Scale = None,
    seed: options.Seed = 0,
) -> None:
    """Start a virtual board, in real time. The first line of output is its port's URL.

    It comes with MicroPython alone, like a new board: `trundle deploy` puts the firmware on it.
    """
    import tempfile
    from contextlib import closing, suppress

    from trundle.grounds import load_ground
    from trundle.rover import load_rover
    from trundle.virtual.board import VirtualBoard
    from trundle.virtual.provision import claim
    from trundle.virtual.server import Server

    place, body, pose = load_ground(ground, scale), load_rover(rover), options.pose(start)
    place.check_places(body.body.radius_m, pose)
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        folder = flash or Path(scratch)
        with (
            claim(folder),
            closing(VirtualBoard(folder, place, rover=body, start=pose, seed=seed)) as board,
        ):
            hands: dict[str, Callable[[], None]] = {
                "button": board.press_button,
                "reset": board.reset,
                "carry": lambda: board.circuit.place(board.start, seed),
                "where": lambda: output.note("{:.2f},{:.2f},{:.0f}".format(*board.circuit.pose)),
            }
            keyboard = [sys.stdin] if terminal.in_foreground() else []

            def attend() -> bool:
                if select.select(keyboard, [], [], 0)[0]:
                    word = sys.stdin.readline().strip().lower()
                    hands.get(word, lambda: output.note(f"Type {', '.join(hands)}."))()
                return True

            board.wait(1)  # through its boot, in which it hears nothing
            server = Server(board, real_time=True)
            print(server.url, flush=True)
            output.note(f"Type {', '.join(hands)} and Enter; Ctrl-C ends it." * bool(keyboard))
            server.run(attend)
