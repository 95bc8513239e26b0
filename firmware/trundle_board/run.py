"""The control loop's body: one run, a slot at a time, and every reason to end it."""

import struct
from time import sleep_ms, ticks_add, ticks_diff, ticks_ms, ticks_us

import micropython
from micropython import const

from trundle_core import (
    actions,
    controller,
    image,
    odometry,
    parts,
    protocol,
    rehearsal,
    sensing,
    speed,
)
from trundle_core.gyro import NO_RATE
from trundle_core.protocol import LOG_HEAD, ORDER, RECORD, STATUS

from . import storage
from .hardware import Hardware
from .log import Log
from .memory import Memory

_LEASE_MS = const(100)
_BRAKE_MS = const(200)
_COAST_MS = const(400)
_LATE_MS = const(8)  # a gyro's rate does not stand for a slot that is longer by so much
_BLIND_SLOTS = const(24)  # the core stops at once; after so long, the run ends too
_LOW_BATTERY_SLOTS = const(16)  # longer than the sag of a motor starting


class Run:
    """The latest run. Its figures stay readable after it has ended."""

    def __init__(self, hardware: Hardware, memory: Memory) -> None:
        self._hardware, self._memory, self.brain = hardware, memory, memory.brain
        self.log = Log()
        self.state = protocol.IDLE
        self.tethered = self.program = False
        self.places: dict[str, list[int]] = {}
        self._flags = self._last_slot = self._policy_crc = 0
        self._start_ms = self._next_ms = ticks_ms()
        self._slots = self._elapsed_ms = self._worst_us = 0
        self._blind_slots = self._low_slots = 0
        self._began_us = ticks_us()
        self._final = self._status(0)

    def start(self, order: tuple[int, ...], tethered: bool) -> None:
        hardware, memory = self._hardware, self._memory
        if hardware.check_battery(memory.brain[parts.WHEELS]):
            self.state = protocol.LOW_BATTERY
            raise ValueError("the battery is low")
        self.program, self.places = False, {}
        if order[ORDER.flags] & protocol.AS_BUTTON:
            order = self._as_deployed(order)
        if order[ORDER.radius_mm] or order[ORDER.flags] & protocol.ON_PLAN:
            self.require_odometry()
        self._flags, self._last_slot = order[ORDER.flags], order[ORDER.slots]
        memory.prepare(bool(self._flags & protocol.TRIAL))
        if not tethered:
            self._policy_crc = image.checksum(memory.dump())
        if order[ORDER.learning] or self._flags & protocol.ON_PLAN:
            memory.as_stored = False
        rehearsal.follow(memory.brain, order)
        hardware.left.take_counts()
        hardware.right.take_counts()
        self.log.count = self._slots = self._elapsed_ms = self._worst_us = 0
        self.tethered = tethered
        self._start_ms = ticks_ms()
        self.state = protocol.DRIVING
        if not self.program:
            self.go()

    def require_odometry(self) -> None:
        if not self.brain[parts.WHEELS][speed.CHANNELS]:
            raise ValueError(protocol.NO_ODOMETRY)

    def go(self) -> None:
        """Switch the motors on: at the start, or after a `halt`."""
        if self._hardware.gyro:
            self._hardware.gyro.start()
        self._blind_slots = self._low_slots = 0
        self._next_ms, self._began_us = ticks_ms(), ticks_us()
        self._hardware.motors.on(_LEASE_MS)

    def step(self) -> int:
        """Wait for the next slot, then sense, decide and drive. Return any reason to `end`."""
        if self._slots:  # all that was done since the last one began, the link's work included
            self._worst_us = max(self._worst_us, ticks_diff(ticks_us(), self._began_us))
        self._next_ms = ticks_add(self._next_ms, sensing.SLOT_MS)
        wait_ms = ticks_diff(self._next_ms, ticks_ms())
        if wait_ms > 0:
            sleep_ms(wait_ms)
        else:
            self._next_ms = ticks_ms()  # never hurry to catch up: pings would hear each other
        self._began_us = ticks_us()
        self._slots += 1
        self._elapsed_ms = ticks_diff(self._next_ms, self._start_ms)
        hardware, brain = self._hardware, self._memory.brain

        # Before the ping, whose length varies, so that these two are read at a steady beat.
        left_counts, right_counts = hardware.left.take_counts(), hardware.right.take_counts()
        rate = hardware.rate() if wait_ms > -_LATE_MS else NO_RATE
        senses, wheels = brain[parts.SENSES], brain[parts.WHEELS]
        due = sensing.due(senses)
        for sensor in range(sensing.SENSORS):
            if due >> sensor & 1:
                reading_mm = hardware.rangers[sensor].read()
                if reading_mm is not None:
                    sensing.record(senses, sensor, reading_mm)
        cliffs = hardware.cliffs()

        micropython.heap_lock()
        try:
            if controller.observe(brain, left_counts, right_counts, rate, cliffs):
                controller.decide(brain)
                self.log.add(brain, self._elapsed_ms)
            controller.regulate(brain)
        finally:
            micropython.heap_unlock()

        reason = self._reason_to_end()
        if reason:
            return reason
        hardware.motors.renew(_LEASE_MS)
        hardware.motors.power(speed.power(wheels, speed.LEFT), speed.power(wheels, speed.RIGHT))
        micropython.heap_lock()
        try:
            controller.think(brain)
        finally:
            micropython.heap_unlock()
        return 0

    def halt(self, braking: bool = True) -> None:
        motors = self._hardware.motors
        motors.power(0, 0)
        if braking and motors.live:
            motors.renew(_BRAKE_MS + _LEASE_MS)
            sleep_ms(_BRAKE_MS)
        motors.off()

    def end(self, reason: int) -> None:
        """Brake, switch off, and only then write to flash."""
        self.halt(reason != protocol.HOST_SILENT)  # whose deadline leaves no time to brake
        self.state, self._final = reason, self._status(0)
        keep = self._flags & (protocol.KEEP | protocol.SET_ASIDE) and not self._memory.as_stored
        keep = keep and self._memory.brain[parts.STATUS][parts.ENDED] != protocol.LOST
        if keep or not self.tethered:
            sleep_ms(_COAST_MS if reason == protocol.HOST_SILENT else _BRAKE_MS)
        if keep:
            self._memory.keep_learning(bool(self._flags & protocol.SET_ASIDE))
        if not self.tethered:
            try:
                self._save_log()
            except OSError:
                storage.remove(storage.LOG)  # or an earlier run's would pass for this one's
        self._hardware.panel.ignore_press()

    def status(self, first: int) -> tuple[int, ...]:
        """The fields of `protocol.STATUS`, for records from number `first`."""
        if self.state == protocol.DRIVING:
            return self._status(first)
        return (self.state, first) + self._final[STATUS.decisions :]  # a rehearsal moves the pose

    def _as_deployed(self, order: tuple[int, ...]) -> tuple[int, ...]:
        """With the deployed plan and its errand, or its start alone for a program."""
        self.program = storage.exists(protocol.PROGRAM_FILE)
        notes = self._memory.recall_plan()
        if not notes:
            return order
        self.places, course = notes["places"], notes["course"]
        if self.program:
            course[ORDER.radius_mm - ORDER.start_x_mm] = 0
        flags = order[ORDER.flags] | protocol.ON_PLAN | protocol.KEEP
        return (flags,) + order[1 : ORDER.start_x_mm] + tuple(course)

    def _status(self, first: int) -> tuple[int, ...]:
        pose = self._memory.brain[parts.POSE]
        return STATUS(
            state=self.state,
            first=first,
            decisions=self.log.count,
            x_mm=odometry.x_mm(pose),
            y_mm=odometry.y_mm(pose),
            heading=odometry.heading(pose),
            elapsed_ms=self._elapsed_ms,
            failures=self._memory.brain[parts.STATUS][parts.FAILURES],
            path_mm=odometry.path_mm(pose),
            worst_slot_us=min(self._worst_us, 0xFFFF),
            start_ticks_ms=self._start_ms,  # type: ignore[arg-type]
        )

    def _reason_to_end(self) -> int:
        hardware, brain = self._hardware, self._memory.brain
        status = brain[parts.STATUS]
        self._blind_slots = self._blind_slots + 1 if brain[parts.SENSES][sensing.BLIND] else 0
        low = hardware.check_battery(brain[parts.WHEELS])
        self._low_slots = self._low_slots + 1 if low else 0
        if hardware.panel.pressed():
            return protocol.BUTTON
        if not hardware.motors.live:
            return protocol.LATE_LOOP
        if self._blind_slots > _BLIND_SLOTS:
            return protocol.DEAD_SENSOR
        if self._low_slots > _LOW_BATTERY_SLOTS:
            return protocol.LOW_BATTERY
        if status[parts.ENDED]:
            return status[parts.ENDED]
        backing = status[parts.ACTION] == actions.BACK  # from an edge, which must come first
        if self._flags & protocol.UNTIL_FAILURE and status[parts.FAILURES] and not backing:
            return protocol.FAILURE
        return protocol.TIMEOUT if 0 < self._last_slot <= self._slots else 0

    def _save_log(self) -> None:
        oldest = self.log.oldest()
        older = self.log.records(oldest)
        head = LOG_HEAD(
            magic=protocol.LOG_MAGIC, version=protocol.LOG_VERSION, policy_crc=self._policy_crc
        )
        storage.write(
            storage.LOG,
            struct.pack(LOG_HEAD.format, *head),
            struct.pack(STATUS.format, *self.status(oldest)),
            older,
            self.log.records(oldest + len(older) // RECORD.bytes),
        )
