import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.link.log import Log

_KEY_WAIT_S = 0.05


def command(
    policy: Annotated[
        str | None, Argument(metavar="[POLICY]", help="A policy file, `default` or `reflex`.")
    ] = None,
    ground: Annotated[str | None, Argument(metavar="[GROUND]", help=options.GROUND_HELP)] = None,
    port: Annotated[
        str | None,
        Option("--port", metavar="PORT", help="Follow this board: a device, a URL or `virtual`."),
    ] = None,
    runs: Annotated[int, Option(metavar="N", min=1, help="Runs for the score.")] = 10,
    seconds: options.Seconds = 600,
    start: options.Start = None,
    goals: options.Goals = None,
    goal_radius: options.GoalRadius = 0.3,
    plan: options.Plan = None,
    rover: options.RoverName = None,
    noise: options.NoiseName = "typical",
    scale: options.Scale = None,
    seed: options.Seed = 0,
    listen: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The page's TCP port; else a free one.")
    ] = 0,
) -> None:
    """Serve a page that drives a policy again at each save, or follows a board. Ctrl-C ends it.

    The first line of output is the page's URL.
    """
    from trundle.connect import VIRTUAL, connect
    from trundle.errors import InputError
    from trundle.link.orders import Order
    from trundle.policy.text import policy_for
    from trundle.routes.tethered import Trip
    from trundle.sim.noise import load_noise
    from trundle.watch.editing import Desk
    from trundle.watch.following import Follower
    from trundle.watch.server import Screen, serving

    screen, first, stops = Screen(), options.pose(start), options.points(goals)
    if not port:
        if not (policy and ground):
            raise InputError("give a POLICY and a GROUND, or --port to follow a board")
        where = first, stops, goal_radius
        desk = Desk(policy, ground, rover, plan, noise, scale, *where, runs, seconds, seed)
        screen.show(desk.drive())
        with serving(screen, listen) as url, suppress(KeyboardInterrupt):
            print(url, flush=True)
            output.note("Open that in a browser. Each save drives it again; Ctrl-C ends this.")
            desk.watch(screen, output.note)
        return
    virtual, choose = port == VIRTUAL, policy_for(policy) if policy else None
    if not virtual and (ground or rover):
        raise InputError(
            "a real board drives as the rover deployed to it; show a floor with --plan"
        )
    trip = Trip.read(ground, plan, scale, first, stops, virtual)
    errors = load_noise(noise)
    with connect(port, ground=trip.ground, start=trip.pose, rover=rover, noise=errors) as board:
        setup = trip.setup(board, seconds, seed, goal_radius) if stops or plan else None
        follower = Follower(screen, board, trip, setup, choose and choose(board.rover()))

        def drive(going: Callable[[], bool]) -> "Log":
            log = follower.drive(Order(seconds, seed=seed), going)
            log.check(board.name)
            return log

        with serving(screen, listen) as url, suppress(KeyboardInterrupt):
            print(url, flush=True)
            _drive_on_keys(drive, screen.show_fault)


def _drive_on_keys(
    drive: Callable[[Callable[[], bool]], "Log"], warn: Callable[[str], None]
) -> None:
    """With no keyboard it drives once, as `trundle drive` does, and then only shows that."""
    from trundle.errors import BoardError

    starting = not terminal.in_foreground()
    with terminal.key_presses() as keys:
        while True:
            if not starting:
                output.note(
                    "Enter starts the motors. " * terminal.in_foreground() + "Ctrl-C ends this."
                )
                while not {"\n", "\r"} & set(keys()):
                    time.sleep(_KEY_WAIT_S)
            output.note("Driving. Any key stops it.")
            try:
                output.note(f"Ended by: {drive(lambda: not keys()).outcome}.")
            except BoardError as error:
                warn(str(error))
                output.note(str(error))
            starting = False
