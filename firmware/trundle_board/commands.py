"""What the board does for each command in `protocol.COMMANDS`."""

import gc
import json
import struct
import sys
from binascii import crc32
from time import ticks_diff, ticks_us
from typing import Any

from micropython import const

from trundle_core import (
    controller,
    exercise,
    gyro,
    parts,
    plan,
    protocol,
    rehearsal,
    rng,
    sensing,
    speed,
)
from trundle_core.declare import Brain, Numbers, Reply
from trundle_core.fixed import clamp
from trundle_core.protocol import FEEL, FLOOR, GOAL, NO_NEWS, ORDER, RANGES, SENSES, WHEELS

from . import storage
from .hardware import Hardware
from .memory import Memory
from .run import Run

_RECORDS_WHILE_DRIVING = const(1)  # so that the reply fits the UART's 128-byte queue
_RECORDS_AT_REST = const(4)


class Commands:
    def __init__(self, folder: str, setup: dict[str, Any], memory: Memory) -> None:
        self._folder, self._memory = folder, memory
        self._name: str = setup["name"]
        self._firmware: str = setup["firmware"]
        self._opened, self._path = memoryview(b""), ""
        self._staged = 0  # the length of the policy that is arriving
        self._scene = exercise.create()
        self._rehearsing = False
        self.rover: tuple[Hardware, Run] | None = None
        self.fault = "this is a bench board, deployed without a rover's pins"
        self.button_order: Numbers | None = None

    def has_unsaved(self) -> bool:
        return bool(self._memory.unsaved)

    def hello(self, _fields: Numbers, _rest: bytes) -> Reply:
        self.stop((), b"")
        self.button_order = None
        return (protocol.VERSION, self._memory.stored_crc), self._name.encode()

    def stop(self, _fields: Numbers, _rest: bytes) -> None:
        if self.rover:
            hardware, run = self.rover
            if run.state == protocol.DRIVING:
                run.end(protocol.STOPPED)
            hardware.motors.off()

    def open(self, fields: Numbers, _rest: bytes) -> Reply:
        self._require_rest()
        kind, self._path, self._staged = fields[0], "", 0
        if kind == protocol.WORKING_POLICY or (kind == protocol.LEARNED and self.has_unsaved()):
            self._memory.prepare(True)
            self._opened = self._memory.dump()
        elif kind == protocol.INFO:
            self._opened = memoryview(json.dumps(self._info()).encode())
        elif kind == protocol.ROVER_FILE:
            self._path = self._folder + "/rover.toml"
        elif kind == protocol.LEARNED:
            self._path = storage.LEARNED
        else:
            self._path = storage.LOG if kind == protocol.SAVED_LOG else storage.POLICY
        length = crc = 0
        while chunk := self._chunk(length):
            length, crc = length + len(chunk), crc32(chunk, crc)
        return (length, crc), b""

    def read(self, fields: Numbers, _rest: bytes) -> Reply:
        self._require_rest()
        return (), self._chunk(fields[0])

    def begin(self, fields: Numbers, _rest: bytes) -> None:
        self._require_rest()
        if fields[0] > len(self._memory.buffer):
            raise ValueError("policy is too large")
        self._staged = fields[0]
        self._memory.buffer[:4] = b"    "  # so that what was there before is no policy

    def write(self, fields: Numbers, rest: bytes) -> None:
        end = fields[0] + len(rest)
        if end > self._staged:
            raise ValueError("write past the end of the policy")
        self._memory.buffer[fields[0] : end] = rest

    def commit(self, fields: Numbers, _rest: bytes) -> None:
        self._require_rest()
        length, self._staged = self._staged, 0
        self._memory.load(memoryview(self._memory.buffer)[:length])
        if fields[0]:
            self._memory.store()

    def chart(self, fields: Numbers, rest: bytes) -> None:
        self._require_rest()
        end = fields[0] + len(rest)
        if end > len(self._memory.chart):
            raise ValueError("write past the end of the plan")
        self._memory.brain[parts.FRAME][plan.READY] = self._rehearsing = False
        self._memory.chart[fields[0] : end] = rest

    def adopt(self, _fields: Numbers, _rest: bytes) -> None:
        self._require_rest()
        plan.adopt(self._memory.brain[parts.FRAME], self._memory.chart)

    def drive(self, fields: Numbers, rest: bytes) -> None:
        _, run = self._require_rover()
        order = self._order(fields, rest)
        self._rehearsing = False
        if order[ORDER.flags] & protocol.ON_BUTTON:
            self.button_order = order
        else:
            run.start(order, tethered=True)

    def poll(self, fields: Numbers, _rest: bytes) -> Reply:
        _, run = self._require_rover()
        first = max(fields[0], run.log.oldest())
        most = _RECORDS_WHILE_DRIVING if run.state == protocol.DRIVING else _RECORDS_AT_REST
        return run.status(first), run.log.records(first, most)

    def sense(self, _fields: Numbers, _rest: bytes) -> Reply:
        hardware = self._require_no_run()
        # While jogging there is no time for a sweep: only the counts are wanted then.
        readings = [NO_NEWS] * sensing.SENSORS if hardware.motors.live else hardware.sweep()
        hardware.left.take_counts()
        hardware.right.take_counts()
        return SENSES(
            readings_mm=readings,
            raw=[ranger.raw for ranger in hardware.rangers],
            counts=(hardware.left.total, hardware.right.total),
            battery_mv=hardware.battery_mv(),
            button=hardware.panel.pressed(),
        ), b""

    def feel(self, _fields: Numbers, _rest: bytes) -> Reply:
        hardware = self._require_no_run()
        mpu = hardware.gyro
        if mpu and mpu.fault:
            mpu.start()
        return FEEL(
            rate=hardware.rate(),
            cliffs=hardware.cliffs(),
            swept=mpu.swept if mpu else 0,
            watched_ms=mpu.watched_ms if mpu else 0,
        ), b""

    def jog(self, powers: Numbers, _rest: bytes) -> None:
        hardware = self._require_no_run()
        if hardware.panel.pressed():
            hardware.motors.off()
            hardware.panel.ignore_press()
            raise ValueError("stopped by the button")
        if not hardware.motors.live:
            hardware.motors.on(protocol.SILENCE_MS)
        hardware.motors.renew(protocol.SILENCE_MS)
        wheels = self._memory.brain[parts.WHEELS]
        hardware.check_battery(wheels)
        most = wheels[speed.MOST]
        hardware.motors.power(clamp(powers[0], -most, most), clamp(powers[1], -most, most))

    def rehearse(self, fields: Numbers, rest: bytes) -> None:
        order = self._order(fields, rest)
        self._memory.prepare(bool(order[ORDER.flags] & protocol.TRIAL))
        rehearsal.follow(self._memory.brain, order)
        exercise.start(self._scene, order[ORDER.seed])
        self._rehearsing = True

    def exercise(self, fields: Numbers, _rest: bytes) -> Reply:
        brain = self._rehearsed()
        decisions = bytearray(min(fields[0], protocol.CHUNK_BYTES))
        began_us = ticks_us()
        rehearsal.rehearse(brain, self._scene, decisions)
        return (ticks_diff(ticks_us(), began_us),), decisions

    def feed(self, fields: Numbers, rest: bytes) -> Reply:
        brain = self._rehearsed()
        began_us = ticks_us()
        floor = struct.unpack(FLOOR.format, rest) if rest else FLOOR(rate=gyro.NO_RATE, cliffs=0)
        decided = rehearsal.feed(brain, fields, floor)
        return WHEELS(
            left_mm_s=controller.left_mm_s(brain),
            right_mm_s=controller.right_mm_s(brain),
            decided=decided,
            decision=controller.decision(brain),
            took_us=ticks_diff(ticks_us(), began_us),
        ), b""

    def judge(self, _fields: Numbers, rows: bytes) -> Reply:
        brain = self._rehearsed()
        ranges = (
            struct.unpack_from(RANGES.format, rows, at) for at in range(0, len(rows), RANGES.bytes)
        )
        return (), bytes(rehearsal.judge(brain, ranges_mm) for ranges_mm in ranges)

    def digest(self, _fields: Numbers, _rest: bytes) -> Reply:
        return (), b"".join(struct.pack("<I", crc) for crc in rehearsal.digest(self._memory.brain))

    def _order(self, fields: Numbers, goals: bytes) -> Numbers:
        self._require_rest()
        self._staged = 0
        order = fields + struct.unpack_from(f"<{len(goals) // GOAL.bytes * GOAL.size}i", goals)
        if max(abs(field) for field in order) >= rng.PERIOD:
            raise ValueError("order out of range")
        if order[ORDER.flags] & protocol.ON_PLAN and not self._memory.plan_crc():
            raise ValueError("the board has no plan in memory")
        return order

    def _chunk(self, offset: int) -> memoryview:
        if self._path:
            return storage.read(self._path, bytearray(protocol.CHUNK_BYTES), offset)
        return self._opened[offset : offset + protocol.CHUNK_BYTES]

    def _info(self) -> dict[str, object]:
        mpu = self.rover and self.rover[0].gyro
        gc.collect()
        return {
            "firmware": self._firmware,
            "micropython": list(sys.implementation.version[:3]),
            "machine": sys.implementation._machine,
            "fault": "" if self.rover else self.fault,
            "unsaved": self.has_unsaved(),
            "gyro": gyro.STATES[self._memory.brain[parts.GYRO][gyro.STATE]],
            "plan_crc": self._memory.plan_crc(),
            "gyro_fault": mpu.fault if mpu else "",
            "heap_used": gc.mem_alloc(),
            "heap_free": gc.mem_free(),
        }

    def _require_rover(self) -> tuple[Hardware, Run]:
        if not self.rover:
            raise ValueError(self.fault)
        return self.rover

    def _require_no_run(self) -> Hardware:
        hardware, run = self._require_rover()
        if run.state == protocol.DRIVING:
            raise ValueError("the rover is driving")
        return hardware

    def _require_rest(self) -> None:
        """Before anything slow, and so before any flash write."""
        if self.rover and (self.rover[0].motors.live or self.rover[1].state == protocol.DRIVING):
            raise ValueError("the rover is driving")

    def _rehearsed(self) -> Brain:
        self._require_rest()
        if not self._rehearsing:
            raise ValueError("no rehearsal has begun")
        self._memory.as_stored = False
        return self._memory.brain
