"""The experiments of `trundle reproduce fsl`. Each gives tables, with the prior alone in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trundle.experiments.fsl import arenas, barn, methods
from trundle.experiments.fsl.experiment import RECOVERY_EPISODES, Experiment, Figures
from trundle.experiments.fsl.methods import Method
from trundle.grounds import Ground, load_ground
from trundle.runs.run import Run
from trundle.sim.noise import IDEAL
from trundle.sim.score import Rate

PICTURES = ("paper-a1", "a1", "a2", "trap")  # the names of the examples

_TRAP_SIZES_M = ((1, 0.7), (2, 1.5), (3, 1), (3, 2))
_SHORT_ENOUGH = 1.5
_PARTS = (methods.SHIPPED, methods.PRIOR_ALONE, methods.ROUTE_ALONE, methods.SARSA_ALONE)
_BASELINES = (methods.CRISP_WITH_PRIOR, methods.CRISP, methods.PAPER_CRISP)
_SAFETY = ("reached", "bumps", "contacts")


class Table(NamedTuple):
    title: str
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


class Example(NamedTuple):
    """The first seed's episodes, to draw."""

    ground: Ground
    method: Method
    episodes: list[Run]


class Findings(NamedTuple):
    tables: list[Table]
    examples: dict[str, Example]


def run_all(
    experiment: Experiment, tries: int, worlds: Sequence[Ground] = ()
) -> Iterator[Findings]:
    """`tries` settings are tried in tuning each learner."""
    yield paper(experiment, tries)
    rivals = [experiment.tune(method, tries) for method in (*_PARTS, *_BASELINES)]
    yield open_arenas(experiment, rivals)
    yield traps(experiment, rivals[: len(_PARTS)])
    yield obstacles(experiment)
    if worlds:
        yield first_tries(experiment, worlds)


def paper(experiment: Experiment, tries: int) -> Findings:
    """Five ranges as inputs, and the ideal rover."""
    experiment = replace(experiment, noise=IDEAL)
    fuzzy, crisp = (
        experiment.tune(each, tries) for each in (methods.TABLE_ONE, methods.PAPER_CRISP)
    )
    taught = methods.TABLE_ONE_TUTORED._replace(settings=fuzzy.settings)
    helped = experiment.tune(methods.PAPER_CRISP_WITH_PRIOR, tries)
    rivals = fuzzy, taught, helped, crisp, methods.PAPER_PRIOR
    a1, a2 = load_ground("a1"), load_ground("a2")
    measured = {
        (ground, each): experiment.measure(each, ground) for ground in (a1, a2) for each in rivals
    }
    rows = [
        (
            ground.name,
            method.name,
            *(f"{found.steps[:, span].mean():.0f}" for span in np.s_[0, 2:, 14:, :]),
            f"{found.bumps.mean():.1f}",
            f"{found.reached.share:.0%}",
        )
        for (ground, method), found in measured.items()
    ]

    def steps(ground: Ground, method: Method, span: int | slice) -> str:
        return f"{measured[ground, method].steps[:, span].mean():.0f}"

    saved = 1 - measured[a1, fuzzy].steps.mean() / measured[a1, crisp].steps.mean()
    claims: list[tuple[str, ...]] = [
        ("A1, FSλL, episode 1", "about 120", steps(a1, fuzzy, 0)),
        ("A1, FSλL, from episode 3", "about 20", steps(a1, fuzzy, np.s_[2:])),
        ("A1, FSλL after 3 tutor episodes", "about 20", steps(a1, taught, np.s_[3:])),
        ("A2, FSλL, from episode 3", "about 20", steps(a2, fuzzy, np.s_[2:])),
        ("A1, Sarsa(λ), from episode 15", "about 45", steps(a1, crisp, np.s_[14:])),
        ("A1, steps that FSλL saves over Sarsa(λ)", "about 40%", f"{saved:.0%}"),
    ]
    columns = ("ground", "learner", "episode 1", "3 on", "15 on", "all 24", "bumps", "reached")
    return Findings(
        [
            Table("The paper's claims, in mean steps", ("claim", "paper", "here"), claims),
            Table("The paper's inputs, on the ideal rover: mean steps of 0.2 m", columns, rows),
            _chosen(rivals),
        ],
        {"paper-a1": _example(experiment, fuzzy, a1)},
    )


def open_arenas(experiment: Experiment, rivals: Sequence[Method]) -> Findings:
    """The first rival is the default, which the others are measured against."""
    grounds = [load_ground("a1"), load_ground("a2")]
    rows = []
    for ground in grounds:
        measured = [experiment.measure(method, ground) for method in rivals]
        rows += [
            (
                ground.name,
                method.name,
                _median(found.ratios[:, 2:]),
                f"{found.decisions.mean():.0f}",
                f"{1 - measured[0].decisions.mean() / found.decisions.mean():.0%}",
                *_safety(found),
            )
            for method, found in zip(rivals, measured, strict=True)
        ]
    columns = ("ground", "learner", "path, 3 on", "decisions", "default saves", *_SAFETY)
    return Findings(
        [
            Table("A1 and A2, on the noisy rover: median path over the shortest", columns, rows),
            _chosen(rivals),
        ],
        {ground.name: _example(experiment, methods.SHIPPED, ground) for ground in grounds},
    )


def traps(experiment: Experiment, rivals: Sequence[Method]) -> Findings:
    trap = load_ground("trap")
    rows = []
    for ground in (trap, *(arenas.u_trap(*size) for size in _TRAP_SIZES_M), arenas.false_lead()):
        for method in rivals:
            found = experiment.measure(method, ground)
            last = found.ratios[:, -1]
            short = f"{(last <= _SHORT_ENOUGH).sum()}/{len(last)}"
            first = _median(found.ratios[:, 0])
            rows.append((ground.name, method.name, first, _median(last), short, *_safety(found)))
    columns = ("ground", "learner", "episode 1", "episode 24", f"within {_SHORT_ENOUGH}", *_SAFETY)
    return Findings(
        [Table("Traps, on the noisy rover: median path over the shortest", columns, rows)],
        {"trap": _example(experiment, methods.SHIPPED, trap)},
    )


def obstacles(experiment: Experiment) -> Findings:
    rows: list[tuple[str, ...]] = []
    for ground in (*map(load_ground, ("a1", "a2", "trap")), arenas.u_trap(*_TRAP_SIZES_M[1])):
        for method in methods.SHIPPED, methods.PRIOR_ALONE:
            firsts = experiment.recoveries(method, ground)
            counts = (f"{(firsts <= n).sum()}/{len(firsts)}" for n in (1, RECOVERY_EPISODES))
            rows.append((ground.name, method.name, *counts))
    columns = ("ground", "learner", "at once", f"within {RECOVERY_EPISODES} episodes")
    return Findings([Table("Reaching the goal past a box put on its path", columns, rows)], {})


def first_tries(experiment: Experiment, worlds: Sequence[Ground]) -> Findings:
    """Without learning. A world with nothing in it shows what odometry alone allows."""
    rows = []
    for name, policy, grounds in (
        ("default", experiment.policy, worlds),
        ("prior alone, no LCS rules", replace(experiment.policy, rules=()), worlds),
        ("default, cylinders removed", experiment.policy, [barn.world("empty", [])] * len(worlds)),
    ):
        learners = [
            replace(experiment, policy=policy).learner(methods.SHIPPED, seed)
            for seed in experiment.seeds
        ]
        tally = np.zeros(4, int)
        for ground in grounds:
            for learner in learners:
                run = learner.episode(ground, barn.TASK, barn.SECONDS, learning=False)
                tally += run.passed, run.claimed, run.end == "contact", run.reflex_firings
        passed, stopped, contacts, bumps = tally.tolist()
        runs = len(grounds) * len(learners)
        figures = Rate(passed, runs), f"{stopped / runs:.1%}", contacts, f"{bumps / runs:.1f}"
        rows.append((name, *map(str, figures)))
    columns = ("driver", "stopped within 1 m", "by its odometry", "contacts", "bumps")
    return Findings([Table(f"{len(worlds)} held-out BARN worlds, first try", columns, rows)], {})


def _chosen(rivals: Sequence[Method]) -> Table:
    tuned = [method for method in rivals if method.tuned]
    rows = [
        (method.name, *(str(getattr(method.settings, key)) for key in methods.SPACE))
        for method in tuned
    ]
    title = f"What tuning chose for {tuned[0].name} and its rivals; rates are in 1024ths"
    return Table(title, ("learner", *methods.SPACE), rows)


def _safety(found: Figures) -> tuple[str, ...]:
    return f"{found.reached.share:.0%}", f"{found.bumps.mean():.1f}", f"{found.contacts.sum():.0f}"


def _median(ratios: np.ndarray) -> str:
    median = np.median(ratios)
    return f"{median:.2f}" if np.isfinite(median) else "fails"


def _example(experiment: Experiment, method: Method, ground: Ground) -> Example:
    learner = experiment.learner(method, experiment.seeds[0])
    return Example(ground, method, experiment.episodes(method, ground, learner))
