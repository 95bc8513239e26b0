"""One command for one board, or for all those plugged in."""

from collections.abc import Callable
from typing import Any

import typer

from trundle.cli import output
from trundle.errors import BoardError, InputError, TrundleError
from trundle.link.port import usb_ports

# Given a port, returns a JSON object, lines of text, and whether all was well.
Visit = Callable[[str | None], tuple[dict[str, Any], list[str], bool]]


def each_port(port: str | None, every: bool, as_json: bool, visit: Visit) -> None:
    """With `every`, one board's failure does not keep the rest waiting."""
    if not every:
        result, lines, well = visit(port)
        output.emit(as_json, result, lines)
        raise typer.Exit(0 if well else 1)
    if port:
        raise InputError("give --port or --all, not both")
    if not (ports := usb_ports()):
        raise BoardError("no board found on USB; use cables that carry data")
    boards, failed = [], []
    for name in ports:
        try:
            result, lines, well = visit(name)
        except TrundleError as error:
            result, lines, well = {"port": name, "error": str(error)}, [str(error)], False
        boards.append(result)
        failed += [] if well else [name]
        if not as_json:
            print(*lines, "", sep="\n", flush=True)
    output.emit(
        as_json, {"boards": boards}, [f"{len(ports) - len(failed)} of {len(ports)} are well."]
    )
    if failed:
        raise BoardError(f"see to {', '.join(failed)}")
