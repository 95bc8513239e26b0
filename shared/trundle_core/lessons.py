"""What it has learned of a home, place by place. None of it depends on the goal.

A place has two lessons, each from 0 to 15. `seen` is the model: how often the sensors have found
something there that the plan lacks. `slow` is Sarsa(lambda)'s: how much more a step there has cost
than the plan said. Both fade with each errand.
"""

from . import beams, odometry, plan, rng
from .declare import Layout, const, ptr8, ptr32
from .fixed import clamp, scale_down
from .native import inline, micropython, octets

MOST = const(15)
SLOW_MM = const(100)  # what each grade of `slow` adds to a step
SOLID = const(9)  # from this grade of `seen`, it takes a place to be shut

_SLOW_SHIFT = const(4)
_STRAY_MM = const(105)  # a beam that ends further from any wall has met something new
_NARROW_REACH_MM = const(700)
_WIDE_REACH_MM = const(600)  # further off, a sonar does not tell where across its cone
_NEAR = const(200)  # of a WHOLE spacing: the places so near a sighting are in its way
_A_SIGHTING = const(3)
_FADE = const(1)

# The lessons begin with the `plan.GRID` that they are for.
_array = Layout(plan.GRID.bytes)
FIRST = _array.word(plan.MAX_PLACES)
END = _array.size


def create() -> ptr8:
    return octets(END)


@inline
def seen(lessons: ptr8, place: int) -> int:
    return lessons[FIRST + place] & MOST


@inline
def slow(lessons: ptr8, place: int) -> int:
    return lessons[FIRST + place] >> _SLOW_SHIFT & MOST


@inline
def both(seen_grade: int, slow_grade: int) -> int:
    return slow_grade << _SLOW_SHIFT | seen_grade


@micropython.viper
def fade(lessons: ptr8, chart: ptr8) -> int:
    """Before an errand on this plan. Those of any other plan are forgotten."""
    by = _FADE
    for at in range(FIRST):
        if lessons[at] != chart[plan.GRID_AT + at]:
            lessons[at] = chart[plan.GRID_AT + at]
            by = MOST
    for place in range(plan.MAX_PLACES):
        if lessons[FIRST + place]:
            seen_grade = seen(lessons, place) - by
            slow_grade = slow(lessons, place) - by
            lessons[FIRST + place] = both(clamp(seen_grade, 0, MOST), clamp(slow_grade, 0, MOST))
    return 0


@micropython.viper
def forget(lessons: ptr8) -> int:
    for at in range(END):
        lessons[at] = 0
    return 0


@micropython.viper
def next_learned(lessons: ptr8, place: int, least: int) -> int:
    """The first place from `place` on with a lesson of that grade or more, or MAX_PLACES."""
    while place < plan.MAX_PLACES and seen(lessons, place) < least and slow(lessons, place) < least:
        place += 1
    return place


@micropython.viper
def sight(lessons: ptr8, seen_by: ptr32, frame: ptr32) -> int:
    """After `particles.weigh`: count each reading that the plan does not explain."""
    changed = 0
    for beam in range(0, beams.END, beams.FIELDS):
        length = seen_by[beam + beams.READING_MM]
        reach = _NARROW_REACH_MM if seen_by[beam + beams.NARROW_MM] else _WIDE_REACH_MM
        if length == beams.NONE or length > reach or seen_by[beam + beams.GAP_MM] < _STRAY_MM:
            continue
        u = seen_by[beam + beams.X_MM] + odometry.along(length, seen_by[beam + beams.COSINE])
        v = seen_by[beam + beams.Y_MM] + odometry.along(length, seen_by[beam + beams.SINE])
        u = plan.in_places(frame, u)
        v = plan.in_places(frame, v)
        for corner in range(4):
            du = plan.to_corner(u, corner & 1)
            dv = plan.to_corner(v, corner >> 1)
            place = plan.corner_place(frame, u, v, corner)
            if du * du + dv * dv >= _NEAR * _NEAR or not plan.is_place(frame, place):
                continue
            grade = seen(lessons, place)
            changed |= int(grade < MOST)
            lessons[FIRST + place] = both(clamp(grade + _A_SIGHTING, 0, MOST), slow(lessons, place))
    return changed


@micropython.viper
def learn(lessons: ptr8, frame: ptr32, u: int, v: int, change_mm: int, chance: int) -> int:
    """Add to the `slow` of each rule round a point, by its truth, and return their blend in mm.

    A part of a grade is added with that chance.
    """
    total = 0
    for corner in range(4):
        place = plan.corner_place(frame, u, v, corner)
        if plan.is_place(frame, place):
            truth = plan.truth(plan.to_corner(u, corner & 1), plan.to_corner(v, corner >> 1))
            chance = rng.stir(chance)
            change = change_mm * truth // plan.WHOLE + scale_down(SLOW_MM, rng.signed(chance) + 512)
            grade = slow(lessons, place) + change // SLOW_MM
            grade = clamp(grade, 0, MOST)
            lessons[FIRST + place] = both(seen(lessons, place), grade)
            total += truth * grade
    return total * SLOW_MM // plan.WHOLE
