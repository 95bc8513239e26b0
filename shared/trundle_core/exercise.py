"""Made-up readings and counts from a seed, so that two brains can be given the same long drive.

The ranges wander over every level, with lost echoes, extremes and now and then a dead sensor.
The counts and the gyro follow the wheels, give or take. Now and then come an edge, a spell with a
wheel jammed or the view frozen, and a gyro that gives nothing or nonsense.
"""

from . import controller, gyro, parts, rng, sensing
from .declare import Brain, Layout, const, ptr32
from .native import inline, jit, words

_array = Layout(1)  # word 0 is left to `rng`, so that a scene is its own generator
_SPELL = _array.word()  # slots left of one
_TROUBLE = _array.word()
_READINGS = _array.word(sensing.SENSORS)

_JAMMED, _FROZEN, _NONSENSE, _NO_GYRO = const(range(4))
_LONGEST_SPELL = const(512)
_SPELLS = const(2048)  # one begins in so many slots, and three edges come
_RATE_AT_REST = const(700)
_RATE_A_COUNT = const(115)  # of difference between the wheels
_NEAREST_MM = const(170)
_FARTHEST_MM = const(1100)
_FRESH_MM = const(400)  # a range that leaves those bounds begins again from here on
_WANDER_MM = const(64)
_WOBBLE_BITS = const(3)  # of error in a wheel's counts
_WOBBLE = const((1 << _WOBBLE_BITS) - 1)
_MM_S_A_COUNT = const(4)  # in a slot
# Of 4096 readings, one is dead, and so many are also touching, and also lost.
_LUCK_SHIFT = const(18)
_TOUCHING = const(4)
_LOST = const(128)


def create() -> ptr32:
    return words(_array.size)


@jit
def start(scene: ptr32, seed: int) -> None:
    rng.seed(scene, seed)
    scene[_SPELL] = 0
    for sensor in range(sensing.SENSORS):
        scene[_READINGS + sensor] = _FARTHEST_MM


@jit
def next_decision(brain: Brain, scene: ptr32) -> int:
    """Run slots up to the next decision, and return it.

    A run that has ended begins again.
    """
    if brain[parts.STATUS][parts.ENDED]:
        controller.repeat(brain, rng.draw(scene) - 1)
    senses = brain[parts.SENSES]
    while True:
        wobble, luck = rng.draw(scene), rng.draw(scene)
        if scene[_SPELL]:
            scene[_SPELL] -= 1
        elif luck % _SPELLS == 0:
            scene[_SPELL], scene[_TROUBLE] = luck // _SPELLS % _LONGEST_SPELL, wobble & _NO_GYRO
        trouble = scene[_TROUBLE] if scene[_SPELL] else -1
        due = sensing.due(senses)
        for sensor in range(sensing.SENSORS):
            if due >> sensor & 1 and (trouble != _FROZEN or senses[sensing.BLIND]):
                sensing.record(senses, sensor, _reading_mm(scene, sensor))
        left_mm_s, right_mm_s = controller.left_mm_s(brain), controller.right_mm_s(brain)
        left = _counts(left_mm_s, wobble) if left_mm_s and trouble != _JAMMED else 0
        right = _counts(right_mm_s, wobble >> _WOBBLE_BITS) if right_mm_s else 0
        rate = _RATE_AT_REST + (right - left) * _RATE_A_COUNT + (luck >> _LUCK_SHIFT & _WOBBLE)
        if trouble == _NONSENSE:
            rate = wobble % gyro.NO_RATE - gyro.NO_RATE // 2
        cliffs = luck % _SPELLS if luck % _SPELLS <= sensing.BOTH_CLIFFS else 0
        rate = gyro.NO_RATE if trouble == _NO_GYRO else rate
        deciding = controller.observe(brain, left, right, rate, cliffs)
        if deciding:
            controller.decide(brain)
        controller.regulate(brain)
        controller.think(brain)
        if deciding:
            return controller.decision(brain)


@inline
def _counts(speed_mm_s: int, wobble: int) -> int:
    return speed_mm_s // _MM_S_A_COUNT + (wobble & _WOBBLE) - _WOBBLE // 2


@jit
def _reading_mm(scene: ptr32, sensor: int) -> int:
    drawn = rng.draw(scene)
    luck = drawn >> _LUCK_SHIFT
    if luck < _LOST:
        return (
            sensing.NOTHING if luck >= _TOUCHING else drawn % _WANDER_MM if luck else sensing.DEAD
        )
    reading_mm = scene[_READINGS + sensor] + drawn % (2 * _WANDER_MM) - _WANDER_MM
    if reading_mm < _NEAREST_MM or reading_mm > _FARTHEST_MM:
        reading_mm = _FRESH_MM + drawn // (2 * _WANDER_MM) % (8 * _WANDER_MM)
    scene[_READINGS + sensor] = reading_mm
    return reading_mm
