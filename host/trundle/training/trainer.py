"""Training a policy offline, from a few sensible rules or from a policy that the user gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from trundle import interrupts
from trundle.errors import InputError
from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.rover import Rover, load_rover
from trundle.sim.evaluate import worker_pool
from trundle.sim.exam import Exam, Verdict
from trundle.sim.noise import TYPICAL, Noise
from trundle.training.curriculum import Curriculum, training_grounds
from trundle.training.fitness import try_rule_sets
from trundle.training.population import Population
from trundle.training.prune import prune, thin
from trundle.training.search import Generation, search, size_for
from trundle.training.starters import genome_of, ideas, starters
from trundle.training.validation import Validation
from trundle_core.settings import MAX_RULES

GENERATIONS = 12
RULES = 20

_GROUNDS_PER_GENERATION = 9
_MOST_GROUNDS = 900
_VALIDATED_EVERY = 4  # generations
_WELL_AHEAD = 0.1  # in pass rate
_FRESH = Policy(curious=True)
_RACING_RUNS = 45
_THINNING_GENERATIONS = 40  # a shorter training has no time to measure each rule's worth
_THINNING_RUNS = 1500


@dataclass(frozen=True)
class Training:
    policy: Policy
    history: list[Generation]
    interrupted: bool = False
    verdict: Verdict | None = None  # on what was bred, beside the policy that it began from
    afresh: bool = False  # nothing came of those rules, so it was bred from the starters


def train(
    grounds: Sequence[Ground] = (),
    *,
    start_from: Policy | None = None,
    rover: Rover | None = None,
    noise: Noise = TYPICAL,
    generations: int = GENERATIONS,
    rules: int = RULES,
    seed: int = 0,
    jobs: int | None = None,
    on_generation: Callable[[Generation], None] = lambda _: None,
) -> Training:
    """Evolve at most `rules` rules, on generated tracks, rooms and homes if no ground is given.

    The same seed gives the same policy on any number of cores. After the first generation,
    KeyboardInterrupt ends the training early with the best policy so far.
    `start_from` is given back unless something is bred that scores better: from it, or failing
    that from the starters, if they are well ahead of it.
    """
    rover, base = rover or load_rover(), start_from or _FRESH
    if not 2 <= rules <= MAX_RULES or generations < 1:
        raise InputError(f"training takes 2 to {MAX_RULES} rules, and 1 generation or more")
    trainer = Trainer(grounds, rover, generations, rules, seed, jobs, noise, on_generation)
    bred = trainer.breed(base)
    if start_from is None:
        return bred
    exam = Exam(rover, grounds, seed=seed, jobs=jobs, noise=noise)
    bred = _examined(bred, base, exam)
    if bred.policy == base and base.rules and not bred.interrupted:
        try:
            if trainer.starters_outdo(base):
                other = _examined(trainer.breed(replace(base, rules=(), curious=True)), base, exam)
                return bred if other.policy == base else replace(other, afresh=True)
        except KeyboardInterrupt:
            return replace(bred, interrupted=True)
    return bred


def _examined(bred: Training, base: Policy, exam: Exam) -> Training:
    """A Ctrl-C waits for the verdict, without which nothing that was bred could be kept."""
    try:
        with interrupts.deferred():
            verdict = exam.compare(base, bred.policy)
            bred = replace(bred, policy=bred.policy if verdict.better else base, verdict=verdict)
    except KeyboardInterrupt:
        return replace(bred, interrupted=True)
    return bred


@dataclass
class Trainer:
    """The genetic algorithm with its settings, which are as for `train`."""

    grounds: Sequence[Ground]
    rover: Rover
    generations: int
    rules: int = RULES
    seed: int = 0
    jobs: int | None = None
    noise: Noise = TYPICAL
    on_generation: Callable[[Generation], None] = lambda _: None

    def breed(self, base: Policy) -> Training:
        """The best that it finds, pruned. It begins from any rules in `base`."""
        rover, generations, validation = self.rover, self.generations, self._validation
        random = np.random.default_rng(self.seed)
        history: list[Generation] = []
        pool = worker_pool(self.jobs)
        try:
            proven = bool(base.rules)
            best = genome_of(base, rover, self.rules) if proven else self._raced(base)
            record = validation.score(best.policy(0, base))
            grounds = self.grounds or grounds_for(generations, self.seed)
            curriculum = Curriculum(grounds, rover, random, pool, self.noise, base.curious)
            founders = best.founders(ideas(rover), size_for(generations), random)
            searching = search(founders, try_rule_sets, curriculum, generations, random)
            for report, consensus in searching:
                if (generations - report.number) % _VALIDATED_EVERY == 0:
                    score = validation.score(consensus.policy(0, base))
                    # Mere starters must not keep their place by luck on so few runs.
                    if score.beats(record) or (not proven and score.is_near(record)):
                        best, record, proven = consensus, score, True
                history.append(report._replace(pass_rate=record.pass_rate))
                self.on_generation(history[-1])
            if generations >= _THINNING_GENERATIONS:
                best = thin(best, curriculum, _THINNING_RUNS)
            policy = best.policy(0, base)
            return Training(prune(policy, validation.traces(policy)), history)
        except KeyboardInterrupt:
            if not history:
                raise
            return Training(best.policy(0, base), history, interrupted=True)
        finally:
            pool.shutdown(cancel_futures=True)

    def starters_outdo(self, policy: Policy) -> bool:
        first = self._raced(_FRESH).policy(0, _FRESH)
        theirs, ours = (self._validation.score(each).pass_rate for each in (first, policy))
        return theirs > ours + _WELL_AHEAD

    def _raced(self, base: Policy) -> Population:
        """The first starters that chance alone could have kept from winning."""
        sets = starters(self.rover, self.rules)
        scores = [self._validation.score(each.policy(0, base), _RACING_RUNS) for each in sets]
        least = min(scores, key=lambda score: score.harm)
        return next(each for each, score in zip(sets, scores, strict=True) if score.is_near(least))

    @cached_property
    def _validation(self) -> Validation:
        return Validation(
            self.grounds,
            self.generations,
            self.seed,
            rover=self.rover,
            noise=self.noise,
            jobs=self.jobs,
        )


def grounds_for(generations: int, seed: int) -> list[Ground]:
    return training_grounds(min(_GROUNDS_PER_GENERATION * generations, _MOST_GROUNDS), seed)
