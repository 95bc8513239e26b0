"""This checkout beside release 0.1.0, command by command. It needs the git history."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from trundle.virtual.interpreter import micropython

_ROOT = Path(__file__).parents[1]
_RELEASE = "a1cbeef"
# Each has the name of its cache. The demo leaves the trainer compiled.
_COMMANDS = {
    "the first `evaluate`": ("one", ["evaluate", "default", "lounge"]),
    "the first `demo`": ("other", ["demo", "--out", "demo"]),
    "`train`, once compiled": ("other", ["train", "--seed", "7", "--out", "policy.toml"]),
}


def beside_release() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        old = Path(scratch, "release")
        old.mkdir()
        archive = subprocess.check_output(["git", "archive", _RELEASE], cwd=_ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=old, check=True)
        for title, (cache, arguments) in _COMMANDS.items():
            (was_cpu_s, was_s), (cpu_s, wall_s) = (
                _timed(source, Path(scratch, side, cache), arguments)
                for side, source in (("old", old), ("new", _ROOT))
            )
            yield (
                f"{title}: {cpu_s:.0f} s of CPU against {was_cpu_s:.0f} ({cpu_s / was_cpu_s:.2f}); "
                f"{wall_s:.0f} s in all against {was_s:.0f} ({wall_s / was_s:.2f})"
            )


def _timed(source: Path, home: Path, arguments: list[str]) -> tuple[float, float]:
    def clocks() -> tuple[float, float]:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()

    home.mkdir(parents=True, exist_ok=True)
    settings = {
        "PYTHONPATH": f"{source / 'host'}{os.pathsep}{source / 'shared'}",
        "TRUNDLE_MICROPYTHON": str(micropython()),
        "XDG_CACHE_HOME": str(home),
        "XDG_DATA_HOME": str(home),
    }
    command, before = [sys.executable, "-m", "trundle", *arguments], clocks()
    subprocess.run(command, cwd=home, env=os.environ | settings, capture_output=True, check=True)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]
