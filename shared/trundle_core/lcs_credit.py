"""Credit assignment: the paper's Eqs. 2 and 3 and its tax, and our own rule, blame.

M is the match set, A the rules in it whose action was chosen, and r the reinforcement.
"""

from . import lcs
from .declare import const, ptr32
from .fixed import larger, scale, scale_down
from .lcs import ACTING, ACTION, BASELINE, EARLIER, EARLIER_MEMBERS, MEMBERS, STRENGTH
from .native import inline, jit, micropython
from .settings import FIXED, LCS, ONE, PER_RULE

_RESCALE_PERIOD = const(16)
_LOW_STRENGTH = const(4096)


@inline
def _baseline(rules: ptr32, at: int) -> int:
    """Where the b of the rule at `at` is kept."""
    return at + BASELINE if rules[LCS.baseline_kind] == PER_RULE else LCS.shared_baseline


@micropython.viper
def _gather(rules: ptr32) -> int:
    """Bring A to the front of M. Return the sum of its baselines."""
    end = MEMBERS
    baselines = 0
    for member in range(MEMBERS, MEMBERS + rules[lcs.MATCHED]):
        at = rules[member]
        if rules[at + ACTION] == rules[lcs.CHOSEN]:
            rules[member] = rules[end]
            rules[end] = at
            end += 1
            baselines += rules[_baseline(rules, at)]
    rules[ACTING] = end - MEMBERS
    return baselines


@micropython.viper
def _tax(rules: ptr32, rate: int) -> int:
    """The rest of M gives up a share of its strength. Return the highest strength left."""
    highest = 0
    for member in range(MEMBERS + rules[ACTING], MEMBERS + rules[lcs.MATCHED]):
        at = rules[member] + STRENGTH
        strength = rules[at] - scale(rules[at], rate)
        highest = larger(strength, highest)
        rules[at] = larger(strength, 1)
    return highest


@micropython.viper
def _equation_2(rules: ptr32, r: int) -> int:
    """S_A <- (1 - beta) S_A + eta (r - b) S_A + gamma beta S_A'. Return the highest strength.

    The last term is not known until the next step, so A pays it to the set that acted before.
    """
    share = rules[lcs.VOTES + rules[lcs.CHOSEN]] // rules[ACTING]  # of S_A, for each rule in A
    stake = scale(share, rules[LCS.eta])
    highest = 0
    for member in range(MEMBERS, MEMBERS + rules[ACTING]):
        at = rules[member]
        strength = rules[at + STRENGTH]
        strength += scale(stake, r - rules[_baseline(rules, at)]) - scale(strength, rules[LCS.beta])
        highest = larger(strength, highest)
        rules[at + STRENGTH] = larger(strength, 1)
    payment = scale(scale(share, rules[LCS.beta]), rules[LCS.gamma])
    for member in range(EARLIER_MEMBERS, EARLIER_MEMBERS + rules[EARLIER]):
        at = rules[member] + STRENGTH
        strength = rules[at] + payment
        highest = larger(strength, highest)
        rules[at] = strength
    return highest


@micropython.viper
def _equation_3(rules: ptr32, r: int) -> int:
    """b <- lambda b + (1 - lambda) r, for each b or the global one. A becomes the earlier set."""
    for number in range(rules[ACTING]):
        at = rules[MEMBERS + number]
        rules[EARLIER_MEMBERS + number] = at
        kind = rules[LCS.baseline_kind]
        if kind == PER_RULE or (kind != FIXED and number == 0):
            at = _baseline(rules, at)
            rules[at] = rules[at] + scale(r - rules[at], ONE - rules[LCS.baseline_decay])
    rules[EARLIER] = rules[ACTING]
    return 0


@jit
def reinforce(rules: ptr32, r: int) -> None:
    """Credit the action that awaits it, if any does."""
    if rules[lcs.CHOSEN] == lcs.NO_ACTION:
        return
    baselines, highest = _gather(rules), 0
    if rules[ACTING]:
        highest = _tax(rules, rules[LCS.tax] if r * rules[ACTING] > baselines else 0)
        highest = max(highest, _equation_2(rules, r))
        _equation_3(rules, r)
    rules[lcs.CHOSEN] = lcs.NO_ACTION
    # Looking at every rule is dear, so it is done seldom, and only if these may all be weak.
    rules[lcs.CREDITS] = (
        0 if _LOW_STRENGTH <= highest <= lcs.MAX_STRENGTH else rules[lcs.CREDITS] + 1
    )
    if highest > lcs.MAX_STRENGTH or rules[lcs.CREDITS] == _RESCALE_PERIOD:
        rules[lcs.CREDITS] = 0
        rescale(rules)


@micropython.viper
def blame(rules: ptr32, action: int) -> int:
    """Our own credit rule: those in M who voted for `action` hand strength to those who did not.

    It acts only after a failure, so a policy that does not fail does not drift.
    """
    for member in range(MEMBERS, MEMBERS + rules[lcs.MATCHED]):
        at = rules[member]
        strength = rules[at + STRENGTH]
        change = scale_down(strength, rules[LCS.eta])
        strength += 0 - change if rules[at + ACTION] == action else change
        if strength > 0 and strength <= lcs.MAX_STRENGTH:
            rules[at + STRENGTH] = strength
    return 0


@micropython.viper
def rescale(rules: ptr32) -> int:
    """Keep the strongest rule in range by scaling all alike, which changes no decision."""
    end = lcs.place_of(rules[lcs.COUNT])
    highest = 1
    at = lcs.RULES + STRENGTH
    while at < end:
        highest = larger(rules[at], highest)
        at += lcs.FIELDS
    if highest >= _LOW_STRENGTH and highest <= lcs.MAX_STRENGTH:
        return 0
    at = lcs.RULES + STRENGTH
    while at < end:  # a quarter, rounded up; or sixteen times
        rules[at] = (rules[at] + 3) >> 2 if highest > lcs.MAX_STRENGTH else rules[at] << 4
        at += lcs.FIELDS
    return 1
