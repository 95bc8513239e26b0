"""The messages between the MicroPython process and the world around it. Both import this file.

The chip posts operations without waiting. One that takes time ends a batch, and the world answers
with a snapshot of all inputs, which holds until the chip next lets time pass.
"""

OPERATION = "<Biii"  # what, and three arguments; for SEND, the first is the length of its bytes
OPERATION_BYTES = 13

# The last argument of most is the microseconds that the chip has spent since it last waited.
OUTPUT = 0  # pin, level
DUTY = 1  # pin, duty of 65535
COUNT = 2  # unit, pin A, pin B or NO_PIN
WATCHDOG = 3  # time-out in ms
FEED = 4
SEND = 5
# These take time.
SLEEP = 6  # microseconds
WAIT = 7  # for input, at most so many microseconds
DRAIN = 8  # until the UART's queue has room, at most so many microseconds
PULSE = 9  # pin, time-out in microseconds
FLASH = 10  # microseconds
SOFT_RESET = 11  # whether into the raw REPL
HARD_RESET = 12
# Time-out in microseconds << 16 | SDA << 8 | SCL; address << 16 | register << 8 | count or value.
I2C_READ = 14
I2C_WRITE = 15

PINS = 49
NO_PIN = 255
UNDRIVEN = 2  # in place of a level
HEAD = "<iiiHBHii"  # ticks_us, ticks_ms, result, bytes received, trap, calls until it, two counts
LEVELS_AT = 25
MILLIVOLTS_AT = LEVELS_AT + PINS
SNAPSHOT_BYTES = MILLIVOLTS_AT + 2 * PINS

# Faults that a test can plant at a coming hardware call.
RAISE = 1
INTERRUPT = 2
HANG = 3

TICKS_PERIOD = 1 << 30
