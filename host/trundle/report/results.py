"""What a report is made from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from trundle.explain.rules import SAMPLE_GROUNDS
from trundle.grounds import Ground, Point, load_grounds
from trundle.policy import Policy
from trundle.rover import Rover, load_rover
from trundle.runs.beliefs import Beliefs
from trundle.runs.run import Run
from trundle.runs.task import GOAL_RADIUS_M
from trundle.runs.trace import Trace
from trundle.sim.compare import Standing
from trundle.sim.evaluate import evaluate
from trundle.training.search import Generation

_TRIAL_RUNS = 20
_SHOWN_RUNS = 6


@dataclass(frozen=True)
class Results:
    """A report has a section for each of these that is given."""

    title: str
    policy: Policy | None = None  # without it, a replay shows no rules
    rover: Rover = field(default_factory=load_rover)
    grounds: Sequence[Ground] = ()  # found by each run's `ground`; a log is drawn on the first
    runs: Sequence[Run] = ()  # those with a trace can be replayed
    beside: Mapping[str, Sequence[Run]] = field(default_factory=dict)  # other drivers, by name
    history: Sequence[Generation] = ()
    log: Trace | None = None
    goal: Point | None = None
    goal_radius_m: float = GOAL_RADIUS_M
    episodes: bool = False  # the runs followed one another, learning a route
    shortest_m: float | None = None
    facts: Mapping[str, str] = field(default_factory=dict)  # shown under the title
    log_beliefs: Beliefs | None = None  # if the log is of a run with a plan
    ranking: Sequence[Standing] = ()
    unranked: Sequence[str] = ()  # what was wrong with each


def training_results(
    name: str,
    policy: Policy,
    history: Sequence[Generation],
    rover: Rover,
    grounds: Sequence[Ground] = (),
    jobs: int | None = None,
) -> Results:
    """A training, with some runs of its policy: on its own grounds, or else on unseen ones."""
    where = "new starts on the grounds that it trained on" if grounds else "unseen grounds"
    grounds = grounds[:_TRIAL_RUNS] or load_grounds(SAMPLE_GROUNDS)
    each = _TRIAL_RUNS // len(grounds)
    runs = evaluate(policy, grounds, runs=each, rover=rover, jobs=jobs, keep_traces=True)
    alone = evaluate(Policy(), grounds, runs=each, rover=rover, jobs=jobs)
    facts = {"Generations": str(len(history)), "Tried on": where}
    title, beside = f"Training {name}", {"reflex alone": alone}
    return Results(title, policy, rover, grounds, runs, beside, history, facts=facts)


def ranking_results(
    ranking: Sequence[Standing],
    unread: Mapping[str, str],
    leader: Policy,
    grounds: Sequence[Ground],
    ground_words: Sequence[str],
    how: Mapping[str, Any],
) -> Results:
    """With a few of the leader's runs made again. `how` is what `compare` was given."""
    apart = math.ceil(len(grounds) / _SHOWN_RUNS)
    shown = grounds[::apart]
    fewer = {"runs": min(how["runs"], _SHOWN_RUNS // len(shown)), "plans": how["plans"][::apart]}
    return Results(
        f"{len(ranking)} policies on {' '.join(ground_words)}",
        leader,
        how["rover"],
        shown,
        evaluate(leader, shown, keep_traces=True, **{**how, **fewer}),
        goal_radius_m=how["goal_radius_m"],
        facts={"Runs each": str(len(ranking[0].runs)), "Replays and rules of": ranking[0].policy},
        ranking=ranking,
        unranked=list(unread.values()),
    )
