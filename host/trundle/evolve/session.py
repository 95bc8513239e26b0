"""The loop between rover and host.

Each round, the host breeds a generation and the board drives it while assigning credit. A
generation that does well must then prove itself without learning, as a stored policy drives.
It replaces the stored policy only if it beats that one's record, and drives no worse in general:
a record comes from one place, and cannot see a rover that circles.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from trundle import files, interrupts, outputs, published
from trundle.errors import InputError
from trundle.evolve.breeders import Breeder
from trundle.evolve.trials import Tester, Trial
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.policy import Policy, policy_text
from trundle.rover.hazards import Unsafe
from trundle.sim.exam import Exam
from trundle_core import parts

BEST = "best.toml"

_LEARNING_SECONDS = 120
_PROOF_SECONDS = 180
_PROOF_DECISIONS = 900
_PROOF_FAILURES = 8
_LEAST_TRIALS = 5  # a short session has shorter trials, so that it still breeds and proves
_RANDOM_RULES = 100
_MOST_REFUSALS = 20  # of unsafe policies, one after another
_PROMISING = 0.6  # of the best record; a learning trial is shorter than a proof


@dataclass(frozen=True)
class Step:
    generation: int
    kind: Literal["stored", "start", "learning", "proof", "unsafe"]
    trial: Trial
    driven_s: float
    best: bool = False  # of this session's line, so far
    stored: bool = False  # it has just become the board's policy
    remark: str = ""


def random_start(board: Board, seed: int) -> Policy:
    """Random rules, drawn again while they would crash the rover in spite of its reflex."""
    random = np.random.default_rng(seed)
    for _ in range(_MOST_REFUSALS):
        policy = published.random_policy(_RANDOM_RULES, random)
        with suppress(Unsafe):
            board.vet(policy)
            break
    return policy


def evolve(
    tester: Tester,
    breeder: Breeder,
    exam: Exam,
    minutes: float,
    start_from: Policy | None = None,
    seed: int = 0,
) -> Iterator[Step]:
    """Yield each trial as it ends, for `minutes` of driving. It may be abandoned at any step."""
    random, board = np.random.default_rng(seed), tester.board
    driven_s, end_s, longest_s = 0.0, 60 * minutes, 60 * minutes / _LEAST_TRIALS
    proof_s = min(_PROOF_SECONDS, longest_s)

    def run(policy: Policy, seconds: float, learning: bool = False) -> Trial:
        nonlocal driven_s
        seconds, run_seed = max(min(seconds, end_s - driven_s), 1), int(random.integers(2**29))
        order = Order(seconds, learning * parts.LEARN_LCS, run_seed, trial=True)
        enough = (1, breeder.decisions) if learning else (_PROOF_FAILURES, _PROOF_DECISIONS)
        trial = tester.trial(policy, order, *enough)
        driven_s += trial.seconds
        return trial

    stored = board.pull() if board.stored_crc or start_from is None else None
    first, to_beat_m = start_from or stored, 0.0
    assert first is not None
    if first != stored:
        board.vet(first)
        if stored is not None:
            to_beat_m = (trial := run(stored, proof_s)).between_failures_m
            yield Step(0, "stored", trial, driven_s)
    best = latest = run(first, proof_s)
    yield Step(0, "start", best, driven_s, best=True)

    generation, proved_s, refusals = 0, driven_s, 0
    while driven_s < end_s - 1:
        generation, child = generation + 1, breeder.breed(latest)
        try:
            board.vet(child)
        except Unsafe:
            if (refusals := refusals + 1) == _MOST_REFUSALS:
                raise
            yield Step(generation, "unsafe", Trial(child), driven_s, remark="not driven")
            latest = latest._replace(policy=best.policy)
            continue
        refusals, latest = 0, run(child, min(_LEARNING_SECONDS, longest_s), learning=True)
        yield Step(generation, "learning", latest, driven_s)
        promising = (
            latest.between_failures_m > _PROMISING * best.between_failures_m or not latest.failures
        )
        due = proved_s + min(breeder.proof_after_s, 2 * longest_s) <= driven_s < end_s - 1
        if not promising or not due or latest.policy == best.policy:
            continue
        # A little longer than the best one had, so that a faultless drive can beat another.
        proof = run(latest.policy, max(proof_s, 1.1 * best.seconds))
        proved_s, remark = driven_s, ""
        better = proof.between_failures_m > best.between_failures_m
        if better and (verdict := exam.compare(best.policy, proof.policy)).worse:
            better, remark = False, f"worse in general: {verdict.scores}"
        replaces = better and proof.between_failures_m > to_beat_m
        if replaces and stored and (verdict := exam.compare(stored, proof.policy)).worse:
            replaces, remark = False, f"worse in general than the board's: {verdict.scores}"
        best = proof if better else best
        try:
            with interrupts.deferred():
                if replaces and (kept := board.push(proof.policy)):
                    remark = f"what it had is in {kept}"
        except Unsafe:
            replaces, remark = False, "not stored: it touches too many things"
        yield Step(generation, "proof", proof, driven_s, better, replaces, remark)


def check_folder(folder: Path) -> None:
    outputs.check((folder / BEST, outputs.POLICY))
    if (folder / BEST).exists() or any(folder.glob("generation-*.toml")):
        raise InputError(f"{folder}: holds an earlier session; name another folder")


def save_step(step: Step, folder: Path) -> None:
    """Into a folder that `check_folder` has passed."""
    names = [f"generation-{step.generation:04}.toml"] * (step.kind in ("start", "learning"))
    for name in names + [BEST] * step.best:
        files.write(folder / name, policy_text(step.trial.policy))
