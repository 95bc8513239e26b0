"""Data from outside the project."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def outside_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"outside data is not part of the project, and ../shared/data/{name} is absent")
    return path
