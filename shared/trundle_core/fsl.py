"""Fuzzy Sarsa(lambda), after Theodoridis and Hu (2006): the rule base and how it learns.

A rule names one fuzzy set of each input, and holds a q-value for each of five actions. The sets
of an input are trapezoids whose memberships sum to one, so at most two hold at once and the
rules' truths need no normalising. Only active rules and live traces are ever visited.

Rewards and q-values are in millimetres of driving, within 32 m either way. Rates and memberships
are in 1024ths; truths and traces are in 4096ths.
"""

from . import fixed
from .actions import RULE_ACTIONS
from .declare import Layout, const, ptr32
from .fixed import LOG2_E, ODDS_BITS, clamp, exponential, rounded_shift, scale, scale_down
from .native import inline, jit, micropython, words
from .settings import EPSILON_GREEDY, FSL, ONE

_TRUTH_BITS = const(12)
TRUE = const(1 << _TRUTH_BITS)
MAX_Q_MM = const(32767)
MAX_EPISODES = const(1000)  # the count stops here
MAX_GROUND = const((1 << 30) - 1)

RANGE_SETS = const(3)  # near, medium, far
PLACE_SETS = const(20)  # along each axis; beyond them the same sets come round again
MAX_RULES = const(PLACE_SETS * PLACE_SETS)

# Near falls to medium between the first two, and medium to far between the last two.
NEAR_MM = const(200)
MEDIUM_FROM_MM = const(350)
MEDIUM_TO_MM = const(500)
FAR_MM = const(700)

_MAX_ACTIVE = const(32)
_MAX_LIVE = const(80)  # bounds the time of a step; more active rules go untraced
_FAINTEST = const(TRUE // 128)  # a trace below this is dropped
_HALVED_AFTER = const(4)  # episodes, for epsilon and the temperature
_HOPELESS = const(16 * ONE)  # so many temperatures behind the best, an action is never drawn
_TO_HALVINGS = const(20 - ODDS_BITS)  # from the product of two rates
_PLACE_STEP = const(8)  # a place's memberships go in such steps, to keep a product in range

_rule = Layout(RULE_ACTIONS)  # first its q-values
_TRACE = _rule.word()  # with the action that it is for: see `_traced`
FIELDS = _rule.size

SETTINGS = const(len(FSL))
_array = Layout(SETTINGS)
SPACING_MM = _array.word()  # between the sets of a place; 0 until something is learned
EPISODES = _array.word()
GOAL_X = _array.word()  # that the rules were learned for, in mm
GOAL_Y = _array.word()
GROUND = _array.word()  # the host's mark for the ground, or 0; the core only keeps it
ACTIVE = _array.word()
LIVE = _array.word()
VALUES = _array.word(RULE_ACTIONS)  # Q(s, a) for each action
_ODDS = _array.word(RULE_ACTIONS)
ACTIVE_RULES = _array.word(_MAX_ACTIVE)
TRUTHS = _array.word(_MAX_ACTIVE)
_LIVE_RULES = _array.word(_MAX_LIVE)  # as their places in this array
RULES = _array.word(MAX_RULES * FIELDS)


@inline
def place_of(number: int) -> int:
    return RULES + number * FIELDS


@inline
def _traced(trace: int, action: int) -> int:
    return trace << 3 | action


@inline
def _trace_in(traced: int) -> int:
    return traced >> 3


@inline
def _action_in(traced: int) -> int:
    return traced & 7


@inline
def _lower_set(grade: int) -> int:
    """A grade is the lower set that holds, times ONE, plus the membership of the next."""
    return scale_down(grade, 1)


def create() -> ptr32:
    return words(_array.size)


@jit
def forget(rules: ptr32) -> None:
    """Table I's first line: every q-value is zero."""
    fixed.zero(rules, SETTINGS, ACTIVE)
    fixed.zero(rules, RULES, place_of(MAX_RULES))


@jit
def reset(rules: ptr32) -> None:
    """Table I's second line: drop every trace, and all else that is not policy."""
    for live in range(_LIVE_RULES, _LIVE_RULES + rules[LIVE]):
        rules[rules[live] + _TRACE] = 0
    fixed.zero(rules, ACTIVE, RULES)


@micropython.viper
def next_learned(rules: ptr32, number: int) -> int:
    """The first rule from `number` on with a q-value that is not zero, or MAX_RULES."""
    while number < MAX_RULES:
        for action in range(RULE_ACTIONS):
            if rules[place_of(number) + action]:
                return number
        number += 1
    return number


@micropython.viper
def grade_range(range_mm: int) -> int:
    if range_mm < MEDIUM_FROM_MM:
        return clamp(range_mm - NEAR_MM, 0, FAR_MM) * ONE // (MEDIUM_FROM_MM - NEAR_MM)
    beyond_mm = clamp(range_mm, MEDIUM_TO_MM, FAR_MM) - MEDIUM_TO_MM
    return ONE + beyond_mm * ONE // (FAR_MM - MEDIUM_TO_MM)


@micropython.viper
def grade_place(rules: ptr32, offset_mm: int) -> int:
    """Set 0 is centred on the goal. A set's flat top is a quarter of the spacing wide."""
    spacing_mm = rules[SPACING_MM]
    if spacing_mm == 0:
        return 0
    grade = offset_mm % (spacing_mm * PLACE_SETS) * (ONE // _PLACE_STEP) // spacing_mm * _PLACE_STEP
    share = ((grade & (ONE - 1)) - ONE // 8) * 4 // 3
    return _lower_set(grade) * ONE + clamp(share, 0, ONE)


@micropython.viper
def begin_state(rules: ptr32) -> int:
    """Follow this with `conjoin` for each input, five at most."""
    rules[ACTIVE] = 1
    rules[ACTIVE_RULES] = 0
    rules[TRUTHS] = TRUE
    return 0


@micropython.viper
def conjoin(rules: ptr32, grade: int, sets: int) -> int:
    """Product inference: split each active rule between the two sets of one more input."""
    if not rules[FSL.fuzzy]:
        grade = _lower_set(grade + ONE // 2) * ONE
    low = _lower_set(grade) if grade < sets * ONE else 0
    high = low + 1 if low + 1 < sets else 0
    share = grade & (ONE - 1)
    count = rules[ACTIVE]
    for active in range(rules[ACTIVE]):
        stem = rules[ACTIVE_RULES + active] * sets
        rules[ACTIVE_RULES + active] = stem + low
        part = scale_down(rules[TRUTHS + active], share)
        if part:
            rules[TRUTHS + active] = rules[TRUTHS + active] - part
            rules[ACTIVE_RULES + count] = stem + high
            rules[TRUTHS + count] = part
            count += 1
    rules[ACTIVE] = count
    return count


@micropython.viper
def value(rules: ptr32, action: int) -> int:
    """Eq. 22, height defuzzification: Q(s, a) is the active rules' q-values, weighed by truth."""
    total = 0
    for active in range(rules[ACTIVE]):
        total += rules[TRUTHS + active] * rules[place_of(rules[ACTIVE_RULES + active]) + action]
    total = rounded_shift(total, _TRUTH_BITS)
    rules[VALUES + action] = total
    return total


@micropython.viper
def greedy(rules: ptr32, favoured: int, trust_mm: int) -> int:
    """The action whose `value` is best once `favoured` has `trust_mm` added. It wins ties."""
    rules[VALUES + favoured] = rules[VALUES + favoured] + trust_mm
    best = favoured
    for action in range(RULE_ACTIONS):
        if rules[VALUES + action] > rules[VALUES + best]:
            best = action
    return best


@micropython.viper
def explore(rules: ptr32, best: int, chance: int) -> int:
    """After `greedy`: an epsilon-greedy or a softmax draw. Both narrow as episodes go by."""
    cooling = _HALVED_AFTER + rules[EPISODES]
    if rules[FSL.selection] == EPSILON_GREEDY:
        if chance & (TRUE - 1) < rules[FSL.epsilon] * (TRUE // ONE * _HALVED_AFTER) // cooling:
            return (chance >> _TRUTH_BITS) % RULE_ACTIONS
        return best
    temperature_mm = rules[FSL.temperature_mm] * _HALVED_AFTER // cooling + 1
    wheel = 0
    for action in range(RULE_ACTIONS):
        behind = (rules[VALUES + best] - rules[VALUES + action]) * ONE // temperature_mm
        halvings = clamp(behind, 0, _HOPELESS) * LOG2_E >> _TO_HALVINGS
        wheel += exponential(halvings)
        rules[_ODDS + action] = wheel
    chance %= wheel
    drawn = 0
    while rules[_ODDS + drawn] <= chance:
        drawn += 1
    return drawn


@micropython.viper
def mark(rules: ptr32, action: int) -> int:
    """Section D, replacing traces: each active rule's rises to its truth, for `action` alone."""
    end = _LIVE_RULES + rules[LIVE]
    for active in range(rules[ACTIVE]):
        at = place_of(rules[ACTIVE_RULES + active])
        old = rules[at + _TRACE]
        new = _traced(rules[TRUTHS + active], action)
        if old == 0:
            if _trace_in(new) >= _FAINTEST and end < RULES:
                rules[end] = at
                end += 1
                rules[at + _TRACE] = new
        elif new > old or _action_in(old) != action:
            rules[at + _TRACE] = new
    rules[LIVE] = end - _LIVE_RULES
    return 0


@micropython.viper
def learn(rules: ptr32, reward_mm: int, next_mm: int, last_mm: int) -> int:
    """Sections C and D: delta = r + gamma Q' - Q; q += alpha delta e; e *= gamma lambda."""
    error_mm = reward_mm + scale(next_mm, rules[FSL.gamma]) - last_mm
    error_mm = clamp(error_mm, -MAX_Q_MM, MAX_Q_MM)
    step = scale_down(error_mm << 2, rules[FSL.alpha])  # in quarters of a millimetre
    decay = scale_down(rules[FSL.gamma], rules[FSL.trace_decay])
    kept = _LIVE_RULES
    for live in range(_LIVE_RULES, _LIVE_RULES + rules[LIVE]):
        at = rules[live]
        action = _action_in(rules[at + _TRACE])
        trace = _trace_in(rules[at + _TRACE])
        q = rules[at + action] + rounded_shift(step * trace, _TRUTH_BITS + 2)
        rules[at + action] = clamp(q, -MAX_Q_MM - 1, MAX_Q_MM)
        trace = scale_down(trace, decay)
        if trace >= _FAINTEST:
            rules[at + _TRACE] = _traced(trace, action)
            rules[kept] = at
            kept += 1
        else:
            rules[at + _TRACE] = 0
    rules[LIVE] = kept - _LIVE_RULES
    return error_mm
