"""Other people's simulator and classifier system, doing our work, in steps a CPU second."""

import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import shapely
import yaml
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


def ir_sim(steps: int = 3000) -> float:
    """A step reads eight thin beams once, moves, and checks for contact."""
    border = [[0, 0], [_SIDE_M, 0], [_SIDE_M, _SIDE_M], [0, _SIDE_M], [0, 0]]
    shapes = [("polygon", corners) for corners in _OBSTACLES] + [("linestring", border)]
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": 0.1},
        "state": [START[0], START[1], float(np.radians(START[2]))],
        "goal": [99, 99, 0],
        "vel_min": [-1, -3],
        "vel_max": [1, 3],
        "sensors": [{"name": "lidar2d", "range_max": 1, "angle_range": 2.44, "number": 8}],
    }
    description = {
        "world": {"width": _SIDE_M, "height": _SIDE_M, "step_time": 0.12, "collision_mode": "stop"},
        "robot": [robot],
        "obstacle": [{"shape": {"name": n, "vertices": v}, "state": [0, 0, 0]} for n, v in shapes],
    }
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        import irsim

        Path(scratch, "world.yaml").write_text(yaml.safe_dump(description))
        world = irsim.make(f"{scratch}/world.yaml", headless=True, log_level="ERROR", seed=1)
    ahead, spin = np.array([[0.25], [0]]), np.array([[0], [2.0]])
    began_s = time.process_time()
    for _ in range(steps):
        world.step(spin if min(world.get_lidar_scan()["ranges"]) < 0.4 else ahead)
        if world.robot.collision:
            world.reset()
    return steps / (time.process_time() - began_s)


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
