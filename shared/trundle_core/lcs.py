"""The classifiers of Stafylopatis and Blekas (1998): the population, matching and voting.

`lcs_learning` selects and covers while they learn, and `lcs_credit` changes their strengths.

A rule matches when `state & care == value`. Strengths are in hundredths, from 1 to MAX_STRENGTH.
Rates, baselines, the temperature and the reinforcement are in 1024ths. A strength times a rate
therefore stays below 2^30, and so does the sum of all strengths.

Matching scans no rules. For each value of each quarter of the state, an index holds the set of
rules that accept it, sixteen rules a word; the match set M is the intersection of four such sets.
"""

from collections.abc import Iterable, Sequence

from . import fixed
from .actions import AHEAD, RULE_ACTIONS
from .declare import Layout, const, ptr32
from .native import inline, jit, micropython, words
from .settings import LCS, MAX_RULES

MAX_STRENGTH = const(1000000)
INITIAL_STRENGTH = const(10000)
BLAMED_DECISIONS = const(3)
NO_ACTION = const(RULE_ACTIONS)

_WORD_RULES = const(16)  # rules in one word of a set
_QUARTERS = const(4)
_QUARTER_VALUES = const(16)
_ENTRIES = const(_QUARTERS * _QUARTER_VALUES)  # of the index, for each word of rules
_DE_BRUIJN = const(0x09AF)  # times a lone bit, its bits 12 to 15 tell which

_rule = Layout()
CARE = _rule.word()
VALUE = _rule.word()
ACTION = _rule.word()
STRENGTH = _rule.word()
BASELINE = _rule.word()
FIELDS = _rule.size

SETTINGS = const(len(LCS))
_array = Layout(SETTINGS)
COUNT = _array.word()
MATCHED = _array.word()  # the size of M
CHOSEN = _array.word()  # the action of the set A that awaits credit, or NO_ACTION
EARLIER = _array.word()  # the size of the action set before A
ACTING = _array.word()  # the size of A, once it has been gathered
CREDITS = _array.word()  # since the last rescale
RECENT = _array.word(BLAMED_DECISIONS)  # the last few decisions, latest first; 0 for none
VOTES = _array.word(RULE_ACTIONS)  # summed strength in M, for each action
ODDS = _array.word(RULE_ACTIONS)
_BIT_NUMBERS = _array.word(_WORD_RULES)
_MATCH_BITS = _array.word(MAX_RULES // _WORD_RULES)
_INDEX = _array.word(MAX_RULES // _WORD_RULES * _ENTRIES)
MEMBERS = _array.word(MAX_RULES)  # M, as the places of its rules in this array
EARLIER_MEMBERS = _array.word(MAX_RULES)
RULES = _array.word(MAX_RULES * FIELDS)


@inline
def place_of(number: int) -> int:
    return RULES + number * FIELDS


@inline
def _quarter(bits: int, quarter: int) -> int:
    return bits >> 4 * quarter & (_QUARTER_VALUES - 1)


@inline
def _words_used(rules: ptr32) -> int:
    return (rules[COUNT] + _WORD_RULES - 1) >> 4


@inline
def _bit_key(lone_bit: int) -> int:
    return lone_bit * _DE_BRUIJN >> 12 & (_WORD_RULES - 1)


def create() -> ptr32:
    rules = words(_array.size)
    for bit in range(_WORD_RULES):
        rules[_BIT_NUMBERS + _bit_key(1 << bit)] = bit
    return rules


def fill(rules: ptr32, rows: Iterable[Sequence[int]]) -> None:
    """Replace all rules with rows of care, value, action, strength and baseline."""
    clear(rules)
    for number, (care, value, action, strength, baseline) in enumerate(rows):
        if number == MAX_RULES:
            raise ValueError("policy has too many rules")
        rules[put(rules, number, care, value, action, strength) + BASELINE] = baseline
        rules[COUNT] = number + 1


def row(rules: ptr32, number: int) -> list[int]:
    return [int(rules[place_of(number) + field]) for field in range(FIELDS)]


@micropython.viper
def put(rules: ptr32, number: int, care: int, value: int, action: int, strength: int) -> int:
    """Set a rule, with a baseline of 0, and enter it in the index. Return its place."""
    at = place_of(number)
    bit = 1 << (number & (_WORD_RULES - 1))
    # First the rule that was here leaves the index, and then the new one enters it.
    for step in range(2 * _QUARTERS):
        quarter = step & (_QUARTERS - 1)
        entering = step - quarter
        free = _quarter(care if entering else rules[at + CARE], quarter) ^ (_QUARTER_VALUES - 1)
        entry = _INDEX + (number >> 4) * _ENTRIES + quarter * _QUARTER_VALUES
        entry += _quarter(value if entering else rules[at + VALUE], quarter)
        flip = 0 if entering else bit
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
    rules[CHOSEN] = NO_ACTION
    rules[EARLIER] = 0
    for at in range(RECENT, VOTES):
        rules[at] = 0
    return 0


@jit
def reset(rules: ptr32) -> None:
    """Forget all but the policy, so that a run does not depend on the runs before it."""
    end_cycle(rules)
    fixed.zero(rules, ACTING, _BIT_NUMBERS)


@micropython.viper
def match(rules: ptr32, state: int) -> int:
    """Find M as a set of bits. Return 0 if it is empty."""
    entry = _INDEX
    found = 0
    for word in range(_words_used(rules)):
        bits = (
            rules[entry + _quarter(state, 0)]
            & rules[entry + _QUARTER_VALUES + _quarter(state, 1)]
            & rules[entry + 2 * _QUARTER_VALUES + _quarter(state, 2)]
            & rules[entry + 3 * _QUARTER_VALUES + _quarter(state, 3)]
        )
        rules[_MATCH_BITS + word] = bits
        found |= bits
        entry += _ENTRIES
    return found


@micropython.viper
def vote(rules: ptr32) -> int:
    """List M and sum its strengths by action. Return the strongest action, the first of equals."""
    for action in range(RULE_ACTIONS):
        rules[VOTES + action] = 0
    member = MEMBERS
    for word in range(_words_used(rules)):
        bits = rules[_MATCH_BITS + word]
        while bits:
            lowest = bits & (0 - bits)
            bits ^= lowest
            at = place_of(word * _WORD_RULES + rules[_BIT_NUMBERS + _bit_key(lowest)])
            rules[member] = at
            member += 1
            tally = VOTES + rules[at + ACTION]
            rules[tally] = rules[tally] + rules[at + STRENGTH]
    rules[MATCHED] = member - MEMBERS
    best = AHEAD
    for action in range(AHEAD + 1, RULE_ACTIONS):
        if rules[VOTES + action] > rules[VOTES + best]:
            best = action
    return best


@jit
def choose(rules: ptr32, state: int) -> int:
    """The greedy action, which is to go ahead if no rule matches. It learns nothing."""
    match(rules, state)
    rules[CHOSEN] = NO_ACTION
    return vote(rules)
