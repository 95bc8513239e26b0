"""A brain is a tuple of arrays, each laid out by its own module. These are their places in it."""

from .declare import Layout, const

_brain = Layout()
STATUS = _brain.word()
SENSES = _brain.word()
POSE = _brain.word()
MOTION = _brain.word()
REFLEX = _brain.word()
RULES = _brain.word()
RANDOM = _brain.word()
GYRO = _brain.word()
WAY_BACK = _brain.word()
WATCH = _brain.word()
WHEELS = _brain.word()
MARKS = _brain.word()
TOW = _brain.word()
FOOTPRINTS = _brain.word()  # bytes
FUZZY_RULES = _brain.word()
ROUTE = _brain.word()
STEERING = _brain.word()
EPISODE = _brain.word()
TOUR = _brain.word()
ERRAND = _brain.word()
FRAME = _brain.word()
BEAMS = _brain.word()
CLOUD = _brain.word()
FLOOD = _brain.word()
TRACES = _brain.word()
GUIDE = _brain.word()
# These three hold bytes too.
CHART = _brain.word()
LESSONS = _brain.word()
VALUES = _brain.word()

_status = Layout()
ACTION = _status.word()
LAYER = _status.word()
DECISIONS = _status.word()
FAILURES = _status.word()  # times that the reflex has taken over, about to touch
LEARNING = _status.word()  # which layers learn, as bits
WAITING = _status.word()  # slots until every sensor has been read
ENDED = _status.word()  # 0, or the protocol's state for how the run has ended of itself
AIMED = _status.word()
STALLED = _status.word()
ON_PLAN = _status.word()
REASON = _status.word()  # on a plan, why FSλL chose as it did
STATUS_WORDS = _status.size

LEARN_LCS = const(1)
LEARN_FSL = const(2)
