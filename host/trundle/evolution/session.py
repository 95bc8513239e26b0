"""The loop between rover and host.

Each round, the host breeds a generation and the board drives it while assigning credit. A
generation that does well must then prove itself without learning, as a stored policy drives.
It replaces the stored policy only if it beats that one's record, and drives no worse in general:
a record comes from one place, and cannot see a rover that circles.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from trundle import interrupts, published
from trundle.deploy.guard import Unsafe
from trundle.evolution.breeders import Breeder
from trundle.evolution.trials import Plan, Record, Tester, Trial
from trundle.link.board import Board
from trundle.policy import Policy
from trundle.sim.exam import Exam

_PROOF_SECONDS = 180
_PROOF_FAILURES = 8
_LEAST_TRIALS = 5  # a short session has shorter trials, so that it still breeds and proves
_RANDOM_RULES = 100
_MOST_REFUSALS = 20  # of unsafe policies, one after another
_PROMISING = 0.6  # of the best record; a learning trial is shorter than a proof


@dataclass(frozen=True)
class Step:
    generation: int
    kind: Literal["stored", "start", "learning", "proof", "unsafe"]
    policy: Policy
    record: Record
    best: bool  # of this session's line, so far
    stored: bool  # it has just become the board's policy
    driven_s: float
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
    random = np.random.default_rng(seed)
    driven_s, longest_s = 0.0, 60 * minutes / _LEAST_TRIALS

    def run(policy: Policy, plan: Plan) -> Trial:
        nonlocal driven_s
        seconds = max(min(plan.seconds, 60 * minutes - driven_s), 1)
        trial = tester.trial(
            policy, plan._replace(seconds=seconds, seed=int(random.integers(2**29)))
        )
        driven_s += trial.record.seconds
        return trial

    proof_s = min(_PROOF_SECONDS, longest_s)

    def prove(policy: Policy, seconds: float = proof_s) -> Trial:
        return run(policy, Plan(False, seconds, _PROOF_FAILURES, decisions=900))

    stored = tester.board.pull() if tester.board.stored_crc or start_from is None else None
    first = start_from or stored
    assert first is not None
    to_beat_m = 0.0
    if first != stored:
        tester.board.vet(first)
        if stored is not None:
            record = prove(stored).record
            to_beat_m = record.between_failures_m
            yield Step(0, "stored", stored, record, False, False, driven_s)
    best = latest = prove(first)
    yield Step(0, "start", first, best.record, True, False, driven_s)

    generation, proved_s, refusals = 0, driven_s, 0
    while driven_s < 60 * minutes - 1:
        generation += 1
        child = breeder.breed(latest)
        try:
            tester.board.vet(child)
        except Unsafe:
            if (refusals := refusals + 1) == _MOST_REFUSALS:
                raise
            yield Step(generation, "unsafe", child, Record(), False, False, driven_s, "not driven")
            latest = replace(best, record=latest.record)
            continue
        refusals = 0
        latest = run(child, breeder.plan._replace(seconds=min(breeder.plan.seconds, longest_s)))
        yield Step(generation, "learning", latest.policy, latest.record, False, False, driven_s)
        ratio = latest.record.between_failures_m / max(best.record.between_failures_m, 1e-3)
        promising = ratio > _PROMISING or not latest.record.failures
        due = proved_s + min(breeder.proof_after_s, 2 * longest_s) <= driven_s < 60 * minutes - 1
        if not promising or not due or latest.policy == best.policy:
            continue
        # A little longer than the best one had, so that a faultless drive can beat another.
        proof = prove(latest.policy, max(proof_s, 1.1 * best.record.seconds))
        proved_s, score_m, remark = driven_s, proof.record.between_failures_m, ""
        better = score_m > best.record.between_failures_m
        if better and (verdict := exam.compare(best.policy, proof.policy)).worse:
            better, remark = False, f"worse in general: {verdict.scores}"
        replaces = better and score_m > to_beat_m
        if replaces and stored and (verdict := exam.compare(stored, proof.policy)).worse:
            replaces, remark = False, f"worse in general than the board's: {verdict.scores}"
        best = proof if better else best
        with interrupts.deferred():
            try:
                if replaces:
                    remark = (
                        f"what it had is in {kept}"
                        if (kept := tester.board.push(proof.policy))
                        else ""
                    )
            except Unsafe:
                replaces, remark = False, "not stored: it touches too many things"
        yield Step(
            generation, "proof", proof.policy, proof.record, better, replaces, driven_s, remark
        )
