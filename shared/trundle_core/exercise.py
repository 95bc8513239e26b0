"""Made-up readings and counts from a seed, so that two brains can be given the same long drive.

The ranges wander over every level, with lost echoes, extremes and now and then a dead sensor.
The counts follow the wheels, give or take.
"""

from . import controller, rng, sensing
from .native import const, jit, ptr32, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .controller import Brain

_READINGS = const(1)  # word 0 is left to `rng`, so that a scene is its own generator
_NEAREST_MM = const(170)
_FARTHEST_MM = const(1100)


def create() -> ptr32:
    return words(_READINGS + sensing.SENSORS)


@jit
def start(scene: ptr32, seed: int) -> None:
    rng.seed(scene, seed)
    for sensor in range(sensing.SENSORS):
        scene[_READINGS + sensor] = _FARTHEST_MM


@jit
def next_decision(brain: "Brain", scene: ptr32) -> int:
    """Run slots up to the next decision, and return `layer << 4 | action`.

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
        left_counts = (controller.left_mm_s(brain) >> 2) + (wobble & 7) - 3
        right_counts = (controller.right_mm_s(brain) >> 2) + (wobble >> 3 & 7) - 3
        if controller.observe(brain, left_counts, right_counts):
            controller.decide(brain)
            status = brain[controller.STATUS]
            return status[controller.LAYER] << 4 | status[controller.ACTION]


@jit
def _reading_mm(scene: ptr32, sensor: int) -> int:
    drawn = rng.draw(scene)
    luck = drawn >> 18
    if luck == 0:
        return sensing.DEAD
    if luck < 4:
        return drawn & 63
    if luck < 128:
        return sensing.NOTHING
    reading_mm = scene[_READINGS + sensor] + (drawn & 127) - 64
    if reading_mm < _NEAREST_MM or reading_mm > _FARTHEST_MM:
        reading_mm = 400 + (drawn >> 7 & 511)
    scene[_READINGS + sensor] = reading_mm
    return reading_mm
