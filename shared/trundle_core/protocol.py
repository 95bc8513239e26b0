"""The link's commands and their fields, for both ends. docs/protocol.md explains each."""

from .declare import Fields, Layout, const

VERSION = const(1)

ORDER = Fields(
    "flags:B learning:B seed:I slots:I start_x_mm:i start_y_mm:i start_heading:H "
    "goal_x_mm:i goal_y_mm:i radius_mm:H max_decisions:I"
)
STATUS = Fields(
    "state:B first:I decisions:I x_mm:i y_mm:i heading:H elapsed_ms:I failures:I path_mm:i "
    "worst_slot_us:H start_ticks_ms:I"
)
GOAL = Fields("x_mm:i y_mm:i")  # each after the first follows an ORDER
SENSES = Fields("readings_mm:8i raw:8i counts:2i battery_mv:i button:B")
RANGES = Fields("ranges_mm:8H")
SLOT = Fields("readings_mm:8H left_counts:h right_counts:h")
FLOOR = Fields("rate:i cliffs:B")  # may follow a SLOT
FEEL = Fields("rate:i cliffs:B swept:I watched_ms:I")
WHEELS = Fields("left_mm_s:h right_mm_s:h decided:B decision:B took_us:I")
RECORD = Fields("elapsed_ms:I x_mm:i y_mm:i heading:H decision:B ranges_mm:8H")
LOG_HEAD = Fields("magic:I version:B policy_crc:I")  # of the policy that the run began with
LOG_MAGIC = const(int.from_bytes(b"TRLG", "little"))
LOG_VERSION = const(1)

# Each command's request and reply, which further bytes may follow. Its number is its place here.
COMMANDS = const(
    {
        "hello": (Fields(), Fields("version:B stored_crc:I")),
        "stop": (Fields(), Fields()),
        "open": (Fields("kind:B"), Fields("length:H crc:I")),
        "read": (Fields("offset:H"), Fields()),
        "begin": (Fields("length:H"), Fields()),
        "write": (Fields("offset:H"), Fields()),
        "commit": (Fields("store:B"), Fields()),
        "drive": (ORDER, Fields()),
        "poll": (Fields("first:I"), STATUS),
        "sense": (Fields(), SENSES),
        "jog": (Fields("left:h right:h"), Fields()),
        "rehearse": (ORDER, Fields()),
        "exercise": (Fields("decisions:B"), Fields("took_us:I")),
        "feed": (SLOT, WHEELS),
        "judge": (Fields(), Fields()),
        "digest": (Fields(), Fields()),
        "feel": (Fields(), FEEL),
        "chart": (Fields("offset:H"), Fields()),
        "adopt": (Fields(), Fields()),
    }
)
FORMATS = const(tuple((name, ask.format, reply.format) for name, (ask, reply) in COMMANDS.items()))
HELLO = const(list(COMMANDS).index("hello"))
STOP = const(list(COMMANDS).index("stop"))
# In place of the command's number in a reply.
REFUSED = const(0xFE)  # the payload says why
NO_SESSION = const(0xFF)  # the board has restarted since the last `hello`

CHUNK_BYTES = const(176)
SILENCE_MS = const(200)  # tethered, the motors stop when the host has said nothing for so long
NO_NEWS = const(-2)  # in place of a reading
FULL_POWER = const(1000)
SONAR_US_PER_M = const(5800)
SWEPT_WRAP = const(1 << 29)  # of the gyro's counts times milliseconds

NO_ODOMETRY = const("with no encoders it cannot tell how far it goes, so it takes no goal or plan")

# A deploy puts these on a board, if it is given them.
PLAN_FILE = const("/plan.bin")
PROGRAM_FILE = const("/trundle_program.py")

# What `open` can read.
STORED_POLICY = const(0)
WORKING_POLICY = const(1)  # the one in memory: on trial, or changed by learning
ROVER_FILE = const(2)
SAVED_LOG = const(3)
INFO = const(4)
LEARNED = const(5)  # what was set aside, or could not be stored

# An order's flags.
TRIAL = const(1)  # use the working policy, not the stored one
KEEP = const(2)  # store what has been learned, once stopped
UNTIL_FAILURE = const(4)
ON_BUTTON = const(8)  # do not start now: this is what the button will start
SET_ASIDE = const(16)  # keep what has been learned in a file of its own, for the host to judge
ON_PLAN = const(32)  # find its place on the plan that is in memory
AS_BUTTON = const(64)  # run the program or the errand that the button would

# A run's state. All but the first two say why it ended, and from HOST_SILENT on they are faults.
_states = Layout()
IDLE = _states.named("idle")
DRIVING = _states.named("driving")
STOPPED = _states.named("stopped")
BUTTON = _states.named("button")
TIMEOUT = _states.named("timeout")
FAILURE = _states.named("failure")
ARRIVED = _states.named("arrived")
GAVE_UP = _states.named("gave up")
HOST_SILENT = _states.named("host silent")
DEAD_SENSOR = _states.named("dead sensor")
STALLED = _states.named("stalled wheel")
LOW_BATTERY = _states.named("low battery")
LATE_LOOP = _states.named("late loop")
STUCK = _states.named("stuck")
LOST = _states.named("lost")
BLOCKED = _states.named("blocked")
PROGRAM_ERROR = _states.named("program error")
STATES = _states.names
