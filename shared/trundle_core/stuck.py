"""Noticing that the rover gets nowhere: a wheel has stalled, or they turn and the view stays.

A rover that follows a straight wall has a steady view too. A glance aside tells the two
apart, since the view of a rover that is free then changes.
"""

from . import fixed, sensing
from .declare import Layout, const, ptr32
from .fixed import magnitude
from .native import inline, jit, micropython, words
from .protocol import STALLED, STUCK

GLANCE = const(-1)
ESCAPE = const(-2)

_CHANGE_MM = const(60)  # more than the noise in two readings
_SLIGHT_MM = const(100)
_SURE = const(4)  # decisions in a row; lost echoes change the view for fewer
_STILL_SLOTS = const(240)  # 7 s, before the glance
_BLANK_SLOTS = const(8000)  # 4 minutes, if there is nothing in sight to go by
_TRY_SLOTS = const(56)
_TRIES = const(3)  # the glance, and two escapes
_WARY_SLOTS = const(100)

_array = Layout()
_VIEW = _array.word(sensing.SENSORS)
_IN_SIGHT = _array.word()
_CHANGED = _array.word()
_WAVERED = _array.word()  # the change in hand is a slight one
_STILL = _array.word()  # slots of driving with this view
_TRIED = _array.word()
_WARY = _array.word()  # slots for which another stall ends the run
_END = _array.size


@inline
def _seen_mm(senses: ptr32, sensor: int) -> int:
    """At the edge of its reach a sensor flickers, so all that lies beyond a sure range is alike."""
    return (
        sensing.range_mm(senses, sensor)
        if sensing.range_mm(senses, sensor) < sensing.reach_mm(senses, sensor)
        else sensing.reach_mm(senses, sensor)
    )


def create() -> ptr32:
    return words(_END)


@jit
def reset(watch: ptr32) -> None:
    fixed.zero(watch, 0, _END)
    watch[_CHANGED] = _SURE - 1


@micropython.viper
def judge(watch: ptr32, senses: ptr32, slots: int, stalled: int, aimed: int) -> int:
    """At a decision, after `slots` of driving: 0, GLANCE, ESCAPE or the run's last state."""
    watch[_WARY] = watch[_WARY] - slots if watch[_WARY] > slots else 0
    if stalled:
        if watch[_WARY]:
            return STALLED
        watch[_WARY] = _WARY_SLOTS
        return ESCAPE

    changed = watch[_CHANGED] + 1 if watch[_IN_SIGHT] else 0  # unless something still is
    for sensor in range(sensing.SENSORS):
        seen_mm = _seen_mm(senses, sensor)
        change_mm = seen_mm - watch[_VIEW + sensor]
        if magnitude(change_mm) > _CHANGE_MM:
            changed = watch[_CHANGED] + 1
            watch[_WAVERED] = int(magnitude(change_mm) < _SLIGHT_MM)
            break
        if seen_mm < sensing.reach_mm(senses, sensor):
            changed = 0
    watch[_CHANGED] = changed
    if changed == _SURE:
        for at in range(_IN_SIGHT, _WARY):
            watch[at] = 0
    # A view that wavers about the threshold is taken again, or noise would in time carry it over.
    if changed == _SURE or (changed == 0 and watch[_WAVERED]):
        watch[_WAVERED] = 0
        for sensor in range(sensing.SENSORS):
            watch[_VIEW + sensor] = _seen_mm(senses, sensor)
            if watch[_VIEW + sensor] < sensing.reach_mm(senses, sensor) - _CHANGE_MM:
                watch[_IN_SIGHT] = 1
    if aimed and not watch[_IN_SIGHT]:
        return 0  # odometry will end a route
    watch[_STILL] = watch[_STILL] + slots
    patience = _STILL_SLOTS if watch[_IN_SIGHT] else _BLANK_SLOTS
    due = patience + watch[_TRIED] * _TRY_SLOTS
    if watch[_STILL] < due:
        return 0
    watch[_STILL] = due  # each try has its full time, even if something has only now come in sight
    watch[_TRIED] = watch[_TRIED] + 1
    return STUCK if watch[_TRIED] > _TRIES else ESCAPE if watch[_TRIED] > 1 else GLANCE
