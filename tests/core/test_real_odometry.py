"""A real robot's encoder counts through the core's odometry, beside motion capture.

The data is by Ricardo Sousa, Marcelo Petry, António Moreira and Paulo Costa.
"""

import math

import numpy as np

from tests.support.rovers import rover_with
from tests.support.tools import outside_data
from trundle.rover.integers import core_setup
from trundle.workshop.calibrate import wheel_sizes
from trundle_core import odometry

NOMINAL = {
    "wheels.left_diameter_m": 0.084,
    "wheels.right_diameter_m": 0.084,
    "wheels.counts_per_turn": 43.7 * 64,
    "body.track_m": 0.2,
}


def runs(kind):
    """Rows of time, x, y, heading, and the right and left counts."""
    paths = sorted(outside_data(f"odometry/{kind}").glob("*.csv"))
    return [np.loadtxt(path, delimiter=",") for path in paths]


def worst_strays_m(sizes):
    setup, worst = core_setup(rover_with(sizes))["odometry"], []
    for rows in runs("free"):
        pose, places = odometry.create(**setup), []
        _, x_m, y_m, heading = rows[0, :4]
        angle = round(heading / math.tau * odometry.TURN)
        odometry.place(pose, round(1000 * x_m), round(1000 * y_m), angle)
        for right, left in rows[1:, 4:].astype(int).tolist():
            odometry.update(pose, left, right)
            places.append((odometry.x_mm(pose) / 1000, odometry.y_mm(pose) / 1000))
        worst.append(np.hypot(*(places - rows[1:, 1:3]).T).max())
    return np.array(worst)


def calibrated():
    """Three squares go each way round. All six together serve as `calibrate`'s push, and with
    three of them turned about, as its twist."""
    totals = []
    for rows in runs("square"):
        steps, midway = np.diff(rows[:, 1:4], axis=0), (rows[1:, 3] + rows[:-1, 3]) / 2
        ahead_m = steps[:, 0] * np.cos(midway) + steps[:, 1] * np.sin(midway)
        totals.append([*rows[1:, [5, 4]].sum(axis=0), ahead_m.sum(), steps[:, 2].sum()])
    *pushed, metres, veer = np.sum(totals, axis=0)
    *twisted, _, radians = np.sign(np.array(totals)[:, 3]) @ totals
    sizes = wheel_sizes(rover_with(NOMINAL), pushed, metres, twisted, radians, veer)
    return NOMINAL | {".".join(key): value for key, value in sizes.items()}


def test_calibrating_on_the_squares_makes_the_free_runs_no_worse():
    before, after = worst_strays_m(NOMINAL), worst_strays_m(calibrated())
    print(f"\nWorst strays: {before.round(3)} m, and once calibrated {after.round(3)} m")
    assert before.max() < 0.11
    assert all(after <= before)
