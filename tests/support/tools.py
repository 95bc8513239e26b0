"""Programs and data from outside the project."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def outside_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"outside data is not part of the project, and ../shared/data/{name} is absent")
    return path


def micropython32():
    path = ROOT / ".tools" / "micropython32" / "micropython"
    assert path.exists(), "32-bit MicroPython is missing: `make test` installs it"
    return path


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is missing: `make test` installs it"
    return found
