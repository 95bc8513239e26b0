"""Where the tests' files are."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"


def snapshot(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def named_files(text):
    """The files that a command's output names."""
    return [Path(word) for word in re.findall(r"/[^\s,;]+", text) if Path(word).is_file()]


def outside_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"outside data is not part of the project, and ../shared/data/{name} is absent")
    return path
