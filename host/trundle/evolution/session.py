"""The loop between rover and host.

Each round, the host breeds a generation and the board drives it while assigning credit. A
generation that does well must then prove itself without learning, as a stored policy drives.
Only a proof that beats the stored policy's own record replaces it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from trundle.evolution.breeders import Breeder
from trundle.evolution.trials import Plan, Record, Tester, Trial
from trundle.policy import Policy

_PROOF_SECONDS = 180
_PROOF_FAILURES = 8
_PROMISING = 0.6  # of the best record; a learning trial is shorter than a proof


@dataclass(frozen=True)
class Step:
    generation: int
    kind: Literal["stored", "start", "learning", "proof"]
    policy: Policy
    record: Record
    best: bool  # of this session's line, so far
    stored: bool  # it has just become the board's policy
    driven_s: float


def evolve(
    tester: Tester,
    breeder: Breeder,
    minutes: float,
    start_from: Policy | None = None,
    seed: int = 0,
) -> Iterator[Step]:
    """Yield each trial as it ends, for `minutes` of driving. It may be abandoned at any step."""
    random = np.random.default_rng(seed)
    driven_s = 0.0

    def run(policy: Policy, plan: Plan) -> Trial:
        nonlocal driven_s
        seconds = max(min(plan.seconds, 60 * minutes - driven_s), 1)
        trial = tester.trial(
            policy, plan._replace(seconds=seconds, seed=int(random.integers(2**29)))
        )
        driven_s += trial.record.seconds
        return trial

    def prove(policy: Policy, seconds: float = _PROOF_SECONDS) -> Trial:
        return run(policy, Plan(False, seconds, _PROOF_FAILURES, decisions=900))

    stored = tester.board.pull() if tester.board.stored_crc or start_from is None else None
    to_beat_m = 0.0
    if stored is not None and start_from not in (None, stored):
        record = prove(stored).record
        to_beat_m = record.between_failures_m
        yield Step(0, "stored", stored, record, False, False, driven_s)
    first = start_from or stored
    assert first is not None
    best = latest = prove(first)
    yield Step(0, "start", first, best.record, True, False, driven_s)

    generation, proved_s = 0, driven_s
    while driven_s < 60 * minutes - 1:
        generation += 1
        latest = run(breeder.breed(latest), breeder.plan)
        yield Step(generation, "learning", latest.policy, latest.record, False, False, driven_s)
        ratio = latest.record.between_failures_m / max(best.record.between_failures_m, 1e-3)
        promising = ratio > _PROMISING or not latest.record.failures
        due = proved_s + breeder.proof_after_s <= driven_s < 60 * minutes - 1
        if promising and due and latest.policy != best.policy:
            # A little longer than the best one had, so that a faultless drive can beat another.
            proof = prove(latest.policy, max(_PROOF_SECONDS, 1.1 * best.record.seconds))
            proved_s = driven_s
            score_m = proof.record.between_failures_m
            better = score_m > best.record.between_failures_m
            replaces = better and score_m > to_beat_m
            best = proof if better else best
            if replaces:
                tester.board.push(proof.policy)
            yield Step(generation, "proof", proof.policy, proof.record, better, replaces, driven_s)
