"""Which pins of each chip can do which job."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from trundle.rover.pins import Job
from trundle.rover.sensors import KINDS


@dataclass(frozen=True)
class Chip:
    pins: frozenset[int]
    flash: frozenset[int]
    console: frozenset[int]
    input_only: frozenset[int]
    analogue: frozenset[int]  # both converters serve, as the firmware never starts Wi-Fi
    high_at_boot: frozenset[int]
    boots_high: frozenset[int]  # strapping pins: held low at reset, the chip does not start
    boots_low: frozenset[int]  # and these, held high, stop it starting or being flashed
    counts_pulses: bool


CHIPS = {
    "esp32": Chip(
        pins=frozenset({*range(20), 21, 22, 23, 25, 26, 27, *range(32, 40)}),
        flash=frozenset(range(6, 12)),
        console=frozenset({1, 3}),
        input_only=frozenset(range(34, 40)),
        analogue=frozenset({0, 2, 4, 12, 13, 14, 15, 25, 26, 27, *range(32, 40)}),
        high_at_boot=frozenset({0, 5, 14, 15}),
        boots_high=frozenset({0}),
        boots_low=frozenset({2, 12}),
        counts_pulses=True,
    ),
    "esp32s3": Chip(
        pins=frozenset({*range(22), *range(26, 49)}),
        flash=frozenset(range(26, 33)),
        console=frozenset({19, 20, 43, 44}),
        input_only=frozenset(),
        analogue=frozenset(range(1, 21)),
        high_at_boot=frozenset({0}),
        boots_high=frozenset({0}),
        boots_low=frozenset({45, 46}),
        counts_pulses=True,
    ),
    "esp32c3": Chip(
        pins=frozenset(range(22)),
        flash=frozenset(range(11, 18)),
        console=frozenset({18, 19, 20, 21}),
        input_only=frozenset(),
        analogue=frozenset(range(5)),
        high_at_boot=frozenset({9}),
        boots_high=frozenset({2, 8, 9}),
        boots_low=frozenset(),
        counts_pulses=False,
    ),
}


_JOBS = {
    "board": {"led_pin": Job.LED, "button_pin": Job.BUTTON},
    "motors": dict.fromkeys(("enable_pin", "pwm_pins", "left_pins", "right_pins"), Job.MOTOR),
    "encoders": {"left_pins": Job.INPUT, "right_pins": Job.INPUT},
    "battery": {"pin": Job.ANALOGUE},
    "gyro": {"sda_pin": Job.BUS, "scl_pin": Job.BUS},
}


def wiring_faults(file: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each reason why this wiring would not work or not be safe.

    It takes the file as parsed, so that these faults are told together with any others in it.
    """
    name = str(_table(file, "board").get("chip")).strip().lower()
    if not (chip := CHIPS.get(name)):
        return
    if not chip.counts_pulses:
        yield (
            ("board", "chip"),
            (
                f"the {name} has no hardware counter for the encoders, "
                "so it serves as a bench board only; build the rover on an esp32 or esp32s3"
            ),
        )
        return
    taken: dict[int, tuple[str, Job]] = {}
    for key, pin, job in pin_uses(file):
        other_key, other_job = taken.get(pin, (None, None))
        if reason := _unfit(chip, pin, job):
            yield tuple(key.split(".")), f"GPIO {pin} {reason}"
        elif other_key and not (job is other_job is Job.TRIGGER):
            yield tuple(key.split(".")), f"GPIO {pin} is already {other_key}"
        taken[pin] = key, job


def pin_uses(file: dict[str, Any]) -> Iterator[tuple[str, int, Job]]:
    tables = [(name, _table(file, name), jobs) for name, jobs in _JOBS.items()]
    for name in _table(file, "sensors"):
        sensor = _table(file["sensors"], name)
        kind = KINDS.get(str(sensor.get("kind")).strip().lower(), KINDS["sonar"])
        tables.append((f"sensors.{name}", sensor, kind.pins))
    for name in _table(file, "cliffs"):
        tables.append((f"cliffs.{name}", _table(file["cliffs"], name), {"pin": Job.SWITCH}))
    for name, table, jobs in tables:
        for key, job in jobs.items():
            pins = table[key] if isinstance(table.get(key), list | tuple) else [table.get(key)]
            yield from ((f"{name}.{key}", pin, job) for pin in pins if isinstance(pin, int))


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return parent[key] if isinstance(parent.get(key), dict) else {}


def _unfit(chip: Chip, pin: int, job: Job) -> str | None:
    if pin not in chip.pins:
        return "does not exist on this chip"
    if pin in chip.flash:
        return "belongs to the flash memory"
    if pin in chip.console:
        return "carries the serial link"
    if pin in chip.input_only and job in (Job.MOTOR, Job.TRIGGER, Job.LED, Job.BUS):
        return "is input-only"
    if pin in chip.input_only and job is Job.SWITCH:
        return "has no pull-up or pull-down, so a loose wire could read as all clear"
    if pin in chip.input_only and job is Job.BUTTON:
        return "has no pull-up, so noise could press the button"
    if job is Job.ANALOGUE and pin not in chip.analogue:
        return "cannot measure a voltage"
    if job is Job.MOTOR and pin in chip.high_at_boot:
        return "goes high at boot, which would move a motor"
    if pin in chip.boots_high and job is not Job.BUTTON:
        return "is a strapping pin: held low at reset, the board does not start"
    if pin in chip.boots_low and job not in (Job.MOTOR, Job.LED):
        return "is a strapping pin: held high at reset, the board does not start or flash"
    return None
