"""The `trundle` program: finds the commands, and turns each failure into a line and a status."""

import importlib
import logging
import math
import pkgutil
import signal
import sys
import time
import traceback
from collections import Counter
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from trundle.cli import commands, output
from trundle.errors import InputError, TrundleError

_GROUPS = {"reproduce": "Run a paper's experiments, or compare drivers, and print the results."}
_INTERRUPTED = 130
_TIDYING_S = 2
_NAMED_ONCE = {
    "goal",
    "start",
    "waypoints",
    "policy",
    "start_from",
    "rover",
    "noise",
    "ground",
    "out",
    "log",
}


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Where a file or a place is named twice, the first would be dropped without a word."""
        if any(each.metavar == "GROUND..." and "--ground" in each.opts for each in self.params):
            args = _each_ground_flagged(args)
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and option.name in _NAMED_ONCE:
                raise InputError(f"{option.opts[0]} is given {times} times, and takes one")
        return super().parse_args(ctx, args)


def _each_ground_flagged(args: list[str]) -> list[str]:
    """`a.toml --ground loop lounge` names two grounds, unless no policy has come first."""
    flagged, listing = list[str](), False
    for arg in args:
        is_word = not arg.startswith("-")
        flagged += ["--ground"] * (listing and is_word)
        listing = is_word and flagged[-1:] == ["--ground"] and not args[0].startswith("-")
        flagged.append(arg)
    return flagged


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
        groups.get(group, app).command(name, cls=_Command)(handler)
    return app


def run(arguments: list[str]) -> int:
    try:
        with output.notes():
            status = build()(arguments or ["--help"], prog_name="trundle", standalone_mode=False)
    except TrundleError as error:
        return _fail(str(error), error.exit_status)
    except typer.TyperException as error:
        return _fail(error.format_message(), InputError.exit_status)
    except typer.Abort:
        return _fail("cancelled", _INTERRUPTED)
    except OSError as error:
        return _fail(
            ": ".join(map(str, filter(None, [error.filename, error.strerror or error]))), 1
        )
    except MemoryError:
        return _fail("this computer has run out of memory", 1)
    return status if isinstance(status, int) else 0


def main() -> None:
    last_s = -math.inf

    def interrupt(*_: object) -> None:
        """A doubled Ctrl-C must not cut short the saving and stopping that the first began."""
        nonlocal last_s
        if time.monotonic() > last_s + _TIDYING_S:
            last_s = time.monotonic()
            raise KeyboardInterrupt

    logging.getLogger("trundle.compiling").setLevel(logging.INFO)
    signal.signal(signal.SIGINT, interrupt)
    for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.Signals[name], lambda *_: signal.raise_signal(signal.SIGINT))
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        sys.exit(
            _fail(f"a fault in Trundle itself: {error!r} in {where}; PYTHONDEVMODE=1 shows more", 1)
        )


def _fail(message: str, status: int) -> int:
    print("trundle:", *message.split("\n"), file=sys.stderr)
    return status
