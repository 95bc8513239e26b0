"""A deploy. The firmware goes into the folder not in use, so an interruption costs nothing."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from trundle.deploy import belongings
from trundle.deploy.bundle import (
    FOLDERS,
    MPY_VERSION,
    PACKAGES,
    Bundle,
    Identity,
    architecture,
    build,
    fingerprint,
)
from trundle.deploy.guard import check_pair, guard
from trundle.deploy.identity import check_name, identities, next_identity
from trundle.deploy.releases import OLDEST_RELEASE, download_advice
from trundle.deploy.remote import Survey, mpremote, survey, writing_scripts
from trundle.errors import BoardError, InputError
from trundle.link.board import Board
from trundle.link.channel import Channel
from trundle.link.port import Port
from trundle.policy import Policy
from trundle.policy.brain import from_image
from trundle.rover import Rover, load_rover
from trundle.rover.file import read_rover_text
from trundle.rover.hazards import check_safe
from trundle.rover.wiring import CHIPS
from trundle_core.protocol import PLAN_FILE, PROGRAM_FILE

Extras = dict[str, bytes | None]  # files to put in place or, if None, to take away

_DRAFT = ".trundle"  # ends the name of a file that onboard.py is yet to put in place


@dataclass(frozen=True)
class Deployment:
    board: Board
    runtime: str
    bench: bool
    sent: list[str]
    saved: list[Path]  # the host's copies of what was replaced
    has: set[str]  # which of the plan and the program it now has


def deploy(
    port: Port,
    policy: Policy | Callable[[Rover], Policy] | None,
    rover: str | Path | None = None,
    name: str | None = None,
    bench: bool | None = None,
    unsafe: bool = False,
    extras: Callable[[Rover], Extras] = lambda _: {},
) -> Deployment:
    """Whichever of the policy, the rover file, the name and `bench` is None stays as it is.

    A rover and a policy that would crash are refused, unless `unsafe`. `extras` is given the rover,
    and so is a `policy` that depends on it.
    """
    check_name(name)
    load_rover(rover)
    found = survey(port)
    check_runtime(port.name, found)
    march = architecture(found.mpy)
    try:
        bench = bench if CHIPS[found.chip].counts_pulses else True
        identity = next_identity(found, read_rover_text(rover) if rover else None, name, bench)
        policy = policy(identity.description()) if callable(policy) else policy
        if not identity.bench:
            _check_chip(port.name, found, identity)
            if not unsafe:
                _check_safety(found, identity, policy)
        more = extras(identity.description())
    except InputError:
        Channel(port).revive()  # the survey stopped the firmware that it had
        raise
    sent, saved = _install(port, found, build(march, identity, "Virtual" in found.machine), more)
    board = Board(port)
    if not identity.bench and (fault := board.info()["fault"]):
        raise BoardError(f"{port.name}: {fault}; check the pins in the rover file")
    if policy is not None and (replaced := board.push(policy)):
        saved.append(replaced)
    if not unsafe:
        guard(board)
    has = {path for path in (PLAN_FILE, PROGRAM_FILE) if more.get(path, found.contents.get(path))}
    runtime = f"MicroPython {'.'.join(map(str, found.version))}, {march or 'bytecode'}"
    return Deployment(board, f"{runtime}, on {found.machine}", identity.bench, sent, saved, has)


def check_runtime(port_name: str, found: Survey) -> None:
    release = ".".join(map(str, found.version))
    if found.chip not in CHIPS:
        raise BoardError(f"{port_name}: is a {found.machine}; Trundle needs an ESP32, S3 or C3")
    if found.version < OLDEST_RELEASE or (found.mpy & 0xFF, found.mpy >> 8 & 3) != MPY_VERSION:
        raise BoardError(
            f"{port_name}: MicroPython {release} does not suit; "
            f"{download_advice(found.chip)}, and run `trundle flash`"
        )


def _check_chip(port_name: str, found: Survey, identity: Identity) -> None:
    if found.chip != (chip := identity.description().board.chip):
        raise InputError(
            f"the rover file's pins are an {chip}'s, and {port_name} is an {found.chip}; "
            "give its own file with --rover, or deploy with --bench"
        )


def _check_safety(found: Survey, identity: Identity, policy: Policy | None) -> None:
    """A pair that is on the board already is not this deploy's doing."""
    had = [(each.rover, each.bench) for each in identities(found)]
    if policy is None and had == [(identity.rover, identity.bench)]:
        return
    with suppress(KeyError, ValueError):
        policy = policy or from_image(found.contents["/policy.bin"])
    if policy is None:
        check_safe(identity.description())
    else:
        check_pair(policy, identity.description())


def stale_modules(found: Survey, bundle: Bundle, folder: str) -> list[str]:
    """What lies in our own packages, and would be imported in place of this firmware's modules."""
    packages = tuple(f"/{folder}/{package}/" for package in PACKAGES)
    wanted = {f"/{folder}/{name}" for name in bundle.contents}
    return [path for path in found.fingerprints.keys() - wanted if path.startswith(packages)]


def _install(
    port: Port, found: Survey, bundle: Bundle, extras: Extras
) -> tuple[list[str], list[Path]]:
    """Return the firmware's files that were sent, and the host's copies of what was replaced."""

    def lacking(wanted: dict[str, bytes], folder: str = "") -> set[str]:
        return {
            name
            for name, data in wanted.items()
            if found.fingerprints.get(folder + name) != fingerprint(data)
        }

    active, spare = found.folder or "", FOLDERS[found.folder == FOLDERS[0]]
    changed = lacking(bundle.contents, f"/{active}/")
    added = {path: data for path, data in extras.items() if data is not None}
    removed = [path for path in extras.keys() - added if path in found.contents]
    if not (
        changed
        or removed
        or lacking(added | bundle.starters(active))
        or stale_modules(found, bundle, active)
    ):
        return [], []
    wanted = {f"/{spare}/{name}": data for name, data in bundle.contents.items()}
    stale = stale_modules(found, bundle, spare) + removed
    starters = {path: added[path] for path in lacking(added)} | bundle.starters(spare)
    unused = [f"/{active}/rover.toml", *stale_modules(found, bundle, active)]
    saved = belongings.save(found, [*wanted, *stale, *starters, *unused], bundle.identity)

    folders = sorted({str(PurePosixPath(path).parent) for path in wanted})
    needed = lacking(bundle.contents, f"/{spare}/")
    copies = {f"/{spare}/{name}": f"/{active}/{name}" for name in sorted(needed - changed)}
    sent = sorted(needed & changed)
    switched = [path for path in starters if path in lacking(starters)]
    drafts = {path + _DRAFT: starters[path] for path in switched}
    wanted |= drafts
    commands = [["exec", f"prepare({folders}, {stale}, {copies})"]]
    with tempfile.TemporaryDirectory() as scratch:
        files = {path: wanted[path] for path in (*(f"/{spare}/{name}" for name in sent), *drafts)}
        for number, script in enumerate(writing_scripts(files)):
            Path(scratch, str(number)).write_text(script, "utf-8")
            commands.append(["run", str(number)])
        checks = {path: fingerprint(data) for path, data in wanted.items()}
        mpremote(port, *commands, ["exec", f"commit({checks}, {switched})"], folder=Path(scratch))
    return sent, saved
