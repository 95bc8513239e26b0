"""Fitting the simulator to a rover's logs, with no map and no true pose.

A sensor that points the wrong way changes which sensors see a wall together. A wrong wheel changes
on which side walls come near. So each guess at the rover is driven on generated grounds, and
judged by how well the pairs of readings that it gives predict those in the logs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.rover import Rover
from trundle.sim.evaluate import evaluate
from trundle.sim.score import Run, pass_rate
from trundle.sim.trace import Trace

_BIN_EDGES_MM = (250, 400, 600, 990)
_BINS = len(_BIN_EDGES_MM) + 1
_AIMS_DEG = (-45, -30, 30, 45)  # less than these cannot be told from a difference in the grounds
_WHEEL_SHARES = (0.7, 0.8, 0.9)
_SAMPLE_SECONDS = 120
_COMPETENT = 0.5
_LEAST_ROWS = 800  # with fewer, chance points at a sound sensor
# Of log-likelihood, for each pair in each row. Less than this comes of the grounds differing.
_CONVINCING = 0.01


@dataclass(frozen=True)
class Fit:
    rover: Rover
    finding: str = ""  # empty if the logs suit the rover file
    evidence: float = 0
    floundering: bool = False  # the rules drive too badly for their logs to tell anything


def fit(
    believed: Rover,
    policy: Policy,
    logs: Sequence[Trace],
    grounds: Sequence[Ground],
    seed: int,
    jobs: int | None,
) -> Fit:
    """The one change to `believed` that best explains logs driven under `policy`, if any does."""

    def simulate(rover: Rover) -> list[Run]:
        return evaluate(
            policy,
            grounds,
            seconds=_SAMPLE_SECONDS,
            rover=rover,
            believed=believed,
            seed=seed,
            jobs=jobs,
            keep_traces=True,
        )

    # Rules that flounder even on a sound rover leave logs of one corner, which would accuse it.
    sound = simulate(believed)
    if pass_rate(sound).share < _COMPETENT:
        return Fit(believed, floundering=True)
    if sum(map(len, logs)) < _LEAST_ROWS:
        return Fit(believed)
    seen = _pair_counts(logs)

    def likelihood(runs: list[Run]) -> float:
        # The rover's place is more like one kind of ground than the other.
        return max(
            _predicts(
                _pair_counts([r.trace for r in runs if r.kind == kind and r.trace is not None]),
                seen,
            )
            for kind in {run.kind for run in runs}
        )

    scored = [(likelihood(simulate(guess.rover)), guess) for guess in _guesses(believed)]
    best, guess = max(scored, key=lambda pair: pair[0])
    evidence = best - likelihood(sound)
    return replace(guess, evidence=evidence) if evidence > _CONVINCING else Fit(believed)


def _guesses(rover: Rover) -> Iterator[Fit]:
    for name, sensor in rover.sensors.items():
        for degrees in _AIMS_DEG:
            turned = sensor.model_copy(update={"aim_deg": sensor.aim_deg + degrees})
            yield Fit(
                rover.model_copy(update={"sensors": rover.sensors | {name: turned}}),
                f"{name} seems to point about {abs(degrees)} degrees too far "
                + ("left" if degrees > 0 else "right"),
            )
    for side in ("left", "right"):
        key = f"{side}_diameter_m"
        for share in _WHEEL_SHARES:
            wheels = rover.wheels.model_copy(update={key: getattr(rover.wheels, key) * share})
            yield Fit(
                rover.model_copy(update={"wheels": wheels}),
                f"the {side} wheel seems about {1 - share:.0%} smaller than the other",
            )


def _pair_counts(traces: Sequence[Trace]) -> NDArray[np.float64]:
    """How often bands of range came together, by sensor, band, other sensor and its band."""
    bands = np.digitize(np.concatenate([trace["ranges_mm"][1:] for trace in traces]), _BIN_EDGES_MM)
    marks = np.eye(_BINS, dtype=np.float32)[bands].reshape(len(bands), -1)
    sensors = bands.shape[1]
    counts = np.einsum("ra,rb->ab", marks, marks, optimize=True).reshape(
        sensors, _BINS, sensors, _BINS
    )
    return np.asarray(counts * (1 - np.eye(sensors))[:, None, :, None], np.float64)


def _predicts(simulated: NDArray[np.float64], seen: NDArray[np.float64]) -> float:
    """The mean log-likelihood of one sensor's band, given another's."""
    smoothed = simulated + 1
    return float((seen * np.log(smoothed / smoothed.sum(axis=3, keepdims=True))).sum() / seen.sum())
