"""A step of the classifier system while it learns: selection (Eq. 1), covering and failure."""

from . import lcs, lcs_credit, rng
from .actions import AHEAD, RULE_ACTIONS
from .declare import const, ptr32
from .fixed import LOG2_E, ODDS_BITS, exponential
from .lcs import COUNT, EARLIER, EARLIER_MEMBERS, MEMBERS, ODDS, RECENT, STRENGTH, VOTES
from .native import jit, micropython
from .settings import BLAME, BOLTZMANN, GREEDY, LCS

_CLEAR_AHEAD = const(717)  # r above 0.7: a covering rule goes ahead
_SHARE_BITS = const(12)  # of a vote's share of all the votes
_LARGEST_TOTAL = const(1 << 29 - _SHARE_BITS)
_WEAKNESS = const(1 << 21)  # over a strength, it is the rule's chance of being replaced


@micropython.viper
def sample(rules: ptr32, best: int, chance: int) -> int:
    """Draw one of the actions that M advocates, in proportion to its votes or by

    Eq. 1: P(a) = exp(S_a / T) / the sum of that over all a, where the S_a sum to 1.
    """
    total = 0
    for action in range(RULE_ACTIONS):
        total += rules[VOTES + action]
    shift = 0
    while total >> shift >= _LARGEST_TOTAL:
        shift += 1
    wheel = 0
    for action in range(RULE_ACTIONS):
        odds = rules[VOTES + action]
        if odds > 0 and rules[LCS.selection] == BOLTZMANN:
            # Each is taken relative to the best, so that the exponent is never above 0.
            gap = ((rules[VOTES + best] - odds) >> shift << _SHARE_BITS) // (total >> shift)
            gap = gap * (LOG2_E << ODDS_BITS - _SHARE_BITS) // rules[LCS.temperature]
            odds = exponential(gap)
        wheel += odds
        rules[ODDS + action] = wheel
    chance %= wheel
    action = 0
    while chance >= rules[ODDS + action]:
        action += 1
    return action


@micropython.viper
def _weigh(rules: ptr32) -> int:
    """Lay out a wheel of inverse strengths in M's empty list. Return the total strength."""
    at = lcs.RULES + STRENGTH  # viper keeps only its first three variables in registers
    strength = 0
    total = 0
    wheel = 0
    member = MEMBERS
    end = MEMBERS + rules[COUNT]
    while member - end:
        strength = rules[at]
        total += strength
        wheel += _WEAKNESS // strength
        rules[member] = wheel
        at += lcs.FIELDS
        member += 1
    return total


@micropython.viper
def _vacate(rules: ptr32, chance: int, total: int) -> int:
    count = rules[COUNT]
    number = count
    if count < rules[LCS.population]:
        rules[COUNT] = count + 1
    else:
        chance %= rules[MEMBERS + count - 1]
        low = 0
        while low < number:
            middle = (low + number) >> 1
            if rules[MEMBERS + middle] > chance:
                number = middle
            else:
                low = middle + 1
    at = lcs.place_of(number)
    rules[at + STRENGTH] = total // count if count > 0 else lcs.INITIAL_STRENGTH
    # The newcomer has not earned what the rule that it replaces was owed.
    kept = EARLIER_MEMBERS
    for member in range(EARLIER_MEMBERS, EARLIER_MEMBERS + rules[EARLIER]):
        if rules[member] != at:
            rules[kept] = rules[member]
            kept += 1
    rules[EARLIER] = kept - EARLIER_MEMBERS
    return number


@jit
def make_room(rules: ptr32, chance: int) -> int:
    """Choose a covering rule's number, and leave the mean strength there.

    A full population gives up a rule, drawn in inverse proportion to its strength.
    """
    return _vacate(rules, chance, _weigh(rules))


@jit
def cover(rules: ptr32, random: ptr32, state: int, r: int, testable: int) -> int:
    """Make a rule for a state that none matches, as all of M, and return its action.

    A quarter of its positions become #, as do all that are not `testable`.
    """
    care = (rng.draw(random) | rng.draw(random) >> 8) & testable
    action = AHEAD if r > _CLEAR_AHEAD else _other_action(AHEAD, random)
    number = make_room(rules, rng.draw(random))
    strength = rules[lcs.place_of(number) + STRENGTH]
    rules[MEMBERS] = lcs.put(rules, number, care, state & care, action, strength)
    rules[lcs.MATCHED] = 1
    rules[VOTES + action] = strength
    return action


@jit
def explore(rules: ptr32, random: ptr32, state: int, r: int, testable: int) -> int:
    """Credit the last action with the reinforcement that followed it, and select the next."""
    if rules[LCS.credit] == BLAME:
        action = lcs.choose(rules, state)
        for age in range(lcs.BLAMED_DECISIONS - 1, 0, -1):
            rules[RECENT + age] = rules[RECENT + age - 1]
        rules[RECENT] = (state + 1) * RULE_ACTIONS + action
        return action
    lcs_credit.reinforce(rules, r)
    if lcs.match(rules, state):
        action = lcs.vote(rules)
        if rules[LCS.selection] != GREEDY:
            action = sample(rules, action, rng.draw(random))
    else:
        action = cover(rules, random, state, r, testable)
    rules[lcs.CHOSEN] = action
    return action


@jit
def fail(rules: ptr32, random: ptr32) -> None:
    """The last action ended in failure: credit it with 0, and give its rules other actions."""
    for age in range(lcs.BLAMED_DECISIONS):
        if rules[RECENT + age]:
            lcs.match(rules, rules[RECENT + age] // RULE_ACTIONS - 1)
            lcs.vote(rules)
            lcs_credit.blame(rules, rules[RECENT + age] % RULE_ACTIONS)
    chosen = rules[lcs.CHOSEN]
    lcs_credit.reinforce(rules, 0)
    if chosen != lcs.NO_ACTION and rules[LCS.mutate_on_failure]:
        for member in range(EARLIER_MEMBERS, EARLIER_MEMBERS + rules[EARLIER]):
            rules[rules[member] + lcs.ACTION] = _other_action(chosen, random)
    lcs.end_cycle(rules)


@jit
def _other_action(action: int, random: ptr32) -> int:
    return (action + 1 + rng.draw(random) % (RULE_ACTIONS - 1)) % RULE_ACTIONS
