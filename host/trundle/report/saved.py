"""Results from files: a command's `--json` output with its traces, or a rover's log."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from trundle import files
from trundle.errors import InputError
from trundle.grounds import Point, Pose, load_ground, load_grounds
from trundle.grounds.places import pose_on
from trundle.policy import load_policy
from trundle.report.replays import worth_replaying
from trundle.report.results import Results, training_results
from trundle.rover import load_rover
from trundle.runs.beliefs import read_beliefs
from trundle.runs.folder import beliefs_beside
from trundle.runs.run import Run, Size
from trundle.runs.task import GOAL_RADIUS_M
from trundle.runs.trace import path_m, read_trace, set_down_at
from trundle.training.search import Generation

_MAX_BYTES = 200_000_000
_SAME_M = 0.01  # a trace's coordinates are rounded


class _Open(BaseModel):
    """A command's output holds more than a report needs."""

    model_config = ConfigDict(allow_inf_nan=False)


@dataclass(frozen=True)
class _Run(Run):
    trace: str | None = None  # type: ignore[assignment]
    beliefs: None = None

    def run(self) -> Run:
        return Run(**vars(replace(self, trace=None)))


class _Beside(_Open):
    runs: list[_Run] = []


class _Sources(_Open):
    version: files.Version
    command: str
    policy: str | None = None
    rover: str | None = None
    scale: float | None = None
    grounds: list[str] = []
    goal: Point | None = None
    goal_radius_m: Size = GOAL_RADIUS_M


class _Output(_Open):
    sources: _Sources
    runs: list[_Run] = []
    reflex_alone: _Beside = _Beside()
    prior_alone: _Run | None = None
    shortest_m: Size | None = None
    generations: list[Generation] = []


def sources(command: str, policy: str | Path | None, **more: Any) -> dict[str, Any]:
    """The entry that makes a command's JSON output readable by `read_results`.

    `grounds` are a training's; a run names its own. The runs of a `route` command are episodes.
    """
    named = _Sources(version=1, command=command, policy=str(policy) if policy else None, **more)
    return {"sources": named.model_dump(mode="json")}


def read_results(
    path: Path,
    *,
    policy: str | None = None,
    ground: str | None = None,
    rover: str | None = None,
    scale: float | None = None,
    start: Pose | str | None = None,
) -> Results:
    """`path` is a command's JSON output or a CSV log. The other names replace those in it."""
    if path.suffix.lower() != ".json":
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise InputError(f"{path}: a report is made from a .json result or a .csv log")
        body, log = load_rover(rover), read_trace(path)
        floors = [load_ground(ground, scale)] if ground else []
        if isinstance(start, str) and not floors:
            raise InputError(f"--start {start}: a place's name needs --ground")
        if start:
            log = set_down_at(log, pose_on(start, *floors) if isinstance(start, str) else start)
        rules = load_policy(policy, body) if policy else None
        return Results(f"The log {path.name}", rules, body, floors, log=log)
    if start:
        raise InputError("--start is for a log; these runs know where they began")

    def find(name: str) -> str:
        """A folder of results may have been moved, or be read from elsewhere."""
        return str(path.parent / name) if (path.parent / name).is_file() else name

    saved = _read_output(path)
    named, scale = saved.sources, scale or saved.sources.scale
    policy = policy or (named.policy and find(named.policy))
    body = load_rover(rover or (named.rover and find(named.rover)))
    rules = load_policy(policy, body) if policy else None
    subject = named.policy or path.name
    if rules and named.command == "train":
        places = load_grounds([ground] if ground else map(find, named.grounds), scale)
        return training_results(subject, rules, saved.generations, body, places)

    runs = [record.run() for record in saved.runs]
    wanted = [number for number in worth_replaying(runs) if saved.runs[number].trace]
    for number in wanted:
        run, trace_path = runs[number], Path(find(saved.runs[number].trace or ""))
        trace = read_trace(trace_path)
        moved = abs(path_m(trace) - run.path_m) > _SAME_M + run.path_m / 1e4
        if moved or len(trace) != run.decisions + 1:
            raise InputError(
                f"{trace_path}: is not run {number + 1} of {path}; "
                "a later command has used that folder"
            )
        beside = beliefs_beside(trace_path)
        beliefs = read_beliefs(beside) if beside != trace_path and beside.is_file() else None
        if beliefs is not None and len(beliefs) != len(trace):
            raise InputError(f"{beside}: has not a row for each of {trace_path.name}'s")
        runs[number] = replace(run, trace=trace, beliefs=beliefs)
    routed = any(run.kind == "route" for run in runs)
    alone = [saved.prior_alone] if saved.prior_alone else saved.reflex_alone.runs
    names = dict.fromkeys(runs[number].ground for number in wanted)
    if ground and len(names) > 1:
        raise InputError(f"{path}: its runs are on several grounds, so --ground cannot stand in")
    return Results(
        f"{'A route' if routed else 'Driving'} with {subject}",
        rules,
        body,
        [replace(load_ground(ground or find(name), scale), name=name) for name in names],
        runs,
        {"prior alone" if routed else "reflex alone": [record.run() for record in alone]},
        history=saved.generations,
        goal=named.goal,
        goal_radius_m=named.goal_radius_m,
        episodes=named.command == "route",
        shortest_m=saved.shortest_m,
    )


def _read_output(path: Path) -> _Output:
    try:
        data = json.loads(files.read_text(path, _MAX_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(data, dict) or "sources" not in data:
        raise InputError(f"{path}: not the --json output of train, evaluate or route")
    return files.validate(path, _Output, data)
