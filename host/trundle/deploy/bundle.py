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
from trundle import files
from trundle.deploy.constants import inline_constants
from trundle.errors import BoardError
from trundle.rover import Rover
from trundle.rover.file import parse_rover, read_rover_text, rover_path
from trundle.rover.integers import core_setup, hardware_setup

FOLDERS = ("a", "b")
MPY_VERSION = (6, 3)

_ARCHITECTURES = {1: "x86", 2: "x64", 10: "xtensawin", 11: "rv32imc"}
_CORE = Path(trundle_core.__file__).parent
# A wheel carries the firmware inside the package. In a checkout it lies beside the core.
_PACKED = Path(trundle.__file__).parent / "firmware"
FIRMWARE = _PACKED if _PACKED.is_dir() else _CORE.parents[1] / "firmware"
_ACTIVE = re.compile(r'^FOLDER = "/([ab])"$', re.MULTILINE)


@dataclass(frozen=True)
class Bundle:
    contents: dict[str, bytes]  # by path, within one of FOLDERS
    boot_py: bytes


def architecture(mpy: int) -> str | None:
    """From `sys.implementation._mpy`. None means that the board gets bytecode in place of viper."""
    return _ARCHITECTURES.get(mpy >> 10 & 15)


def main_py(folder: str) -> bytes:
    return _ACTIVE.sub(f'FOLDER = "/{folder}"', _source(FIRMWARE / "main.py")).encode()


def active_folder(main_text: str) -> str | None:
    match = _ACTIVE.search(main_text)
    return match[1] if match else None


def firmware_id() -> str:
    """Tells this source from any other, whatever it is compiled for."""
    return hashlib.sha256("".join(_modules().values()).encode()).hexdigest()[:12]


@cache
def compiled_modules(march: str | None) -> dict[str, bytes]:
    compiled = {}
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "module.py"), Path(scratch, "module.mpy")
        for name, text in inline_constants(_modules()).items():
            source.write_text(text if march else text.replace("@micropython.viper", ""), "utf-8")
            options = ["-s", name, "-o", str(target), *([f"-march={march}"] if march else [])]
            # The core does without line numbers, to save heap. It touches no hardware.
            options += ["-O3"] * name.startswith("trundle_core")
            compiler = mpy_cross.run(*options, str(source), stderr=subprocess.PIPE, text=True)
            complaint = compiler.communicate()[1]
            if compiler.returncode:
                raise BoardError(f"mpy-cross could not compile {name}: {complaint}")
            compiled[name.removesuffix("py") + "mpy"] = target.read_bytes()
    return compiled


def build(march: str | None, rover_text: str, rover: Rover, name: str, bench: bool) -> Bundle:
    """A `bench` board is told of no pin, so it drives none."""
    setup = {
        "version": 1,
        "name": name,
        "firmware": firmware_id(),
        "core": core_setup(rover),
        "hardware": None if bench else hardware_setup(rover),
    }
    motors = rover.motors
    pins = () if bench else (motors.enable_pin, *motors.left_pins, *motors.right_pins)
    return Bundle(
        {
            **compiled_modules(march),
            "setup.json": json.dumps(setup, separators=(",", ":")).encode(),
            "rover.toml": rover_text.encode(),
        },
        _source(FIRMWARE / "boot.py").replace("= ()", f"= {pins}").encode(),
    )


def deployed_rover(flash: Path) -> Path | None:
    """The rover file in a virtual board's flash folder."""
    main = flash / "main.py"
    folder = main.exists() and active_folder(files.read_text(main))
    return flash / folder / "rover.toml" if folder else None


def provision(
    flash: Path,
    rover: str | Path | None = None,
    interpreter: Path | None = None,
    viper: bool = True,
) -> None:
    """Write into a virtual board's flash folder what a deploy would, without the wait."""
    from trundle.virtual.interpreter import micropython, mpy_version

    path, present = rover_path(rover), deployed_rover(flash)
    text = read_rover_text(rover)
    folder, name = flash / FOLDERS[0], "virtual"
    if present:
        folder = present.parent
        name = json.loads(files.read_text(folder / "setup.json"))["name"]
    march = architecture(mpy_version(interpreter or micropython())) if viper else None
    bundle = build(march, text, parse_rover(text, path), name, bench=False)
    contents = {folder / inner: data for inner, data in bundle.contents.items()}
    contents |= {flash / "boot.py": bundle.boot_py, flash / "main.py": main_py(folder.name)}
    for target, data in contents.items():
        if not target.exists() or target.read_bytes() != data:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)


def _source(path: Path) -> str:
    return path.read_text("utf-8")


def _modules() -> dict[str, str]:
    paths = sorted([*_CORE.glob("*.py"), *FIRMWARE.glob("trundle_board/*.py")])
    modules = {f"{path.parent.name}/{path.name}": _source(path) for path in paths}
    modules["trundle_core/native.py"] = modules.pop("trundle_core/native_board.py")
    return modules
