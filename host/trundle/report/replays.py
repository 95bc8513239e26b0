"""Runs as the page's script plays them. The core has cast every vote beforehand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trundle.explain.rules import ballots, levels_in
from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.policy.votes import states_of
from trundle.report.results import Results
from trundle.rover import Rover
from trundle.rover.mounting import standing_at
from trundle.runs.beliefs import Beliefs
from trundle.runs.run import Run
from trundle.runs.trace import Trace
from trundle_core import actions

WHOLE_RUNS = 12
MOST_CONTACTS = 200  # beyond WHOLE_RUNS, only the approach to each is kept
MOST_ROWS = 120_000  # in one report, shared evenly; a longer run keeps its end

_APPROACH_ROWS = 100
_SHARP_TURNS = (actions.LEFT60, actions.RIGHT60)
_TOUCHING_M = 0.012  # the step that would touch is not made


@dataclass(frozen=True)
class Replay:
    label: str
    trace: Trace
    ground: Ground | None
    run: Run | None  # None for a log
    whole: bool  # False for the approach to a contact
    cut_rows: int  # left out from its beginning
    beliefs: Beliefs | None
    end: str

    @property
    def crashed(self) -> bool:
        return self.end in ("contact", "fall")


def worth_replaying(runs: Sequence[Run]) -> dict[int, bool]:
    """The numbers of the runs to show, each with whether to show it whole.

    Up to half of the whole ones are the first failures. The rest are spread from first to last.
    """
    whole = {*[number for number, run in enumerate(runs) if not run.passed][: WHOLE_RUNS // 2]}
    others = [number for number in _spread(len(runs), WHOLE_RUNS) if number not in whole]
    whole |= {others[at] for at in _spread(len(others), WHOLE_RUNS - len(whole))}
    contacts = [number for number, run in enumerate(runs) if run.crashed][:MOST_CONTACTS]
    return {number: number in whole for number in sorted({*whole, *contacts})}


class Collector:
    """Takes `total` runs in order, and keeps of their traces only what a report could show."""

    def __init__(self, total: int) -> None:
        self.runs: list[Run] = []
        self._spread, self._failures, self._contacts = _spread(total, WHOLE_RUNS), 0, 0

    def add(self, run: Run) -> None:
        self._failures += not run.passed
        self._contacts += run.crashed
        rows = _APPROACH_ROWS * (run.crashed and self._contacts <= MOST_CONTACTS)
        if len(self.runs) in self._spread or (not run.passed and self._failures <= WHOLE_RUNS // 2):
            rows = MOST_ROWS
        self.runs.append(run.tail(rows))


def _spread(total: int, count: int) -> list[int]:
    return [round(at) for at in np.linspace(0, total - 1, min(count, total))]


def choose_replays(results: Results) -> list[Replay]:
    grounds = {ground.name: ground for ground in results.grounds}
    traced = [number for number, run in enumerate(results.runs) if run.trace is not None]
    chosen = {n: whole for n, whole in worth_replaying(results.runs).items() if n in traced}
    chosen = chosen or dict.fromkeys(traced[:WHOLE_RUNS], True)
    most = MOST_ROWS // max(sum(chosen.values()) + (results.log is not None), 1)
    replays = []

    def add(label: str, trace: Trace, ground: Ground | None, run: Run | None, whole: bool) -> None:
        kept = trace[-(most if whole else _APPROACH_ROWS) :]
        rows = run.decisions + 1 if run else len(trace)
        beliefs = run.beliefs if run else results.log_beliefs
        beliefs = None if beliefs is None else beliefs[-len(kept) :]
        end = run.end if run else _log_end(trace, ground, results.rover)
        replays.append(Replay(label, kept, ground, run, whole, rows - len(kept), beliefs, end))

    for number, whole in chosen.items():
        run = results.runs[number]
        assert run.trace is not None
        label = f"{'Episode' if results.episodes else 'Run'} {number + 1}"
        add(label, run.trace, grounds.get(run.ground), run, whole)
    if results.log is not None:
        add("The log", results.log, next(iter(results.grounds), None), None, whole=True)
    return replays


def _log_end(trace: Trace, ground: Ground | None, rover: Rover) -> str:
    """A trace does not say how it ended, but a contact leaves the body against something."""
    if not ground:
        return "log"
    body = standing_at(rover.body, trace[-1].item()[1:4])
    return "contact" if 0 < ground.free.boundary.distance(body) < _TOUCHING_M else "log"


def script_data(replays: list[Replay], policy: Policy | None) -> tuple[dict[str, Any], int]:
    """The replays, whose rows point into one table of ballots.

    Also how many of the LCS's recorded decisions are not this policy's greedy choice.
    """
    policy_used = policy or Policy()
    rows = np.concatenate([replay.trace for replay in replays])
    states, places = np.unique(states_of(policy_used, rows["ranges_mm"]), return_inverse=True)
    cast = ballots(policy_used, states)
    differing = (cast.choices[places] != rows["action"]) & (rows["layer"] == actions.LCS)
    # A curious rover's footprints turn it by 30 degrees, and a second look by 60.
    looking = differing & policy_used.curious & np.isin(rows["action"], _SHARP_TURNS)
    if policy_used.curious:
        differing &= cast.matched[places].any(axis=1) & ~looking
    ends = np.cumsum([len(replay.trace) for replay in replays])[:-1]
    parts = zip(replays, np.split(places, ends), np.split(looking, ends), strict=True)
    data = {
        "replays": [_columns(*part) for part in parts],
        "ballots": [
            {
                "levels": levels_in(state),
                "matched": np.flatnonzero(cast.matched[number]).tolist(),
                "tally": cast.tally[number].tolist(),
                "decider": int(cast.deciders[number]),
            }
            for number, state in enumerate(states.tolist())
        ],
    }
    return data, int(differing.sum()) if policy else 0


def _columns(replay: Replay, ballot_numbers: Any, looking: Any) -> dict[str, Any]:
    trace = replay.trace

    def whole(column: str, scale: int, rows: Any = trace) -> Any:
        return np.round(np.clip(rows[column].astype(float), -1e9, 1e9) * scale).astype(int).tolist()

    beliefs, thought = replay.beliefs, None
    if beliefs is not None:
        thought = {f"{name}_mm": whole(f"{name}_m", 1000, beliefs) for name in ("x", "y", "spread")}
        thought |= {name: whole(name, 1, beliefs) for name in ("heading_deg", "reason")}

    return {
        "label": replay.label,
        "end": replay.end,
        "why": replay.run and replay.run.why,
        "goals": replay.run.goals if replay.run else (),
        "true_pose": replay.run is not None and replay.run.judged_by == "true pose",
        "ms": whole("t_s", 1000),
        "x_mm": whole("x_m", 1000),
        "y_mm": whole("y_m", 1000),
        "heading_deg": whole("heading_deg", 1),
        "action": trace["action"].tolist(),
        "layer": trace["layer"].tolist(),
        "ranges_mm": trace["ranges_mm"].tolist(),
        "ballot": ballot_numbers.tolist(),
        "second_looks": np.flatnonzero(looking).tolist(),
        "thought": thought,
    }
