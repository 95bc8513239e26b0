"""Ranking policies on the same runs. Each meets the same starts and the same noise, so the runs
pair up, and a difference is surer than either pass rate."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.rover import Rover
from trundle.runs.run import Run
from trundle.sim.evaluate import drive_each
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.score import Z_95, Summary, summarise


class Lead(NamedTuple):
    """One pass rate less another, with its 95% interval."""

    share: float
    low: float
    high: float

    @property
    def sure(self) -> bool:
        return self.low > 0

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.low:.1%} to {self.high:.1%})"


class Standing(NamedTuple):
    rank: int
    policy: str
    summary: Summary
    behind: Lead  # the leader's lead over it
    ahead_of: list[int]  # the ranks that it surely beats
    runs: list[Run]

    @property
    def ahead_words(self) -> str:
        """Ranks in a row are given as a range."""
        ranks = sorted(set(self.ahead_of))
        firsts = [rank for rank in ranks if rank - 1 not in ranks]
        lasts = [rank for rank in ranks if rank + 1 not in ranks]
        pairs = zip(firsts, lasts, strict=True)
        return ", ".join(f"{a}" if a == b else f"{a} to {b}" for a, b in pairs) or "none"


def lead(ours: Sequence[Run], theirs: Sequence[Run]) -> Lead:
    """Agresti and Min's interval for paired shares, which adds half a run to each of four kinds."""
    gains = [one.passed - other.passed for one, other in zip(ours, theirs, strict=True)]
    net, split, count = sum(gains), sum(map(abs, gains)) + 1, len(gains) + 2
    spread = Z_95 * math.sqrt(split - net**2 / count) / count
    return Lead(net / len(gains), max(net / count - spread, -1), min(net / count + spread, 1))


def compare(
    policies: Mapping[str, Policy],
    grounds: Sequence[Ground],
    *,
    runs: int = 1,
    plans: Sequence[Ground | None] = (),
    rover: Rover | None = None,
    noise: Noise = TYPICAL,
    jobs: int | None = None,
    on_round: Callable[[], None] = lambda: None,
    **drawing: Any,
) -> list[Standing]:
    """The best first, on the runs that `evaluate` would make. `drawing` is for `draw_setups`."""
    driven: dict[str, list[Run]] = {name: [] for name in policies}
    rounds = drive_each(
        list(policies.values()), grounds, runs, plans, rover, noise, jobs, **drawing
    )
    with closing(rounds):
        for each in rounds:
            for so_far, run in zip(driven.values(), each, strict=True):
                so_far.append(run.tail(0))
            on_round()
    return _ranked(driven)


def _ranked(driven: dict[str, list[Run]]) -> list[Standing]:
    """By passes, then by fewer crashes, then by less need of the reflex. Equals share a rank."""
    summaries = {name: summarise(runs) for name, runs in driven.items()}
    merits = {
        name: (-each.rate.passed, each.contacts + each.falls, each.reflex_share)
        for name, each in summaries.items()
    }
    ranks = {name: 1 + sum(other < merits[name] for other in merits.values()) for name in driven}
    order = sorted(driven, key=ranks.__getitem__)
    return [
        Standing(
            ranks[name],
            name,
            summaries[name],
            lead(driven[order[0]], driven[name]) if place else Lead(0, 0, 0),
            [
                ranks[other]
                for other in order[place + 1 :]
                if lead(driven[name], driven[other]).sure
            ],
            driven[name],
        )
        for place, name in enumerate(order)
    ]
