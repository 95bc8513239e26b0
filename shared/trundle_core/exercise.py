"""Made-up readings and counts from a seed, so that two brains can be given the same long drive.

The ranges wander over every level, with lost echoes, extremes and now and then a dead sensor.
The counts follow the wheels, give or take.
"""

from . import controller, rng, sensing
from .declare import Brain, const, ptr32
from .native import inline, jit, words

_READINGS = const(1)  # word 0 is left to `rng`, so that a scene is its own generator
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
    return words(_READINGS + sensing.SENSORS)


@jit
def start(scene: ptr32, seed: int) -> None:
    rng.seed(scene, seed)
    for sensor in range(sensing.SENSORS):
        scene[_READINGS + sensor] = _FARTHEST_MM


@jit
def next_decision(brain: Brain, scene: ptr32) -> int:
    """Run slots up to the next decision, and return it.

    A brain that has a goal begins its episode again each time that it ends.
    """
    if brain[controller.STATUS][controller.ENDED]:
        controller.repeat(brain, rng.draw(scene) - 1)
    senses = brain[controller.SENSES]
    while True:
        due = sensing.due(senses)
        for sensor in range(sensing.SENSORS):
            if due >> sensor & 1:
                sensing.record(senses, sensor, _reading_mm(scene, sensor))
        wobble = rng.draw(scene)
        left_counts = _counts(controller.left_mm_s(brain), wobble)
        right_counts = _counts(controller.right_mm_s(brain), wobble >> _WOBBLE_BITS)
        if controller.observe(brain, left_counts, right_counts):
            controller.decide(brain)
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
