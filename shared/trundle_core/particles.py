"""Finding its place on a plan, with a particle filter.

A particle is one guess at the pose and at three errors of the wheels. It is kept as its offset from
the mean, and the mean's pose is odometry's, which each weighing corrects. So all else that reads
the pose gets the best estimate, and a new particle can be bred by adding two offsets.
"""

from . import beams, odometry, plan, plane, rng
from .declare import Layout, const, ptr8, ptr32
from .fixed import ODDS_BITS, clamp, exponential, magnitude, rounded_shift, wrap
from .native import inline, micropython, words
from .odometry import SINE_BITS, TURN
from .plane import DEGREE

COUNT = const(144)

_MM_BITS = const(3)
_ANGLE_BITS = const(2)
_RATIO_BITS = const(16)
_METRE_BITS = const(10)
_MOST = const(32767)  # in any field
_WEIGHT_BITS = const(7)
_HALVING_BITS = const(6)  # penalties are in 64ths of a halving of the weight
_HOPELESS = const(8 << _HALVING_BITS)  # a weight of nothing
_NO_PENALTY = const(1 << 29)
_LONGEST_MM = const(1 << 9)  # between two weighings

_particle = Layout()
_EAST = _particle.word()
_NORTH = _particle.word()
_HEADING = _particle.word()
VEER = _particle.word()  # the turn in each metre that unequal wheels add
SLIP = _particle.word()  # how much further it turns than it thinks
STRETCH = _particle.word()  # and how much further it drives, in the plan's metres
_GUESSES = _particle.size
_PENALTY = _particle.word()
_FIELDS = _particle.size

# How far off it may be at the start.
_START_MM = const(110)
_START_DEGREES = const(12)
_START_VEER = const(4800)
_START_SLIP = const(2100)
_START_STRETCH = const(1900)

# It is weighed after so much driving or turning, and each move adds this much noise, in 512ths.
_EVERY_MM = const(55)
_EVERY_DEGREES = const(18)
_PLACE_NOISE = const(44)
_HEADING_NOISE = const(130)
_GYRO_NOISE = const(56)
_TURN_NOISE = const(18)
_VEER_NOISE = const(50)
_BREEDING = const(92)  # of another's offset, in 256ths, that a new particle adds to its parent's
_FEWEST = const(46)  # percent of the particles that must still count, or new ones are bred

# A reading's penalty grows as the square of its gap over these, up to a cap.
_NARROW_GAP_MM = const(68)
_WIDE_GAP_MM = const(78)
_WIDE_GROWTH = const(80)  # in 1024ths of the range
_STRAY_CAP = const(44)  # it ends in the open, perhaps on something that the plan lacks
_BURIED_CAP = const(130)  # it ends inside a wall
_THROUGH = const(42)  # for each level of a wall that a narrow beam has passed through
_ASTRAY = const(30)  # for each level by which the body is nearer to a wall than it can be
_SHORT_MM = const(130)  # a narrow beam is followed to within so much of its end
_LEAST_STEP_MM = const(60)
_NEAREST_LEVEL = const(plan.WALL_LEVEL + 2)

_array = Layout()
MEAN = _array.word(_GUESSES)
SPREAD_MM = _array.word()  # the mean distance of the particles from their mean
_WEIGHTS = _array.word()
_X_MM = _array.word()  # the pose at the last weighing
_Y_MM = _array.word()
_ANGLE = _array.word()
_PATH_MM = _array.word()
_FIRST = _array.word(COUNT * _FIELDS)
_BELIEF = _array.word(_FIELDS)  # one more, with no offset, which is weighed last
_END = _array.size
_MIDDLE = const(_FIRST + COUNT // 2 * _FIELDS)


def create() -> ptr32:
    return words(_END)


@inline
def _noise(chance: int, most: int) -> int:
    return rng.signed(chance) * most >> 9


@inline
def _weight(penalty: int) -> int:
    return exponential(penalty << ODDS_BITS - _HALVING_BITS) >> ODDS_BITS - _WEIGHT_BITS


@inline
def _travel_mm(cloud: ptr32, pose: ptr32) -> int:
    return wrap(odometry.path_mm(pose) - cloud[_PATH_MM], odometry.PATH_WRAP_MM // 2)


@inline
def _turned(cloud: ptr32, pose: ptr32) -> int:
    return plane.turn(cloud[_ANGLE], odometry.heading(pose))


@inline
def mean_mm(cloud: ptr32, north: int) -> int:
    return rounded_shift(cloud[MEAN + _EAST + north], _MM_BITS)


@inline
def mean_angle(cloud: ptr32) -> int:
    return rounded_shift(cloud[MEAN + _HEADING], _ANGLE_BITS)


@micropython.viper
def scatter(cloud: ptr32, chance: int) -> int:
    """Begin anew, with a cloud as wide as a rover may be off when it is set down."""
    for at in range(_END):
        cloud[at] = 0
    cloud[SPREAD_MM] = _START_MM
    for at in range(_FIRST, _BELIEF, _FIELDS):
        for field in range(_GUESSES):
            most = _START_MM << _MM_BITS
            if field > _NORTH:
                most = _START_DEGREES * DEGREE << _ANGLE_BITS if field == _HEADING else _START_VEER
            if field > VEER:
                most = _START_SLIP if field == SLIP else _START_STRETCH
            chance = rng.stir(chance)
            cloud[at + field] = _noise(chance, most)
    return 0


@micropython.viper
def mark(cloud: ptr32, pose: ptr32) -> int:
    """Take note of the pose, to which the offsets now belong."""
    cloud[_X_MM] = odometry.x_mm(pose)
    cloud[_Y_MM] = odometry.y_mm(pose)
    cloud[_ANGLE] = odometry.heading(pose)
    cloud[_PATH_MM] = odometry.path_mm(pose)
    return 0


@micropython.viper
def move(cloud: ptr32, pose: ptr32, chance: int, by_gyro: bool) -> bool:
    """If it has gone far enough to be weighed again, move each particle by its own errors."""
    travel = _travel_mm(cloud, pose)
    turned = _turned(cloud, pose)
    if magnitude(travel) < _EVERY_MM and magnitude(turned) < _EVERY_DEGREES * DEGREE:
        return False
    travel = clamp(travel, -_LONGEST_MM, _LONGEST_MM)
    turned = clamp(turned, -TURN // 8, TURN // 8)
    dx = odometry.x_mm(pose) - cloud[_X_MM]
    dy = odometry.y_mm(pose) - cloud[_Y_MM]
    dx = clamp(dx, -_LONGEST_MM, _LONGEST_MM) << _MM_BITS
    dy = clamp(dy, -_LONGEST_MM, _LONGEST_MM) << _MM_BITS
    place_noise = _PLACE_NOISE * (magnitude(travel) + 10) // _EVERY_MM
    heading_noise = (_GYRO_NOISE if by_gyro else _HEADING_NOISE) * magnitude(travel) // _EVERY_MM
    heading_noise += _TURN_NOISE * magnitude(turned) >> 9 - _ANGLE_BITS
    if by_gyro:
        travel = 0  # unequal wheels then turn it no more than it knows
    for at in range(_FIRST, _BELIEF, _FIELDS):
        chance = rng.stir(chance)
        extra = _noise(chance, heading_noise)
        extra += travel * (cloud[MEAN + VEER] + cloud[at + VEER]) >> _METRE_BITS
        extra += turned * (cloud[MEAN + SLIP] + cloud[at + SLIP]) >> _RATIO_BITS - _ANGLE_BITS
        angle = (cloud[at + _HEADING] + (extra >> 1) >> _ANGLE_BITS) & (TURN - 1)
        cloud[at + _HEADING] = cloud[at + _HEADING] + extra
        sine = odometry.sine(pose, angle)
        grown = odometry.cosine(pose, angle) - (1 << SINE_BITS)
        grown += cloud[MEAN + STRETCH] + cloud[at + STRETCH] >> _RATIO_BITS - SINE_BITS
        chance = rng.stir(chance)
        extra = rounded_shift(dx * grown - dy * sine, SINE_BITS) + _noise(chance, place_noise)
        cloud[at + _EAST] = cloud[at + _EAST] + extra
        chance = rng.stir(chance)
        extra = rounded_shift(dy * grown + dx * sine, SINE_BITS) + _noise(chance, place_noise)
        cloud[at + _NORTH] = cloud[at + _NORTH] + extra
        chance = rng.stir(chance)
        cloud[at + VEER] = cloud[at + VEER] + _noise(chance, _VEER_NOISE)
    return True


@micropython.viper
def weigh(cloud: ptr32, seen: ptr32, pose: ptr32, frame: ptr32, chart: ptr8, half: int) -> int:
    """For the first half of the particles or the second: add to each one's penalty for how ill
    the beams would fit the plan from there."""
    x_mm = plan.on_chart(cloud[_X_MM] - frame[plan.X_MM])
    y_mm = plan.on_chart(cloud[_Y_MM] - frame[plan.Y_MM])
    for at in range(_MIDDLE if half else _FIRST, _END if half else _MIDDLE, _FIELDS):
        angle = cloud[at + _HEADING] >> _ANGLE_BITS & (TURN - 1)
        cosine = odometry.cosine(pose, angle)
        sine = odometry.sine(pose, angle)
        east = cloud[at + _EAST] >> _MM_BITS
        north = cloud[at + _NORTH] >> _MM_BITS
        u = plan.in_cells(frame, x_mm + east) + plan.WHOLE // 2
        cell = plan.cell_below(frame, u, plan.in_cells(frame, y_mm + north) + plan.WHOLE // 2)
        cell = plan.in_field(frame, cell)
        level = plan.level(chart, cell)
        penalty = _ASTRAY * (_NEAREST_LEVEL - level) if level < _NEAREST_LEVEL else 0
        for beam in range(0, beams.END, beams.FIELDS):
            length = seen[beam + beams.READING_MM]
            if length == beams.NONE:
                continue
            u = plan.in_cells(frame, seen[beam + beams.X_MM] + east)
            v = plan.in_cells(frame, seen[beam + beams.Y_MM] + north)
            du = seen[beam + beams.COSINE] * cosine - seen[beam + beams.SINE] * sine >> SINE_BITS
            dv = seen[beam + beams.SINE] * cosine + seen[beam + beams.COSINE] * sine >> SINE_BITS
            du = plan.in_cells(frame, du)
            dv = plan.in_cells(frame, dv)

            # Follow a narrow beam, in steps as long as the nearest wall is far.
            lowest = plan.WALL_LEVEL + 1
            clear = seen[beam + beams.NARROW_MM]
            clear = (length if length < clear else clear) - _SHORT_MM
            gone = _SHORT_MM
            while gone < clear:
                cell = plan.cell_below(
                    frame,
                    u + odometry.along(gone, du) + plan.WHOLE // 2,
                    v + odometry.along(gone, dv) + plan.WHOLE // 2,
                )
                cell = plan.in_field(frame, cell)
                level = plan.level(chart, cell)
                if level < lowest:
                    lowest = level
                level = (level - plan.WALL_LEVEL) * plan.LEVEL_MM
                gone += level if level > _LEAST_STEP_MM else _LEAST_STEP_MM
            seen[beam + beams.DEPTH] = plan.WALL_LEVEL + 1 - lowest
            penalty += _THROUGH * (plan.WALL_LEVEL + 1 - lowest)

            if beams.ends(seen, beam):
                u += odometry.along(length, du)
                v += odometry.along(length, dv)
                cell = plan.cell_below(frame, u, v)
                cell = plan.in_field(frame, cell)
                level = plan.level(chart, cell)
                low = plan.blend(level, plan.level(chart, cell + 1), u)
                cell += frame[plan.FIELD_COLUMNS]
                level = plan.level(chart, cell)
                high = plan.blend(level, plan.level(chart, cell + 1), u)
                gap = plan.blend(low, high, v) * plan.LEVEL_MM >> 16
                gap -= plan.WALL_LEVEL * plan.LEVEL_MM
                seen[beam + beams.GAP_MM] = gap
                width = _NARROW_GAP_MM
                if gap > 0 and seen[beam + beams.NARROW_MM] == 0:
                    width = _WIDE_GAP_MM + (length * _WIDE_GROWTH >> _METRE_BITS)
                cap = _STRAY_CAP if gap > 0 else _BURIED_CAP
                gap = (gap * gap << _HALVING_BITS) // (width * width)
                penalty += gap if gap < cap else cap
        if at < _BELIEF:
            cloud[at + _PENALTY] = cloud[at + _PENALTY] + penalty
    return 0


@micropython.viper
def centre(cloud: ptr32) -> bool:
    """Find the weighted mean, and take it off each offset. Return whether too few still count."""
    least = _NO_PENALTY
    for at in range(_FIRST + _PENALTY, _BELIEF, _FIELDS):
        if cloud[at] < least:
            least = cloud[at]
    total = squares = 0
    for at in range(_FIRST, _BELIEF, _FIELDS):
        penalty = cloud[at + _PENALTY] - least
        penalty = penalty if penalty < _HOPELESS else _HOPELESS
        cloud[at + _PENALTY] = penalty
        weight = _weight(penalty)
        total += weight
        squares += weight * weight
        for field in range(_GUESSES):
            offset = cloud[at + field]
            offset = clamp(offset, -_MOST, _MOST)
            cloud[at + field] = offset
            cloud[_BELIEF + field] = cloud[_BELIEF + field] + weight * offset
    cloud[_WEIGHTS] = total
    for field in range(_GUESSES):
        mean = (cloud[_BELIEF + field] + (total >> 1)) // total
        cloud[_BELIEF + field] = 0
        for at in range(_FIRST + field, _BELIEF, _FIELDS):
            cloud[at] = cloud[at] - mean
        if field >= VEER:  # the pose's goes to odometry, and these add up
            mean += cloud[MEAN + field]
        cloud[MEAN + field] = clamp(mean, -_MOST, _MOST)
    cloud[_X_MM] = cloud[_X_MM] + mean_mm(cloud, 0)
    cloud[_Y_MM] = cloud[_Y_MM] + mean_mm(cloud, 1)
    cloud[_ANGLE] = cloud[_ANGLE] + mean_angle(cloud)
    far = 0
    for at in range(_FIRST, _BELIEF, _FIELDS):
        penalty = cloud[at + _PENALTY]
        weight = _weight(penalty)
        east = magnitude(cloud[at + _EAST])
        north = magnitude(cloud[at + _NORTH])
        far += weight * (east + (north >> 1) if east > north else north + (east >> 1)) >> _MM_BITS
    cloud[SPREAD_MM] = far // total
    return total * total // squares < COUNT * _FEWEST // 100


@micropython.viper
def breed(cloud: ptr32, chance: int) -> int:
    """Systematic resampling, in place. A copy is moved by a share of another's offset, so the
    noise has the cloud's own shape."""
    chance = rng.stir(chance)
    total = cloud[_WEIGHTS]
    wheel = chance % total
    for at in range(_FIRST + _PENALTY, _BELIEF, _FIELDS):
        penalty = cloud[at]
        wheel += _weight(penalty) * COUNT
        copies = 0
        while wheel >= total:
            wheel -= total
            copies += 1
        cloud[at] = copies
    parent = other = _FIRST
    for at in range(_FIRST, _BELIEF, _FIELDS):
        if cloud[at + _PENALTY] == 0:
            while cloud[parent + _PENALTY] < 2:
                parent += _FIELDS
            cloud[parent + _PENALTY] = cloud[parent + _PENALTY] - 1
            chance = rng.stir(chance)
            other = _FIRST + ((rng.signed(chance) + 512) * COUNT >> 10) * _FIELDS
            while cloud[other + _PENALTY] == 0:
                other = other + _FIELDS if other + _FIELDS < _BELIEF else _FIRST
            chance = rng.stir(chance)
            share = _BREEDING if rng.signed(chance) >= 0 else -_BREEDING
            for field in range(_GUESSES):
                cloud[at + field] = cloud[parent + field] + (cloud[other + field] * share >> 8)
    for at in range(_FIRST + _PENALTY, _BELIEF, _FIELDS):
        cloud[at] = 0
    return 0


@micropython.viper
def trespassers(
    cloud: ptr32, pose: ptr32, frame: ptr32, chart: ptr8, turn: int, ahead_mm: int
) -> int:
    """How many of the particles would be in a forbidden place, had they turned and gone so far."""
    heading = (odometry.heading(pose) + turn) & (TURN - 1)
    x_mm = odometry.x_mm(pose) - frame[plan.X_MM]
    y_mm = odometry.y_mm(pose) - frame[plan.Y_MM]
    x_mm = plan.on_chart(x_mm) + odometry.along(ahead_mm, odometry.cosine(pose, heading))
    y_mm = plan.on_chart(y_mm) + odometry.along(ahead_mm, odometry.sine(pose, heading))
    count = 0
    for at in range(_FIRST, _BELIEF, _FIELDS):
        u = plan.in_places(frame, x_mm + (cloud[at + _EAST] >> _MM_BITS))
        v = plan.in_places(frame, y_mm + (cloud[at + _NORTH] >> _MM_BITS))
        place = plan.nearest_place(frame, u, v)
        if plan.is_place(frame, place):
            count += int(plan.toll_in(plan.place_byte(chart, place)) == plan.FORBIDDEN)
    return count
