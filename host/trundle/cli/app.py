"""The `trundle` program: finds the commands, and turns each failure into a line and a status."""

import importlib
import math
import pkgutil
import signal
import sys
import time

import typer

from trundle.cli import commands
from trundle.errors import InputError, TrundleError

_GROUPS = {"reproduce": "Run a paper's experiments, or compare drivers, and print the results."}
_INTERRUPTED = 130
_TIDYING_S = 2


def build() -> typer.Typer:
    app = typer.Typer(
        help="Train a small rover to drive, read its rules, and put them on the board.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    groups: dict[str, typer.Typer] = {}
    for module in pkgutil.iter_modules(commands.__path__):
        group, _, name = module.name.rpartition("_")
        if group and group not in groups:
            groups[group] = typer.Typer(help=_GROUPS[group], rich_markup_mode=None)
            app.add_typer(groups[group], name=group)
        handler = importlib.import_module(f"{commands.__name__}.{module.name}").command
        groups.get(group, app).command(name)(handler)
    return app


def run(arguments: list[str]) -> int:
    try:
        status = build()(arguments or ["--help"], prog_name="trundle", standalone_mode=False)
    except TrundleError as error:
        return _fail(str(error), error.exit_status)
    except typer.TyperException as error:
        return _fail(error.format_message(), InputError.exit_status)
    except typer.Abort:
        return _fail("cancelled", _INTERRUPTED)
    return status if isinstance(status, int) else 0


def main() -> None:
    last_s = -math.inf

    def interrupt(*_: object) -> None:
        """A doubled Ctrl-C must not cut short the saving and stopping that the first began."""
        nonlocal last_s
        if time.monotonic() > last_s + _TIDYING_S:
            last_s = time.monotonic()
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    sys.exit(run(sys.argv[1:]))


def _fail(message: str, status: int) -> int:
    print("trundle:", *message.split("\n"), file=sys.stderr)
    return status
