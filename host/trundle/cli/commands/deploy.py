from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from trundle.cli import options, output


def command(
    policy: Annotated[
        str | None,
        Argument(
            metavar="[POLICY]", help="A policy file or `default`; else the board keeps its own."
        ),
    ] = None,
    port: options.Port = None,
    every: options.Every = False,
    rover: options.RoverName = None,
    name: Annotated[str | None, Option(help="Name the board, to tell it from the others.")] = None,
    bench: Annotated[
        bool | None, Option("--bench/--no-bench", help="For a bare board: drive no pin.")
    ] = None,
    plan: options.Plan = None,
    start: options.Start = None,
    goals: options.Goals = None,
    goal_radius: options.GoalRadius = 0.3,
    scale: options.Scale = None,
    program: Annotated[
        Path | None, Option(metavar="PY", help="Your own program, for the button to run.")
    ] = None,
    no_plan: Annotated[bool, Option("--no-plan", help="Take its plan and errand away.")] = False,
    no_program: Annotated[bool, Option("--no-program", help="Take its program away.")] = False,
    unsafe: options.Unsafe = False,
    as_json: options.Json = False,
) -> None:
    """Put the firmware, the rover's description and a policy on a board.

    With --plan and --goal, its button starts that errand. A board keeps its name, rover file,
    calibration, plan and program, and being a bench board, unless told.
    """
    from trundle.cli.fleet import each_port
    from trundle.connect import open_port
    from trundle.deploy.extras import plan_file, program_file
    from trundle.deploy.identity import check_name
    from trundle.deploy.install import Extras, deploy
    from trundle.errors import InputError
    from trundle.grounds import load_ground
    from trundle.policy.text import policy_for
    from trundle.rover import Rover, load_rover
    from trundle.rover.hazards import require_odometry
    from trundle_core.protocol import PLAN_FILE, PROGRAM_FILE

    rules = policy_for(policy) if policy else None
    load_rover(rover)
    check_name(name)
    if every and name:
        raise InputError("--name is for one board; it cannot go with --all")
    if (start or goals) and not plan:
        raise InputError("an errand needs --plan, since odometry alone drifts too far to run one")
    if (plan and no_plan) or (program and no_program):
        raise InputError("a plan or a program is either given or taken away, not both")
    ground = load_ground(plan, scale) if plan else None
    errand = options.pose(start), options.points(goals), goal_radius
    source = program_file(program) if program else None

    def extras(body: Rover) -> Extras:
        wanted: Extras = {}
        if ground:
            require_odometry(body)
        if ground or no_plan:
            wanted[PLAN_FILE] = plan_file(ground, body.body.radius_m, *errand) if ground else None
        if program or no_program:
            wanted[PROGRAM_FILE] = source
        return wanted

    extras(load_rover(rover))  # so that a fault is told before any board is touched

    def visit(where: str | None) -> tuple[dict[str, Any], list[str], bool]:
        with open_port(where, rover=rover) as line, output.progress("Deploying", None):
            done = deploy(line, rules, rover, name, bench, unsafe, extras)
        result = {
            "port": line.name,
            "name": done.board.name,
            "runtime": done.runtime,
            "bench": done.bench,
            "sent": done.sent,
            "saved": list(map(str, done.saved)),
        }
        stored = "It has no policy yet" if not done.board.stored_crc else "It kept its policy"
        lines = [
            f"{done.board.name} on {line.name}: {done.runtime}{', as a bench board' * done.bench}",
            f"Sent {len(done.sent)} changed files of the firmware. "
            f"{f'Stored {policy}' if policy else stored}.",
            *_button_lines(done.has, bool(goals)),
            *(f"What it had before is in {path}" for path in done.saved),
        ]
        return result, lines, True

    each_port(port, every, as_json, visit)


def _button_lines(has: set[str], given_goals: bool) -> list[str]:
    from trundle_core.protocol import PLAN_FILE, PROGRAM_FILE

    if PROGRAM_FILE in has:
        return [
            "Its button runs your program"
            + ", not this errand: see --no-program" * given_goals
            + "."
        ]
    return ["It has a plan: stand it at the start that was given, and press its button."] * (
        PLAN_FILE in has
    )
