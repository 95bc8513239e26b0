"""The experiments of `trundle reproduce fsl`. Each gives tables, with the prior alone in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trundle.grounds import Ground, load_ground
from trundle.routes import arenas, barn, methods
from trundle.routes.learner import Episode
from trundle.routes.methods import Method
from trundle.routes.trials import RECOVERY_EPISODES, Bench, Trial
from trundle.sim.body import IDEAL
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
    episodes: list[Episode]


class Findings(NamedTuple):
    tables: list[Table]
    examples: dict[str, Example]


def run_all(bench: Bench, tries: int, worlds: Sequence[Ground] = ()) -> Iterator[Findings]:
    """`tries` settings are tried in tuning each learner."""
    yield paper(bench, tries)
    rivals = [bench.tune(method, tries) for method in (*_PARTS, *_BASELINES)]
    yield open_arenas(bench, rivals)
    yield traps(bench, rivals[: len(_PARTS)])
    yield obstacles(bench)
    if worlds:
        yield first_tries(bench, worlds)


def paper(bench: Bench, tries: int) -> Findings:
    """Five ranges as inputs, and the ideal rover."""
    bench = replace(bench, noise=IDEAL)
    fuzzy, crisp = (bench.tune(each, tries) for each in (methods.TABLE_ONE, methods.PAPER_CRISP))
    taught = methods.TABLE_ONE_TUTORED._replace(settings=fuzzy.settings)
    rivals = (
        fuzzy,
        taught,
        bench.tune(methods.PAPER_CRISP_WITH_PRIOR, tries),
        crisp,
        methods.PAPER_PRIOR,
    )
    a1, a2 = load_ground("a1"), load_ground("a2")
    trials = {(ground, each): bench.trial(each, ground) for ground in (a1, a2) for each in rivals}
    rows = [
        (
            ground.name,
            method.name,
            *(f"{trial.steps[:, span].mean():.0f}" for span in np.s_[0, 2:, 14:, :]),
            f"{trial.bumps.mean():.1f}",
            f"{trial.reached.share:.0%}",
        )
        for (ground, method), trial in trials.items()
    ]

    def steps(ground: Ground, method: Method, span: int | slice) -> str:
        return f"{trials[ground, method].steps[:, span].mean():.0f}"

    saved = 1 - trials[a1, fuzzy].steps.mean() / trials[a1, crisp].steps.mean()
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
        {"paper-a1": _example(bench, fuzzy, a1)},
    )


def open_arenas(bench: Bench, rivals: Sequence[Method]) -> Findings:
    """The first rival is the default, which the others are measured against."""
    grounds = [load_ground("a1"), load_ground("a2")]
    rows = []
    for ground in grounds:
        trials = [bench.trial(method, ground) for method in rivals]
        rows += [
            (
                ground.name,
                method.name,
                _median(trial.ratios[:, 2:]),
                f"{trial.decisions.mean():.0f}",
                f"{1 - trials[0].decisions.mean() / trial.decisions.mean():.0%}",
                *_safety(trial),
            )
            for method, trial in zip(rivals, trials, strict=True)
        ]
    columns = ("ground", "learner", "path, 3 on", "decisions", "default saves", *_SAFETY)
    return Findings(
        [
            Table("A1 and A2, on the noisy rover: median path over the shortest", columns, rows),
            _chosen(rivals),
        ],
        {ground.name: _example(bench, methods.SHIPPED, ground) for ground in grounds},
    )


def traps(bench: Bench, rivals: Sequence[Method]) -> Findings:
    trap = load_ground("trap")
    rows = []
    for ground in (trap, *(arenas.u_trap(*size) for size in _TRAP_SIZES_M), arenas.false_lead()):
        for method in rivals:
            trial = bench.trial(method, ground)
            last = trial.ratios[:, -1]
            short = f"{(last <= _SHORT_ENOUGH).sum()}/{len(last)}"
            first = _median(trial.ratios[:, 0])
            rows.append((ground.name, method.name, first, _median(last), short, *_safety(trial)))
    columns = ("ground", "learner", "episode 1", "episode 24", f"within {_SHORT_ENOUGH}", *_SAFETY)
    return Findings(
        [Table("Traps, on the noisy rover: median path over the shortest", columns, rows)],
        {"trap": _example(bench, methods.SHIPPED, trap)},
    )


def obstacles(bench: Bench) -> Findings:
    rows: list[tuple[str, ...]] = []
    for ground in (*map(load_ground, ("a1", "a2", "trap")), arenas.u_trap(*_TRAP_SIZES_M[1])):
        for method in methods.SHIPPED, methods.PRIOR_ALONE:
            firsts = bench.recoveries(method, ground)
            counts = (f"{(firsts <= n).sum()}/{len(firsts)}" for n in (1, RECOVERY_EPISODES))
            rows.append((ground.name, method.name, *counts))
    columns = ("ground", "learner", "at once", f"within {RECOVERY_EPISODES} episodes")
    return Findings([Table("Reaching the goal past a box put on its path", columns, rows)], {})


def first_tries(bench: Bench, worlds: Sequence[Ground]) -> Findings:
    """Without learning. A world with nothing in it shows what odometry alone allows."""
    rows = []
    for name, policy, grounds in (
        ("default", bench.policy, worlds),
        ("prior alone, no LCS rules", replace(bench.policy, rules=()), worlds),
        ("default, cylinders removed", bench.policy, [barn.world("empty", [])] * len(worlds)),
    ):
        learners = [
            replace(bench, policy=policy).learner(methods.SHIPPED, seed) for seed in bench.seeds
        ]
        tally = np.zeros(4, int)
        for ground in grounds:
            for learner in learners:
                episode = learner.episode(ground, barn.TASK, barn.SECONDS, learning=False)
                run = episode.run
                tally += run.passed, episode.stopped, run.end == "contact", run.reflex_firings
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


def _safety(trial: Trial) -> tuple[str, ...]:
    return f"{trial.reached.share:.0%}", f"{trial.bumps.mean():.1f}", f"{trial.contacts.sum():.0f}"


def _median(ratios: np.ndarray) -> str:
    median = np.median(ratios)
    return f"{median:.2f}" if np.isfinite(median) else "fails"


def _example(bench: Bench, method: Method, ground: Ground) -> Example:
    learner = bench.learner(method, bench.seeds[0])
    return Example(ground, method, bench.episodes(method, ground, learner))
