"""FSλL's rules on a plan: for each place, the cost of getting to the goal, and the way to go.

The rule of a place s has Q(s, a) = -cost(s, a) + V(s'), where a is one of eight ways and s' is the
place that it leads to. The plan and the lessons give the costs, so only V and the best way are
kept. A flood backs them up from the goal, the cheapest first, a few places in each slot. It changes
no way but to a better one, so the rover can steer by them all the while.
"""

from . import lessons, plan
from .declare import Layout, const, ptr8, ptr32
from .fixed import clamp
from .native import inline, micropython, octets, words

TABLE_BYTES = const(7840)  # two for a place. At rest, a policy's image passes through them too.

# Costs are in tenths of a straight step. A place's two bytes hold its value and its way.
_STRAIGHT = const(10)
_DIAGONAL = const(14)
_WAY_BITS = const(3)
UNREACHED = const((1 << 16 - _WAY_BITS) - 1)
_STALE = const(UNREACHED - 1)  # an earlier flood reached it, and its way still serves
_DEAREST = const(UNREACHED - (1 << 8 - _WAY_BITS))  # so only those two have a full high byte
_SEEN_COST = const(20)  # times the square of the grade, in 8ths
_SOLID_COST = const(880)
_SLACK = const(100)  # a later flood stops once it is so far past the rover

_PLACE_BITS = const(12)
_PLACE_MASK = const((1 << _PLACE_BITS) - 1)
_BACKUPS_A_SLOT = const(100)
_QUEUE_LENGTH = const(224)
_LEAD = const(2)  # a rule steers for the place so many steps along its way
_FORESIGHT = const(3)

_array = Layout()
WAITING = _array.word()  # places in the queue
SETTLED = _array.word()  # a flood has covered the whole plan, since the goal was set
EAST = _array.word()  # the rules' blended bearing, as a vector
NORTH = _array.word()
HERE = _array.word()  # the place of the truest rule
_QUEUE = _array.word(_QUEUE_LENGTH)  # a binary heap of value and place
_END = _array.size


def create_table() -> ptr8:
    return octets(TABLE_BYTES)


def create_flood() -> ptr32:
    return words(_END)


@inline
def value(table: ptr8, place: int) -> int:
    return (table[2 * place + 1] * 256 + table[2 * place]) >> _WAY_BITS


@inline
def _way(table: ptr8, place: int) -> int:
    return table[2 * place] & (1 << _WAY_BITS) - 1


@inline
def _onward(frame: ptr32, place: int, way: int) -> int:
    return place + plan.east(way) + plan.north(way) * frame[plan.COLUMNS]


@micropython.viper
def reset(flood: ptr32, table: ptr8) -> int:
    for at in range(_END):
        flood[at] = 0
    for at in range(TABLE_BYTES):
        table[at] = 0xFF
    return 0


@micropython.viper
def begin(flood: ptr32, table: ptr8, frame: ptr32, chart: ptr8, goal: int) -> int:
    """Begin a flood from a place or, if `goal` is negative, from every lookout. Return how many."""
    count = 0
    for place in range(frame[plan.PLACES]):
        if table[2 * place + 1] != 0xFF:
            table[2 * place] = _way(table, place) | (_STALE << _WAY_BITS & 0xFF)
            table[2 * place + 1] = 0xFF
        if goal >= 0:
            if place != goal:
                continue
        elif not plan.place_byte(chart, place) & plan.LOOKOUT or count == _QUEUE_LENGTH // 2:
            continue
        table[2 * place] = table[2 * place + 1] = 0
        flood[_QUEUE + count] = place
        count += 1
    flood[WAITING] = count
    return count


@micropython.viper
def back_up(flood: ptr32, table: ptr8, frame: ptr32, chart: ptr8, learned: ptr8) -> int:
    """Go on with the flood: Dijkstra's algorithm, from the goal outward."""
    count = flood[WAITING]
    slow_cost = _STRAIGHT * lessons.SLOW_MM // frame[plan.SPACING_MM]
    for _ in range(_BACKUPS_A_SLOT):
        if count == 0:
            break
        place = flood[_QUEUE] & _PLACE_MASK
        cost = flood[_QUEUE] >> _PLACE_BITS
        count -= 1
        entry = flood[_QUEUE + count]
        hole = 0
        while 2 * hole + 1 < count:
            child = 2 * hole + 1
            if child + 1 < count and flood[_QUEUE + child + 1] < flood[_QUEUE + child]:
                child += 1
            if flood[_QUEUE + child] >= entry:
                break
            flood[_QUEUE + hole] = flood[_QUEUE + child]
            hole = child
        flood[_QUEUE + hole] = entry
        if cost != value(table, place):
            continue  # a cheaper way to it has been found since
        if flood[SETTLED] and cost > value(table, flood[HERE]) + _SLACK:
            count = 0
            break

        byte = plan.place_byte(chart, place)
        seen = lessons.seen(learned, place)
        cost += (1 << plan.toll_in(byte)) - 2 if plan.toll_in(byte) else 0
        cost += _SOLID_COST if seen >= lessons.SOLID else seen * seen * _SEEN_COST >> 3
        cost += lessons.slow(learned, place) * slow_cost
        for way in range(2 * plan.WAYS):
            other = _onward(frame, place, way)
            if not plan.is_place(frame, other):
                continue
            ways = byte if way < plan.WAYS else plan.place_byte(chart, other) << plan.WAYS
            if not ways >> way & 1:
                continue
            entry = cost + (_DIAGONAL if way & 1 else _STRAIGHT)
            if entry >= value(table, other) or entry >= _DEAREST:
                continue
            table[2 * other] = (entry << _WAY_BITS & 0xFF) | (way ^ plan.WAYS)
            table[2 * other + 1] = entry >> 8 - _WAY_BITS
            entry = entry << _PLACE_BITS | other
            if count == _QUEUE_LENGTH:
                if entry > flood[_QUEUE + count - 1]:
                    continue
                count -= 1  # a full queue loses one of its dearest
            hole = count
            count += 1
            while hole > 0 and flood[_QUEUE + (hole - 1 >> 1)] > entry:
                flood[_QUEUE + hole] = flood[_QUEUE + (hole - 1 >> 1)]
                hole = hole - 1 >> 1
            flood[_QUEUE + hole] = entry
    flood[WAITING] = count
    if count == 0:
        flood[SETTLED] = 1
    return 0


@micropython.viper
def blend(flood: ptr32, table: ptr8, frame: ptr32, u: int, v: int) -> bool:
    """Height defuzzification of the bearings of the four rules round a point.

    Those that no flood has reached lie in walls, and do not count. Return whether any does.
    """
    flood[EAST] = flood[NORTH] = truest = 0
    for corner in range(4):
        place = plan.corner_place(frame, u, v, corner)
        if not plan.is_place(frame, place) or value(table, place) == UNREACHED:
            continue
        du = plan.to_corner(u, corner & 1)
        dv = plan.to_corner(v, corner >> 1)
        truth = plan.truth(du, dv) + 1
        if truth > truest:
            truest = truth
            flood[HERE] = place
        for _ in range(_LEAD):
            if value(table, place) == 0:
                break
            way = _way(table, place)
            du += plan.east(way) * plan.WHOLE
            dv += plan.north(way) * plan.WHOLE
            place = _onward(frame, place, way)
            place = clamp(place, 0, frame[plan.PLACES] - 1)
        flood[EAST] = flood[EAST] + truth * du
        flood[NORTH] = flood[NORTH] + truth * dv
    return truest > 0


@micropython.viper
def open_way(flood: ptr32, table: ptr8, frame: ptr32, learned: ptr8) -> int:
    """If the best way from here runs at once into places taken to be shut, forget that they are,
    so that the sensors must show it again. Return how many there were."""
    place = flood[HERE]
    shut = 0
    for _ in range(_FORESIGHT):
        if value(table, place) == 0 or value(table, place) >= _STALE:
            break
        way = _way(table, place)
        place = _onward(frame, place, way)
        place = clamp(place, 0, frame[plan.PLACES] - 1)
        if lessons.seen(learned, place) >= lessons.SOLID:
            learned[lessons.FIRST + place] = lessons.both(0, lessons.slow(learned, place))
            shut += 1
    return shut
