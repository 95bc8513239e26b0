"""The link's commands, for both ends. docs/protocol.md gives every byte."""

from .native import const

VERSION = const(1)

# A command's number is its place here: its name, then the `struct` formats of its request and
# its reply. Any further bytes follow these fields.
ORDER = "<BBIIiiHiiHI"
STATUS = "<BIIiiHIIiHI"
COMMANDS = (
    ("hello", "<", "<BI"),
    ("stop", "<", "<"),
    ("open", "<B", "<HI"),
    ("read", "<H", "<"),
    ("begin", "<H", "<"),
    ("write", "<H", "<"),
    ("commit", "<B", "<"),
    ("drive", ORDER, "<"),
    ("poll", "<I", STATUS),
    ("sense", "<", "<8i8iiiiB"),
    ("jog", "<hh", "<"),
    ("rehearse", ORDER, "<"),
    ("exercise", "<B", "<I"),
    ("feed", "<8Hhh", "<hhBBI"),
    ("judge", "<", "<"),
    ("digest", "<", "<"),
)
# In place of the command's number in a reply.
REFUSED = const(0xFE)  # the payload says why
NO_SESSION = const(0xFF)  # the board has restarted since the last `hello`

CHUNK_BYTES = const(176)
SILENCE_MS = const(200)  # tethered, the motors stop when the host has said nothing for so long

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

# A run's state, by its place here. All but the first two say why it ended.
STATES = (
    "idle",
    "driving",
    "stopped",
    "button",
    "timeout",
    "failure",
    "arrived",
    "gave up",
    "host silent",
    "dead sensor",
    "stalled wheel",
    "low battery",
    "late loop",
)
IDLE = const(0)
DRIVING = const(1)
STOPPED = const(2)
BUTTON = const(3)
TIMEOUT = const(4)
FAILURE = const(5)
ARRIVED = const(6)
GAVE_UP = const(7)
HOST_SILENT = const(8)
DEAD_SENSOR = const(9)
STALLED = const(10)
LOW_BATTERY = const(11)
LATE_LOOP = const(12)

# One decision: time, odometry's x, y and heading, layer << 4 | action, and the eight ranges.
RECORD = "<IiiHB8H"
RECORD_BYTES = const(31)
LOG_HEAD = "<4sBI"  # magic, version, and the CRC of the policy that the run began with
LOG_MAGIC = b"TRLG"
LOG_VERSION = const(1)
