"""Each sensor's latest reading, unfiltered, as a line on the plan from where it was then."""

from . import odometry, plan, sensing
from .declare import Fields, Layout, const, ptr32
from .native import inline, micropython, words
from .odometry import TURN, along

NONE = const(-1)

_FITS_MM = const(64)
_DEEP = const(2)

# A narrow beam sees all that is within so far. It is 0 for a wide one, and NONE for a switch.
MOUNT = Fields("ahead_mm left_mm aim narrow_mm")
_AHEAD_MM, _LEFT_MM, _AIM, NARROW_MM = const(range(MOUNT.size))

_beam = Layout(MOUNT.size)
READING_MM = _beam.word()
X_MM = _beam.word()
Y_MM = _beam.word()
COSINE = _beam.word()
SINE = _beam.word()
# What `particles.weigh` made of it, from the pose that the rover believes in.
GAP_MM = _beam.word()  # from its end to the plan's nearest wall
DEPTH = _beam.word()  # how many levels into a wall it has gone on the way
FIELDS = _beam.size
END = const(sensing.SENSORS * FIELDS)


def create(mounts: list[list[int]]) -> ptr32:
    beams = words(END)
    for sensor, mount in enumerate(mounts):
        for field, value in enumerate(mount):
            beams[sensor * FIELDS + field] = value
    return beams


@micropython.viper
def clear(beams: ptr32) -> int:
    for at in range(0, END, FIELDS):
        beams[at + READING_MM] = NONE
    return 0


@micropython.viper
def note(beams: ptr32, senses: ptr32, pose: ptr32, frame: ptr32, wanted: bool) -> int:
    """Take this slot's readings, if they are `wanted`. A sonar's silence tells nothing."""
    heading = odometry.heading(pose)
    cosine = odometry.cosine(pose, heading)
    sine = odometry.sine(pose, heading)
    for sensor in range(sensing.SENSORS):
        reading_mm = senses[sensing.fresh_index(sensor)]
        senses[sensing.fresh_index(sensor)] = sensing.DEAD
        at = sensor * FIELDS
        if not wanted or reading_mm < 0 or beams[at + NARROW_MM] == NONE:
            continue
        if reading_mm < sensing.FAR_MM or beams[at + NARROW_MM] > 0:
            beams[at + READING_MM] = reading_mm
            x = odometry.x_mm(pose) - frame[plan.X_MM]
            x += along(beams[at + _AHEAD_MM], cosine) - along(beams[at + _LEFT_MM], sine)
            y = odometry.y_mm(pose) - frame[plan.Y_MM]
            y += along(beams[at + _AHEAD_MM], sine) + along(beams[at + _LEFT_MM], cosine)
            beams[at + X_MM] = plan.on_chart(x)
            beams[at + Y_MM] = plan.on_chart(y)
            aim = (heading + beams[at + _AIM]) & (TURN - 1)
            beams[at + COSINE] = odometry.cosine(pose, aim)
            beams[at + SINE] = odometry.sine(pose, aim)
    return 0


@inline
def ends(beams: ptr32, at: int) -> bool:
    """Whether it met something, and did not just run out."""
    return beams[at + NARROW_MM] == 0 or beams[at + READING_MM] < beams[at + NARROW_MM]


@micropython.viper
def misfit(beams: ptr32, stray: int, through: int, fitting: int) -> int:
    """After `particles.weigh`: so much for each beam that meets something that the plan lacks,
    and for each that goes through a wall, less so much for each that ends on one."""
    total = 0
    for at in range(0, END, FIELDS):
        if beams[at + READING_MM] == NONE:
            continue
        if beams[at + DEPTH] >= _DEEP or (ends(beams, at) and beams[at + GAP_MM] < -_FITS_MM):
            total += through
        elif ends(beams, at):
            total += stray if beams[at + GAP_MM] > _FITS_MM else 0 - fitting
    return total
