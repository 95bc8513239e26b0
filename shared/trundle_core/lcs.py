"""The learning classifier system of Stafylopatis and Blekas (1998), less its genetic algorithm.

A rule matches when `state & care == value`. Strengths are in hundredths, from 1 to MAX_STRENGTH.
Rates, baselines, the temperature and the reinforcement are in 1024ths. A strength times a rate
therefore stays below 2^30, and so does the sum of all strengths.

Matching scans no rules. For each value of each quarter of the state, an index holds the set of
rules that accept it, sixteen rules a word; the match set M is the intersection of four such sets.
"""

from . import rng
from .native import const, hot, jit, micropython, ptr32, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

MAX_RULES = const(160)
MAX_STRENGTH = const(1000000)
INITIAL_STRENGTH = const(10000)
ONE = const(1024)

GREEDY = const(0)
BOLTZMANN = const(1)
ROULETTE = const(2)

PER_RULE = const(0)
GLOBAL = const(1)
FIXED = const(2)

PAPER = const(0)
BLAME = const(1)

# Settings, which a policy stores in this order.
BETA = const(0)
GAMMA = const(1)
ETA = const(2)
LAMBDA = const(3)
TAX = const(4)  # the paper's delta
TEMPERATURE = const(5)
SELECTION = const(6)  # while learning; otherwise always greedy
BASELINE_KIND = const(7)
SHARED_BASELINE = const(8)
POPULATION = const(9)  # covering adds rules up to this many, and then replaces them
MUTATE_ON_FAILURE = const(10)
CREDIT = const(11)
SETTINGS = const(12)

COUNT = const(12)
MATCHED = const(13)  # the size of M
_CHOSEN = const(14)  # the action of the set A that awaits credit, or _ACTIONS
_EARLIER = const(15)  # the size of the action set before A
_CREDITS = const(16)  # since the last rescale
_RECENT = const(17)  # the last few decisions, latest first, as state << 3 | action + 1
_BLAMED_DECISIONS = const(3)

_ACTIONS = const(5)
VOTES = const(_RECENT + _BLAMED_DECISIONS)  # summed strength in M, for each action
_ODDS = const(VOTES + _ACTIONS)
_BIT_NUMBERS = const(_ODDS + _ACTIONS)
_WORDS = const(MAX_RULES // 16)
_MATCH_BITS = const(_BIT_NUMBERS + 16)
_INDEX = const(_MATCH_BITS + _WORDS)
MEMBERS = const(_INDEX + 64 * _WORDS)  # M, as the places of its rules in this array
_EARLIER_MEMBERS = const(MEMBERS + MAX_RULES)
RULES = const(_EARLIER_MEMBERS + MAX_RULES)

CARE = const(0)
VALUE = const(1)
ACTION = const(2)
STRENGTH = const(3)
BASELINE = const(4)
FIELDS = const(5)

_DE_BRUIJN = const(0x09AF)  # times a lone bit, its bits 12 to 15 tell which
_HALF = const(ONE // 2)
_LOG2_E = const(1477)
_CLEAR_AHEAD = const(717)  # r above 0.7: a covering rule goes ahead
_RESCALE_PERIOD = const(16)
_LOW_STRENGTH = const(4096)


def create() -> ptr32:
    rules = words(RULES + MAX_RULES * FIELDS)
    for bit in range(16):
        rules[_BIT_NUMBERS + ((_DE_BRUIJN << bit) >> 12 & 15)] = bit
    return rules


def fill(rules: ptr32, rows: "Iterable[Sequence[int]]") -> None:
    """Replace all rules with rows of care, value, action, strength and baseline."""
    clear(rules)
    for number, (care, value, action, strength, baseline) in enumerate(rows):
        if number == MAX_RULES:
            raise ValueError("policy has too many rules")
        rules[put(rules, number, care, value, action, strength) + BASELINE] = baseline
        rules[COUNT] = number + 1


def row(rules: ptr32, number: int) -> "list[int]":
    return [int(rules[RULES + number * FIELDS + field]) for field in range(FIELDS)]


@micropython.viper
def put(rules: ptr32, number: int, care: int, value: int, action: int, strength: int) -> int:
    """Set a rule, with a baseline of 0, and enter it in the index. Return its place."""
    at = RULES + number * FIELDS
    bit = 1 << (number & 15)
    # First the rule that was here leaves the index, and then the new one enters it.
    for step in range(8):
        shift = (step & 3) << 2
        free = ((care if step > 3 else rules[at + CARE]) >> shift & 15) ^ 15
        entry = _INDEX + (number >> 4) * 64 + (shift << 2)
        entry += (value if step > 3 else rules[at + VALUE]) >> shift & 15
        flip = 0 if step > 3 else bit
        wild = free
        while wild >= 0:  # each way of filling in its #s
            rules[entry + wild] = (rules[entry + wild] | bit) ^ flip
            wild = (wild - 1) & free if wild else -1
    rules[at + CARE] = care
    rules[at + VALUE] = value
    rules[at + ACTION] = action
    rules[at + STRENGTH] = strength
    rules[at + BASELINE] = 0
    return at


@micropython.viper
def clear(rules: ptr32) -> int:
    rules[COUNT] = 0
    for at in range(_INDEX, MEMBERS):
        rules[at] = 0
    return 0


@micropython.viper
def end_cycle(rules: ptr32) -> int:
    """Break the chain of credit: what follows is no consequence of what went before."""
    rules[MATCHED] = 0
    rules[_CHOSEN] = _ACTIONS
    rules[_EARLIER] = 0
    for at in range(_RECENT, VOTES):
        rules[at] = 0
    return 0


@jit
def reset(rules: ptr32) -> None:
    """Forget all but the policy, so that a run does not depend on the runs before it."""
    end_cycle(rules)
    for at in range(_CREDITS, _BIT_NUMBERS):
        rules[at] = 0


@micropython.viper
def match(rules: ptr32, state: int) -> int:
    """Find M as a set of bits. Return 0 if it is empty."""
    entry = _INDEX
    found = 0
    for word in range((rules[COUNT] + 15) >> 4):
        bits = (
            rules[entry + (state & 15)]
            & rules[entry + 16 + (state >> 4 & 15)]
            & rules[entry + 32 + (state >> 8 & 15)]
            & rules[entry + 48 + (state >> 12)]
        )
        rules[_MATCH_BITS + word] = bits
        found |= bits
        entry += 64
    return found


@micropython.viper
def vote(rules: ptr32) -> int:
    """List M and sum its strengths by action. Return the strongest action, the first of equals."""
    for action in range(_ACTIONS):
        rules[VOTES + action] = 0
    member = MEMBERS
    for word in range((rules[COUNT] + 15) >> 4):
        bits = rules[_MATCH_BITS + word]
        while bits:
            lowest = bits & (0 - bits)
            bits ^= lowest
            number = word * 16 + rules[_BIT_NUMBERS + (lowest * _DE_BRUIJN >> 12 & 15)]
            at = RULES + number * FIELDS
            rules[member] = at
            member += 1
            tally = VOTES + rules[at + ACTION]
            rules[tally] = rules[tally] + rules[at + STRENGTH]
    rules[MATCHED] = member - MEMBERS
    best = 0
    for action in range(1, _ACTIONS):
        if rules[VOTES + action] > rules[VOTES + best]:
            best = action
    return best


@micropython.viper
def sample(rules: ptr32, best: int, chance: int) -> int:
    """Draw one of the actions that M advocates: by Eq. 1, or in proportion to its votes."""
    total = 0
    for action in range(_ACTIONS):
        total += rules[VOTES + action]
    shift = 0
    while total >> shift >= 1 << 17:
        shift += 1
    wheel = 0
    for action in range(_ACTIONS):
        odds = rules[VOTES + action]
        if odds > 0 and rules[SELECTION] == BOLTZMANN:
            # exp(-gap / T) in 16384ths, as 2^-halvings with a parabola for the fraction.
            gap = ((rules[VOTES + best] - odds) >> shift << 12) // (total >> shift)
            halvings = gap * _LOG2_E * 4 // rules[TEMPERATURE]  # in 16384ths
            part = halvings & 16383
            odds = 16384 - (part * (11002 - (part * 2810 >> 14)) >> 14)
            odds = odds >> (halvings >> 14) if halvings >> 14 < 15 else 0
        wheel += odds
        rules[_ODDS + action] = wheel
    chance %= wheel
    action = 0
    while chance >= rules[_ODDS + action]:
        action += 1
    return action


@micropython.viper
def credit(rules: ptr32, reinforcement: int) -> int:
    """Eqs. 2 and 3, and the tax on M - A. Return the highest strength that it raised."""
    chosen = rules[_CHOSEN]
    end = MEMBERS + rules[MATCHED]
    size = 0
    baselines = 0
    for member in range(MEMBERS, end):
        at = rules[member]
        if rules[at + ACTION] == chosen:
            size += 1
            if rules[BASELINE_KIND] != PER_RULE:
                baselines += rules[SHARED_BASELINE]
            else:
                baselines += rules[at + BASELINE]
    if size == 0:
        return 0
    share = rules[VOTES + chosen] // size
    stake = (share * rules[ETA] + _HALF) >> 10
    tax = rules[TAX] if reinforcement * size > baselines else 0
    forgetting = ONE - rules[LAMBDA]

    highest = 0
    for member in range(MEMBERS, end):
        at = rules[member]
        strength = rules[at + STRENGTH]
        if rules[at + ACTION] == chosen:
            surprise = reinforcement - rules[SHARED_BASELINE]
            if rules[BASELINE_KIND] == PER_RULE:
                surprise = reinforcement - rules[at + BASELINE]
                rules[at + BASELINE] = rules[at + BASELINE] + (
                    (surprise * forgetting + _HALF) >> 10
                )
            strength -= (strength * rules[BETA] + _HALF) >> 10
            strength += (stake * surprise + _HALF) >> 10
        else:
            strength -= (strength * tax + _HALF) >> 10
        if strength > highest:
            highest = strength
        rules[at + STRENGTH] = strength if strength > 0 else 1
    if rules[BASELINE_KIND] == GLOBAL:
        surprise = reinforcement - rules[SHARED_BASELINE]
        rules[SHARED_BASELINE] = rules[SHARED_BASELINE] + ((surprise * forgetting + _HALF) >> 10)

    payment = (((share * rules[BETA] + _HALF) >> 10) * rules[GAMMA] + _HALF) >> 10
    for member in range(_EARLIER_MEMBERS, _EARLIER_MEMBERS + rules[_EARLIER]):
        at = rules[member]
        strength = rules[at + STRENGTH] + payment
        rules[at + STRENGTH] = strength
        if strength > highest:
            highest = strength

    size = 0
    for member in range(MEMBERS, end):
        at = rules[member]
        if rules[at + ACTION] == chosen:
            rules[_EARLIER_MEMBERS + size] = at
            size += 1
    rules[_EARLIER] = size
    return highest


@micropython.viper
def blame(rules: ptr32, action: int) -> int:
    """Our own credit rule: those in M who voted for `action` hand strength to those who did not.

    It acts only after a failure, so a policy that does not fail does not drift.
    """
    for member in range(MEMBERS, MEMBERS + rules[MATCHED]):
        at = rules[member]
        strength = rules[at + STRENGTH]
        change = strength * rules[ETA] >> 10
        strength += 0 - change if rules[at + ACTION] == action else change
        if strength > 0 and strength <= MAX_STRENGTH:
            rules[at + STRENGTH] = strength
    return 0


@micropython.viper
def rescale(rules: ptr32) -> int:
    """Keep the strongest rule in range by scaling all alike, which changes no decision."""
    end = RULES + rules[COUNT] * FIELDS
    highest = 1
    at = RULES + STRENGTH
    while at < end:
        if rules[at] > highest:
            highest = rules[at]
        at += FIELDS
    if highest >= _LOW_STRENGTH and highest <= MAX_STRENGTH:
        return 0
    at = RULES + STRENGTH
    while at < end:
        rules[at] = (rules[at] + 3) >> 2 if highest > MAX_STRENGTH else rules[at] << 4
        at += FIELDS
    return 1


@micropython.viper
def _weigh(rules: ptr32) -> int:
    """Lay out a wheel of inverse strengths in M's empty list. Return the total strength."""
    at = RULES + STRENGTH  # viper keeps only its first three variables in registers
    strength = 0
    total = 0
    wheel = 0
    member = MEMBERS
    end = MEMBERS + rules[COUNT]
    while member - end:
        strength = rules[at]
        total += strength
        wheel += (1 << 21) // strength
        rules[member] = wheel
        at += FIELDS
        member += 1
    return total


@micropython.viper
def _vacate(rules: ptr32, chance: int, total: int) -> int:
    count = rules[COUNT]
    number = count
    if count < rules[POPULATION]:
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
    at = RULES + number * FIELDS
    rules[at + STRENGTH] = total // count if count > 0 else INITIAL_STRENGTH
    # The newcomer has not earned what the rule that it replaces was owed.
    kept = _EARLIER_MEMBERS
    for member in range(_EARLIER_MEMBERS, _EARLIER_MEMBERS + rules[_EARLIER]):
        if rules[member] != at:
            rules[kept] = rules[member]
            kept += 1
    rules[_EARLIER] = kept - _EARLIER_MEMBERS
    return number


@jit
def make_room(rules: ptr32, chance: int) -> int:
    """Choose a covering rule's number, and leave the mean strength there.

    A full population gives up a rule, drawn in inverse proportion to its strength.
    """
    return _vacate(rules, chance, _weigh(rules))


@jit
def cover(rules: ptr32, random: ptr32, state: int, reinforcement: int) -> int:
    """Make a rule for a state that none matches, as all of M, and return its action.

    A quarter of its positions become #.
    """
    care = (rng.draw(random) | rng.draw(random) >> 8) & 0xFFFF
    action = 0 if reinforcement > _CLEAR_AHEAD else 1 + rng.draw(random) % (_ACTIONS - 1)
    number = make_room(rules, rng.draw(random))
    strength = rules[RULES + number * FIELDS + STRENGTH]
    rules[MEMBERS] = put(rules, number, care, state & care, action, strength)
    rules[MATCHED] = 1
    rules[VOTES + action] = strength
    return action


@hot
def choose(rules: ptr32, state: int) -> int:
    """The greedy action, which is to go ahead if no rule matches. It learns nothing."""
    match(rules, state)
    rules[_CHOSEN] = _ACTIONS
    return vote(rules)


@jit
def explore(rules: ptr32, random: ptr32, state: int, reinforcement: int) -> int:
    """Credit the last action with the reinforcement that followed it, and select the next."""
    if rules[CREDIT] == BLAME:
        action = choose(rules, state)
        for age in range(_BLAMED_DECISIONS - 1, 0, -1):
            rules[_RECENT + age] = rules[_RECENT + age - 1]
        rules[_RECENT] = state << 3 | action + 1
        return action
    reinforce(rules, reinforcement)
    if match(rules, state):
        action = vote(rules)
        if rules[SELECTION] != GREEDY:
            action = sample(rules, action, rng.draw(random))
    else:
        action = cover(rules, random, state, reinforcement)
    rules[_CHOSEN] = action
    return action


@jit
def reinforce(rules: ptr32, reinforcement: int) -> None:
    if rules[_CHOSEN] == _ACTIONS:
        return
    rules[_CREDITS] += 1
    highest = credit(rules, reinforcement)
    # Looking at every rule is dear, so it is done seldom, and only if these may all be weak.
    if _LOW_STRENGTH <= highest <= MAX_STRENGTH:
        rules[_CREDITS] = 0
    elif highest > MAX_STRENGTH or rules[_CREDITS] == _RESCALE_PERIOD:
        rules[_CREDITS] = 0
        rescale(rules)
    rules[_CHOSEN] = _ACTIONS


@jit
def fail(rules: ptr32, random: ptr32) -> None:
    """The last action ended in failure: credit it with 0, and give its rules other actions."""
    for age in range(_BLAMED_DECISIONS):
        if rules[_RECENT + age]:
            match(rules, rules[_RECENT + age] >> 3)
            vote(rules)
            blame(rules, (rules[_RECENT + age] & 7) - 1)
    chosen = rules[_CHOSEN]
    reinforce(rules, 0)
    if chosen != _ACTIONS and rules[MUTATE_ON_FAILURE]:
        for member in range(_EARLIER_MEMBERS, _EARLIER_MEMBERS + rules[_EARLIER]):
            other = chosen + 1 + rng.draw(random) % (_ACTIONS - 1)
            rules[rules[member] + ACTION] = other % _ACTIONS
    end_cycle(rules)
