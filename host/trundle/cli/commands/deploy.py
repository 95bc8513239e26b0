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
    unsafe: options.Unsafe = False,
    as_json: options.Json = False,
) -> None:
    """Put the firmware, the rover's description and a policy on a board.

    A board keeps its name, its rover file and calibration, and being a bench board, unless told.
    """
    from trundle.cli.fleet import each_port
    from trundle.connect import open_port
    from trundle.deploy.identity import check_name
    from trundle.deploy.install import deploy
    from trundle.errors import InputError
    from trundle.policy import load_policy
    from trundle.rover import load_rover

    rules = load_policy(policy) if policy else None
    load_rover(rover)
    check_name(name)
    if every and name:
        raise InputError("--name is for one board; it cannot go with --all")

    def visit(where: str | None) -> tuple[dict[str, Any], list[str], bool]:
        with open_port(where, rover=rover) as line, output.progress("Deploying", None):
            done = deploy(line, rules, rover, name, bench, unsafe)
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
            f"Sent {len(done.sent)} changed files. {f'Stored {policy}' if policy else stored}.",
            *(f"What it had before is in {path}" for path in done.saved),
        ]
        return result, lines, True

    each_port(port, every, as_json, visit)
