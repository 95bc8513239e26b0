"""Fuzzy Sarsa(lambda), after Theodoridis and Hu (2006): the rule base and how it learns.

A rule names one fuzzy set of each input, and holds a q-value for each of five actions. The sets
of an input are trapezoids whose memberships sum to one, so at most two hold at once and the
rules' truths need no normalising. Only active rules and live traces are ever visited.

Rewards and q-values are in millimetres of driving, within 32 m either way, and are stored with
ZERO added. Rates and memberships are in 1024ths; truths and traces are in 4096ths.
"""

from .native import const, micropython, ptr32, words

ONE = const(1024)
TRUE = const(4096)
ZERO = const(32768)
ACTIONS = const(5)

RANGE_SETS = const(3)  # near, medium, far
PLACE_SETS = const(20)  # along each axis; beyond them the same sets come round again
MAX_RULES = const(PLACE_SETS * PLACE_SETS)

# Near falls to medium between the first two, and medium to far between the last two.
NEAR_MM = const(200)
MEDIUM_FROM_MM = const(350)
MEDIUM_TO_MM = const(500)
FAR_MM = const(700)

PLACE = const(0)
RANGES = const(1)

EPSILON_GREEDY = const(0)
SOFTMAX = const(1)

# Settings, which a policy stores in this order.
INPUTS = const(0)
SELECTION = const(1)
FUZZY = const(2)  # 0 leaves only the truest rule active: conventional Sarsa(lambda)
PRIOR = const(3)
KEEP_ROUTE = const(4)
ALPHA = const(5)
GAMMA = const(6)
LAMBDA = const(7)
EPSILON = const(8)
TEMPERATURE_MM = const(9)
TRUST_MM = const(10)
STRIDE_MM = const(11)
BUMP_MM = const(12)
ARRIVAL_MM = const(13)
SETTINGS = const(14)

# What the rules were learned for, which a policy stores next.
SPACING_MM = const(14)  # between the sets of a place; 0 until something is learned
EPISODES = const(15)
GOAL_X = const(16)  # in mm, with FRAME_MM added
GOAL_Y = const(17)
GROUND = const(18)  # the host's mark for the ground, or 0; the core only keeps it
HEAD = const(19)
MAX_GROUND = const((1 << 30) - 1)
FRAME_MM = const(1 << 22)
MAX_EPISODES = const(1000)  # the count stops here

ACTIVE = const(19)
LIVE = const(20)
VALUES = const(21)  # Q(s, a) for each action
_ODDS = const(VALUES + ACTIONS)
_MAX_ACTIVE = const(32)
ACTIVE_RULES = const(_ODDS + ACTIONS)
TRUTHS = const(ACTIVE_RULES + _MAX_ACTIVE)
_MAX_LIVE = const(80)  # bounds the time of a step; more active rules go untraced
_LIVE_RULES = const(TRUTHS + _MAX_ACTIVE)  # as their places in this array
RULES = const(_LIVE_RULES + _MAX_LIVE)

_TRACE = const(ACTIONS)  # after a rule's q-values: its trace << 3 | the action that it is for
FIELDS = const(6)

_FAINTEST = const(TRUE // 128)  # a trace below this is dropped
_MAX_ERROR_MM = const(32767)


def create() -> ptr32:
    rules = words(RULES + MAX_RULES * FIELDS)
    forget(rules)
    return rules


@micropython.viper
def forget(rules: ptr32) -> int:
    """Table I's first line: every q-value is zero."""
    for at in range(SETTINGS, HEAD):
        rules[at] = 0
    at = RULES
    while at < RULES + MAX_RULES * FIELDS:
        rules[at] = ZERO
        rules[at + 1] = ZERO
        rules[at + 2] = ZERO
        rules[at + 3] = ZERO
        rules[at + 4] = ZERO
        at += FIELDS
    return 0


@micropython.viper
def reset(rules: ptr32) -> int:
    """Drop every trace, and all else that is not policy."""
    for live in range(_LIVE_RULES, _LIVE_RULES + rules[LIVE]):
        rules[rules[live] + _TRACE] = 0
    for at in range(HEAD, RULES):
        rules[at] = 0
    return 0


@micropython.viper
def next_learned(rules: ptr32, number: int) -> int:
    """The first rule from `number` on with a q-value that is not zero, or MAX_RULES."""
    while number < MAX_RULES:
        for action in range(ACTIONS):
            if rules[RULES + number * FIELDS + action] != ZERO:
                return number
        number += 1
    return number


@micropython.viper
def grade_range(range_mm: int) -> int:
    """A grade is the lower set that holds, times ONE, plus the membership of the next."""
    if range_mm <= NEAR_MM:
        return 0
    if range_mm < MEDIUM_FROM_MM:
        return (range_mm - NEAR_MM) * ONE // (MEDIUM_FROM_MM - NEAR_MM)
    if range_mm <= MEDIUM_TO_MM:
        return ONE
    if range_mm < FAR_MM:
        return ONE + (range_mm - MEDIUM_TO_MM) * ONE // (FAR_MM - MEDIUM_TO_MM)
    return 2 * ONE


@micropython.viper
def grade_place(rules: ptr32, offset_mm: int) -> int:
    """Set 0 is centred on the goal. A set's flat top is a quarter of the spacing wide."""
    spacing_mm = rules[SPACING_MM]
    if spacing_mm == 0:
        return 0
    grade = offset_mm % (spacing_mm * PLACE_SETS) * 128 // spacing_mm << 3
    share = ((grade & (ONE - 1)) - ONE // 8) * 4 // 3
    if share < 0:
        share = 0
    if share > ONE:
        share = ONE
    return (grade >> 10 << 10) + share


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
    if not rules[FUZZY]:
        grade = (grade + ONE // 2) >> 10 << 10
    low = grade >> 10 if grade >> 10 < sets else 0
    high = low + 1 if low + 1 < sets else 0
    share = grade & (ONE - 1)
    count = rules[ACTIVE]
    for active in range(rules[ACTIVE]):
        stem = rules[ACTIVE_RULES + active] * sets
        rules[ACTIVE_RULES + active] = stem + low
        part = rules[TRUTHS + active] * share >> 10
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
    total = TRUE // 2
    for active in range(rules[ACTIVE]):
        at = RULES + rules[ACTIVE_RULES + active] * FIELDS
        total += rules[TRUTHS + active] * rules[at + action]
    rules[VALUES + action] = total >> 12
    return (total >> 12) - ZERO


@micropython.viper
def greedy(rules: ptr32, favoured: int, trust_mm: int) -> int:
    """The action whose `value` is best once `favoured` has `trust_mm` added. It wins ties."""
    rules[VALUES + favoured] = rules[VALUES + favoured] + trust_mm
    best = favoured
    for action in range(ACTIONS):
        if rules[VALUES + action] > rules[VALUES + best]:
            best = action
    return best


@micropython.viper
def explore(rules: ptr32, best: int, chance: int) -> int:
    """After `greedy`: an epsilon-greedy or a softmax draw. Both narrow as episodes go by."""
    cooling = 4 + rules[EPISODES]
    if rules[SELECTION] == EPSILON_GREEDY:
        if chance & (4 * ONE - 1) < rules[EPSILON] * 16 // cooling:
            return (chance >> 12) % ACTIONS
        return best
    temperature_mm = rules[TEMPERATURE_MM] * 4 // cooling + 1
    wheel = 0
    for action in range(ACTIONS):
        # exp(-x) is nearly (1 - x / 64)^64, here in 32767ths.
        odds = 32767 - ((rules[VALUES + best] - rules[VALUES + action]) << 9) // temperature_mm
        if odds < 0:
            odds = 0
        for _ in range(6):
            odds = odds * odds >> 15
        wheel += odds
        rules[_ODDS + action] = wheel
    chance %= wheel
    drawn = 0
    while rules[_ODDS + drawn] <= chance:
        drawn += 1
    return drawn


@micropython.viper
def mark(rules: ptr32, action: int) -> int:
    """Replacing traces: each active rule's trace rises to its truth, for `action` alone."""
    end = _LIVE_RULES + rules[LIVE]
    for active in range(rules[ACTIVE]):
        at = RULES + rules[ACTIVE_RULES + active] * FIELDS
        old = rules[at + _TRACE]
        new = rules[TRUTHS + active] << 3 | action
        if old == 0:
            if new >> 3 >= _FAINTEST and end < RULES:
                rules[end] = at
                end += 1
                rules[at + _TRACE] = new
        elif new > old or old & 7 != action:
            rules[at + _TRACE] = new
    rules[LIVE] = end - _LIVE_RULES
    return 0


@micropython.viper
def learn(rules: ptr32, reward_mm: int, next_mm: int, last_mm: int) -> int:
    """delta = r + gamma Q(s', a') - Q(s, a); q += alpha delta e; e *= gamma lambda."""
    error_mm = reward_mm + ((rules[GAMMA] * next_mm + ONE // 2) >> 10) - last_mm
    if error_mm > _MAX_ERROR_MM:
        error_mm = _MAX_ERROR_MM
    if error_mm < -_MAX_ERROR_MM:
        error_mm = -_MAX_ERROR_MM
    step = error_mm * rules[ALPHA] >> 8  # in quarters of a millimetre
    decay = rules[GAMMA] * rules[LAMBDA] >> 10
    kept = _LIVE_RULES
    for live in range(_LIVE_RULES, _LIVE_RULES + rules[LIVE]):
        at = rules[live]
        action = rules[at + _TRACE] & 7
        trace = rules[at + _TRACE] >> 3
        q = rules[at + action] + ((step * trace + 2 * TRUE) >> 14)
        if q >> 16:
            q = 0 if q < 0 else 0xFFFF
        rules[at + action] = q
        trace = trace * decay >> 10
        if trace >= _FAINTEST:
            rules[at + _TRACE] = trace << 3 | action
            rules[kept] = at
            kept += 1
        else:
            rules[at + _TRACE] = 0
    rules[LIVE] = kept - _LIVE_RULES
    return error_mm
