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
    if not (prefix / "ready").exists():
        _install(prefix)
    return prefix / "bin" / "micropython"


@cache
def mpy_version(interpreter: Path) -> int:
    """Its `sys.implementation._mpy`: which compiled files it loads."""
    question = "import sys; print(sys.implementation._mpy)"
    try:
        return int(subprocess.run([interpreter, "-c", question], capture_output=True).stdout)
    except (OSError, ValueError):
        raise BoardError(f"{interpreter} does not run as MicroPython") from None


def _install(prefix: Path) -> None:
    import fcntl

    import rattler

    async def fetch() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(
            ["conda-forge"], [f"micropython {RELEASE}.*"], virtual_packages=machine
        )
        await rattler.install(records, prefix, show_progress=False)

    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / "ready").exists():
            return
        print(f"Installing MicroPython {RELEASE} from conda-forge, once.", file=sys.stderr)
        try:
            asyncio.run(fetch())
        except Exception as error:  # rattler's errors have no base class of their own
            raise BoardError(
                f"could not install MicroPython ({error}); check the network, "
                f"or set {SETTING} to an interpreter"
            ) from None
        (prefix / "ready").touch()
