"""The files that a board needs, compiled for its processor."""

import hashlib
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mpy_cross

import trundle
import trundle_core
from trundle.deploy.meter import metered
from trundle.deploy.rewriter import (
    HOST_ONLY,
    rewrite,
    without_parameter_names,
    without_private_names,
)
from trundle.errors import BoardError
from trundle.files import Table, Version
from trundle.rover import Rover
from trundle.rover.file import parse_rover
from trundle.rover.integers import core_setup, hardware_setup

FOLDERS = ("a", "b")
PACKAGES = ("trundle_core", "trundle_board")  # in each folder
IDENTITY = "/identity.json"
MPY_VERSION = (6, 3)

_ARCHITECTURES = {1: "x86", 2: "x64", 10: "xtensawin", 11: "rv32imc"}
_CORE = Path(trundle_core.__file__).parent
# A wheel carries the firmware inside the package. In a checkout it lies beside the core.
_PACKED = Path(trundle.__file__).parent / "firmware"
FIRMWARE = _PACKED if _PACKED.is_dir() else _CORE.parents[1] / "firmware"
_ACTIVE = re.compile(r'^FOLDER = "/([ab])"$', re.MULTILINE)
_PINS = re.compile(r"= \([\d, ]*\)")


class Identity(Table):
    version: Version
    name: str
    bench: bool  # it is told of no pin, so it drives none
    rover: str  # the rover file, as the user wrote it

    def description(self) -> Rover:
        return parse_rover(self.rover, f"the rover file on {self.name}")

    def stored(self) -> bytes:
        return self.model_dump_json().encode()


@dataclass(frozen=True)
class Bundle:
    contents: dict[str, bytes]  # by path, within one of FOLDERS
    boot_py: bytes
    identity: Identity

    def starters(self, folder: str) -> dict[str, bytes]:
        """The files outside the folders, in the order that they are to be put in place."""
        return {
            IDENTITY: self.identity.stored(),
            "/boot.py": self.boot_py,
            "/main.py": main_py(folder),
        }


def architecture(mpy: int) -> str | None:
    """From `sys.implementation._mpy`. None means that the board gets bytecode in place of viper."""
    return _ARCHITECTURES.get(mpy >> 10 & 15)


def main_py(folder: str) -> bytes:
    return _ACTIVE.sub(f'FOLDER = "/{folder}"', _source(FIRMWARE / "main.py")).encode()


def active_folder(main_text: str) -> str | None:
    match = _ACTIVE.search(main_text)
    return match[1] if match else None


def is_starter(path: str, data: bytes) -> bool:
    """Whether this is our boot.py or main.py, unedited."""
    if path == "/boot.py":
        return _PINS.sub("= ()", data.decode(errors="replace")) == _source(FIRMWARE / "boot.py")
    return path == "/main.py" and data in map(main_py, FOLDERS)


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def firmware_id() -> str:
    """Tells this source from any other, whatever it is compiled for."""
    return hashlib.sha256("".join(_modules().values()).encode()).hexdigest()[:12]


@cache
def compiled_modules(march: str | None, virtual: bool = False) -> dict[str, bytes]:
    compiled, sources = {}, _modules()
    for name in HOST_ONLY:
        sources.pop(name.replace(".", "/") + ".py", None)
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "module.py"), Path(scratch, "module.mpy")
        for name, text in rewrite(sources, viper=bool(march), wide=march == "x64").items():
            # To save heap, paths are left out, and in the core line numbers too.
            in_core = name.startswith("trundle_core")
            lean = without_private_names(without_parameter_names(text) if in_core else text)
            source.write_text(metered(lean) if virtual else lean, "utf-8")
            options = ["-o", str(target), *([f"-march={march}"] if march else [])]
            options += ["-s", Path(name).stem, "-O3"] if in_core else ["-s", Path(name).name]
            compiler = mpy_cross.run(*options, str(source), stderr=subprocess.PIPE, text=True)
            complaint = compiler.communicate()[1]
            if compiler.returncode:
                raise BoardError(f"mpy-cross could not compile {name}: {complaint}")
            compiled[name.removesuffix("py") + "mpy"] = target.read_bytes()
    return compiled


def build(march: str | None, identity: Identity, virtual: bool) -> Bundle:
    """For a `virtual` board, the code also counts its own work."""
    rover, bench = identity.description(), identity.bench
    setup = {
        "version": 1,
        "name": identity.name,
        "rover": fingerprint(identity.rover.encode()),
        "firmware": firmware_id(),
        "core": core_setup(rover),
        "hardware": None if bench else hardware_setup(rover),
    }
    pins = () if bench else tuple(rover.motors.pins)
    return Bundle(
        {
            **compiled_modules(march, virtual),
            "setup.json": json.dumps(setup, separators=(",", ":")).encode(),
            "rover.toml": identity.rover.encode(),
        },
        _source(FIRMWARE / "boot.py").replace("= ()", f"= {pins}").encode(),
        identity,
    )


def _source(path: Path) -> str:
    return path.read_text("utf-8")


def _modules() -> dict[str, str]:
    paths = sorted([*_CORE.glob("*.py"), *FIRMWARE.glob("trundle_board/*.py")])
    modules = {f"{path.parent.name}/{path.name}": _source(path) for path in paths}
    modules["trundle_core/native.py"] = modules.pop("trundle_core/native_board.py")
    del modules["trundle_core/compiling.py"]
    return modules
