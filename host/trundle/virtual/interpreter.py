"""Finding MicroPython, and installing it on first use."""

import asyncio
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import platformdirs

from trundle.errors import BoardError

RELEASE = "1.29"
SETTING = "TRUNDLE_MICROPYTHON"

_PROGRAM = "bin/micropython"


@cache
def micropython() -> Path:
    """The interpreter that TRUNDLE_MICROPYTHON names, or else conda-forge's."""
    if sys.platform == "win32":
        raise BoardError("the virtual board needs Linux or macOS; on Windows, run it in WSL2")
    if named := os.environ.get(SETTING):
        if not (found := shutil.which(named)):
            raise BoardError(f"{SETTING} names {named}, which is not a program")
        return Path(found).absolute()
    prefix = platformdirs.user_cache_path("trundle") / f"micropython-{RELEASE}"
    if not _works(prefix):
        _install(prefix)
    return prefix / _PROGRAM


@cache
def mpy_version(interpreter: Path) -> int:
    """Its `sys.implementation._mpy`: which compiled files it loads."""
    question = "import sys; print(sys.implementation._mpy)"
    try:
        return int(subprocess.run([interpreter, "-c", question], capture_output=True).stdout)
    except (OSError, ValueError):
        raise BoardError(f"{interpreter} does not run as MicroPython") from None


def _works(prefix: Path) -> bool:
    try:
        return (prefix / "ready").exists() and mpy_version(prefix / _PROGRAM) > 0
    except (BoardError, OSError):
        return False


def _install(prefix: Path) -> None:
    import fcntl

    import rattler

    async def fetch() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(
            ["conda-forge"], [f"micropython {RELEASE}.*"], virtual_packages=machine
        )
        # Its packages are linked in from a cache, which must go with a damaged copy.
        await rattler.install(records, prefix, cache_dir=prefix / "packages", show_progress=False)

    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with prefix.with_name(f"{prefix.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _works(prefix):
                print(f"Installing MicroPython {RELEASE} from conda-forge.", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(fetch())
                (prefix / "ready").touch()
    except Exception as error:  # rattler's errors have no base class of their own
        raise BoardError(
            f"could not install MicroPython ({error}); check the network and that {prefix.parent} "
            f"can be written in, or set {SETTING} to an interpreter"
        ) from None
