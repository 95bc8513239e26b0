"""Searching for better aims and reflex ranges, among mountings that can be built.

A mounting is judged by the reflex alone, since that is what must keep any rules safe. It must go on
making progress too, or one that spins at everything would win.
"""

import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from trundle.grounds import Ground
from trundle.grounds.generated import by_turns
from trundle.policy import Policy
from trundle.rover import SENSOR_NAMES, Rover, Sensor, mounting
from trundle.rover.edits import Changes
from trundle.rover.hazards import hazards
from trundle.runs.run import Run
from trundle.runs.task import FULL_RUN_S
from trundle.sim.evaluate import evaluate
from trundle.sim.score import ROOM_MOST_CELLS, TRACK_PROGRESS_M
from trundle_core import sensing

TRIES = 300

_SEARCH_STREAM, _TEST_STREAM = 2**59, 2**58  # of generated grounds; no training draws on them
_HEATS = (4, 12, 24)  # grounds of each kind, on which a change must in turn not be clearly worse
_RUNS_ON_EACH = 3
_TEST_GROUNDS, _TEST_RUNS_ON_EACH = 20, 5
_PROGRESS = 0.15  # what full progress is worth, where a contact costs 1, or a late one a half
_REFLEX = 1.0  # times its share of the decisions
_MOST_DRAWS = 1000  # for a change that can be built
_WORTH_MOVING = 0.004
_SPREADS = {"position_deg": 14, "aim_deg": 11, "reflex_m": 0.04, "trip_m": 0.04}
_LIMITS = {"position_deg": (-130, 130), "reflex_m": (0, 0.35), "trip_m": (0.06, 0.3)}
_RECESSES_M = np.arange(0, 0.0801, 0.002).round(3).tolist()


class Improvement(NamedTuple):
    """The runs are on grounds that the search never saw."""

    changes: Changes
    before: list[Run]
    after: list[Run]


def reflex_alone(rover: Rover, seed: int = 0, jobs: int | None = None) -> list[Run]:
    grounds = by_turns(_TEST_GROUNDS, _TEST_STREAM + seed)
    return evaluate(Policy(), grounds, runs=_TEST_RUNS_ON_EACH, rover=rover, seed=seed, jobs=jobs)


def improve(
    rover: Rover,
    tries: int = TRIES,
    seed: int = 0,
    jobs: int | None = None,
    on_try: Callable[[], None] = lambda: None,
) -> Improvement:
    """A hill climb. It changes nothing unless the result is better on fresh grounds too."""
    random, grounds = np.random.default_rng(seed), by_turns(sum(_HEATS), _SEARCH_STREAM + seed)
    heats = np.split(np.array(grounds), 2 * np.cumsum(_HEATS[:-1]))
    most_decks = max([*(mounting.decks(rover) or {}).values(), 1]) + 1

    def merits(candidate: Rover, heat: Sequence[Ground]) -> list[float]:
        runs = evaluate(Policy(), heat, runs=_RUNS_ON_EACH, rover=candidate, seed=seed, jobs=jobs)
        return list(map(_merit, runs))

    best, record = rover, [merit for heat in heats for merit in merits(rover, list(heat))]
    for _ in range(tries):
        if not (candidate := _neighbour(best, most_decks, random)):
            break
        found: list[float] = []
        for heat in heats:
            found += merits(candidate, list(heat))
            gains = np.subtract(found, record[: len(found)])
            if gains.mean() < -gains.std() / np.sqrt(len(gains)) / 2:
                break
        if len(found) == len(record) and gains.mean() > _WORTH_MOVING:
            best, record = candidate, found
        on_try()
    before, after = reflex_alone(rover, seed, jobs), reflex_alone(best, seed, jobs)
    if statistics.fmean(map(_merit, after)) <= statistics.fmean(map(_merit, before)):
        return Improvement({}, before, before)
    return Improvement(_differences(rover, best), before, after)


def advice(rover: Rover, changes: Changes) -> Iterator[str]:
    """What to do to each sensor, in words."""
    for name, sensor in rover.sensors.items():
        steps = [
            _step_words(place[2], getattr(sensor, place[2]), float(value))
            for place, value in changes.items()
            if place[1] == name
        ]
        if steps:
            yield f"{name}: {'; '.join(steps)}"


def _step_words(key: str, was: float, now: float) -> str:
    way = f"{abs(now - was):.0f}° to the {'left' if now > was else 'right'}"
    return {
        "position_deg": f"move it round the edge {way} (to {now:g}°)",
        "aim_deg": f"turn it {way} (to {now:g}°)",
        "recess_m": f"set it {now * 1000:.0f} mm back from the edge",
        "trip_m": f"turn its screw so that it lights at {now * 100:.0f} cm",
        "reflex_m": f"its reflex range becomes {now:g} m",
    }[key]


def _merit(run: Run) -> float:
    if run.crashed:
        return run.seconds / FULL_RUN_S / 2 - 1
    done = (run.progress_m or 0) / TRACK_PROGRESS_M + (run.cells or 0) / ROOM_MOST_CELLS
    return _PROGRESS * min(done, 1) - _REFLEX * run.reflex_decisions / max(run.decisions, 1)


def _neighbour(rover: Rover, most_decks: int, random: np.random.Generator) -> Rover | None:
    """With one sensor changed, and its twin too if it has one."""
    for _ in range(_MOST_DRAWS):
        number = int(random.choice(list(rover.numbered)))
        twin = rover.twins[number] if rover.twins else None
        if not (moved := _nudged(rover, number, twin == number, random)):
            continue
        sensors = rover.sensors | {SENSOR_NAMES[number]: moved}
        if twin is not None and twin != number:
            mirrored = {key: getattr(moved, key) for key in (*_SPREADS, "recess_m")}
            mirrored |= {"position_deg": -moved.position_deg, "aim_deg": -moved.aim_deg}
            sensors[SENSOR_NAMES[twin]] = rover.numbered[twin].model_copy(update=mirrored)
        candidate = rover.model_copy(update={"sensors": sensors})
        safe = len(list(hazards(candidate))) <= len(list(hazards(rover)))
        if safe and candidate != rover and mounting.decks(candidate, most_decks):
            return candidate
    return None


def _nudged(rover: Rover, number: int, central: bool, random: np.random.Generator) -> Sensor | None:
    """It goes on looking to the side that its name says, and is set back as little as will fit."""
    sensor = rover.numbered[number]
    keys = [key for key in _SPREADS if getattr(sensor, key) is not None]
    keys = [key for key in keys if not (central and key.endswith("_deg"))]
    limits = _LIMITS | {"aim_deg": (0, 100) if number < sensing.SENSORS // 2 else (-100, 0)}
    if not sensor.traits.measures:
        keys = [key for key in keys if key != "reflex_m"]
    boldness = random.choice([0.5, 1, 2.5])  # a long step may get it off a low hill
    update = {
        key: round(
            float(
                np.clip(random.normal(getattr(sensor, key), boldness * _SPREADS[key]), *limits[key])
            ),
            0 if key.endswith("_deg") else 2,
        )
        for key in keys
        if random.random() < 0.5
    }
    if not any(key.endswith("_deg") for key in update):
        recesses_m = [sensor.recess_m]
    else:
        recesses_m = [each for each in _RECESSES_M if each >= sensor.traits.least_recess_m]
    for recess_m in recesses_m:
        moved = sensor.model_copy(update={**update, "recess_m": recess_m})
        if recess_m <= moved.traits.reach_m(moved) and not mounting.sticks_out(rover.body, moved):
            return moved
    return None


def _differences(old: Rover, new: Rover) -> Changes:
    return {
        ("sensors", name, key): round(value) if key.endswith("_deg") else value
        for name, sensor in new.sensors.items()
        for key, value in sensor
        if value != getattr(old.sensors[name], key)
    }
