"""A deploy. The firmware goes into the folder not in use, so an interruption costs nothing."""

import hashlib
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from trundle.deploy.bundle import FOLDERS, MPY_VERSION, Bundle, architecture, build, main_py
from trundle.deploy.releases import OLDEST_RELEASE, download_advice
from trundle.deploy.remote import Survey, mpremote, survey
from trundle.errors import BoardError, InputError
from trundle.link import archive
from trundle.link.board import Board
from trundle.link.port import Port
from trundle.policy import Policy
from trundle.rover.file import parse_rover, read_rover_text, rover_path
from trundle.rover.wiring import CHIPS

_NAME = re.compile(r"[A-Za-z0-9_-]{1,24}")


@dataclass(frozen=True)
class Deployment:
    board: Board
    runtime: str
    bench: bool
    sent: list[str]
    saved: list[Path]  # the host's copies of what was replaced


def check_name(name: str | None) -> None:
    if name is not None and not _NAME.fullmatch(name):
        raise InputError(f"a board's name is 1 to 24 of A-Z, a-z, 0-9, - and _, not {name!r}")


def deploy(
    port: Port,
    policy: Policy | None,
    rover: str | Path | None = None,
    name: str | None = None,
    bench: bool = False,
) -> Deployment:
    """Whichever of the policy, the rover file and the name is None stays as the board has it."""
    check_name(name)
    source: Path | str = rover_path(rover)
    text = read_rover_text(rover)
    description = parse_rover(text, source)
    found = survey(port)
    check_runtime(port.name, found)
    if rover is None and (own := found.deployed("rover.toml")):
        text, source = own.decode(errors="replace"), f"the rover file on {found.name}"
        description = parse_rover(text, source)
    bench = bench or not CHIPS[found.chip].counts_pulses
    if not bench and found.chip != description.board.chip:
        raise InputError(
            f"{source}: its pins are an {description.board.chip}'s, and {port.name} is an "
            f"{found.chip}; give its own file with --rover, or deploy with --bench"
        )
    march = architecture(found.mpy)
    bundle = build(march, text, description, name or found.name, bench)
    saved = _save_what_goes(found, bundle)
    sent = _install(port, found, bundle)
    board = Board(port)
    if not bench and (fault := board.info()["fault"]):
        raise BoardError(f"{port.name}: {fault}; check the pins in the rover file")
    if policy is not None and (replaced := board.push(policy)):
        saved.append(replaced)
    runtime = f"MicroPython {'.'.join(map(str, found.version))}, {march or 'bytecode'}"
    return Deployment(board, f"{runtime}, on {found.machine}", bench, sent, saved)


def check_runtime(port_name: str, found: Survey) -> None:
    release = ".".join(map(str, found.version))
    if found.chip not in CHIPS:
        raise BoardError(f"{port_name}: is a {found.machine}; Trundle needs an ESP32, S3 or C3")
    if found.version < OLDEST_RELEASE or (found.mpy & 0xFF, found.mpy >> 8 & 3) != MPY_VERSION:
        raise BoardError(
            f"{port_name}: MicroPython {release} does not suit; "
            f"{download_advice(found.chip)}, and run `trundle flash`"
        )


def _save_what_goes(found: Survey, bundle: Bundle) -> list[Path]:
    """The user's own program, or an earlier calibration."""
    old_rover = found.deployed("rover.toml")
    if old_rover and old_rover != bundle.contents["rover.toml"]:
        return [archive.keep(found.name, "rover.toml", old_rover)]
    theirs = () if found.folder else found.contents.keys() & {"/boot.py", "/main.py"}
    return [archive.keep(found.name, path[1:], found.contents[path]) for path in sorted(theirs)]


def _install(port: Port, found: Survey, bundle: Bundle) -> list[str]:
    def missing_from(folder: str | None) -> set[str]:
        return {
            name
            for name, data in bundle.contents.items()
            if found.fingerprints.get(f"/{folder}/{name}") != _fingerprint(data)
        }

    changed = missing_from(found.folder)
    starters = found.contents.get("/boot.py"), found.contents.get("/main.py")
    if not changed and starters == (bundle.boot_py, main_py(found.folder or "")):
        return []
    spare = FOLDERS[found.folder == FOLDERS[0]]
    wanted = {f"/{spare}/{name}": data for name, data in bundle.contents.items()}
    folders = sorted({str(PurePosixPath(path).parent) for path in wanted})
    stale = [p for p in found.fingerprints if p.startswith(f"/{spare}/") and p not in wanted]
    needed = missing_from(spare)
    copies = {f"/{spare}/{name}": f"/{found.folder}/{name}" for name in sorted(needed - changed)}
    sent = sorted(needed & changed)
    wanted |= {"/boot.new": bundle.boot_py, "/main.new": main_py(spare)}

    commands = [["exec", f"prepare({folders}, {stale}, {copies})"]]
    with tempfile.TemporaryDirectory() as scratch:
        for number, path in enumerate([*(f"/{spare}/{n}" for n in sent), "/boot.new", "/main.new"]):
            Path(scratch, str(number)).write_bytes(wanted[path])
            commands.append(["cp", "--force", str(number), f":{path}"])
        checks = {path: _fingerprint(data) for path, data in wanted.items()}
        mpremote(port, *commands, ["exec", f"commit({checks})"], folder=Path(scratch))
    return sent


def _fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
