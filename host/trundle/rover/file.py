"""Finding and reading rover files."""

from pathlib import Path

from trundle import files
from trundle.rover.description import Rover
from trundle.rover.wiring import wiring_faults

BUILT_IN = Path(__file__).parent / "builtin"

_MAX_BYTES = 50_000  # a copy is kept on the board


def rover_path(source: str | Path | None) -> Path:
    """`source` is a file, a built-in rover's name, or None for the reference rover."""
    built_in = {path.stem: path for path in BUILT_IN.glob("*.toml")}
    return built_in.get(str(source or "reference"), Path(source or ""))


def read_rover_text(source: str | Path | None) -> str:
    return files.read_text(rover_path(source), _MAX_BYTES)


def load_rover(source: str | Path | None = None) -> Rover:
    return parse_rover(read_rover_text(source), rover_path(source))


def parse_rover(text: str, source: str | Path) -> Rover:
    table = files.toml_table(text, source)
    return files.validate(source, Rover, table, wiring_faults(table), text)
