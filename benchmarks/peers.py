"""Other people's simulator and classifier system, doing our work, in steps a CPU second."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from trundle.grounds.ground import polygon_ground

_SIDE_M = 10
_OBSTACLES: list[list[list[float]]] = [
    [[2, 2], [3.2, 2], [3.2, 3], [2, 3]],
    [[6, 1.5], [8.5, 2.5], [7, 4]],
    [[1.5, 6], [4, 6.5], [3.5, 8], [2, 8.5]],
    [[6, 6], [8, 6], [8, 8.2], [6, 8.2]],
]
_POLYGONS = [shapely.Polygon(corners) for corners in _OBSTACLES]
START = (5.0, 5.0, 20.0)
WORLD = polygon_ground(
    "four obstacles",
    shapely.box(0, 0, _SIDE_M, _SIDE_M) - shapely.union_all(_POLYGONS),
)


def enki(steps: int = 1_000_000) -> float:
    """A step reads eight sensors of three rays once, moves, and checks for contact."""
    shapes = "\n".join(
        " ".join(map(str, [len(each), *np.ravel(each) * 100])) for each in _OBSTACLES
    )
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "enki")
        source = Path(__file__).with_name("enki.cpp")
        subprocess.run(["g++", "-O2", "-w", source, "-lenki", "-o", program], check=True)
        return float(subprocess.check_output([program, str(steps)], input=shapes, text=True))


def xcsf_steps(states: NDArray[np.int64], rewards: NDArray[np.int64]) -> float:
    """XCS is accuracy-based and runs a GA in its steps; ours is strength-based and does not."""
    import xcsf

    learner = xcsf.XCS(
        x_dim=8,
        n_actions=5,
        y_dim=1,
        pop_size=100,
        pop_init=False,
        omp_num_threads=1,
        random_state=1,
        condition={"type": "ternary", "args": {"bits": 2, "p_dontcare": 0.75}},
        action={"type": "integer"},
        prediction={"type": "constant"},
    )
    inputs = list(((states[:, None] >> np.arange(0, 16, 2) & 3) + 0.5) / 4)
    payoffs, cycle = (rewards / 1024).tolist(), 100
    began_s = time.process_time()
    for first in range(0, len(inputs), cycle):
        learner.init_trial()
        for step in range(first, min(first + cycle, len(inputs))):
            learner.init_step()
            learner.decision(inputs[step], True)
            learner.update(payoffs[step], step % cycle == cycle - 1)
            learner.end_step()
        learner.end_trial()
    return len(inputs) / (time.process_time() - began_s)
