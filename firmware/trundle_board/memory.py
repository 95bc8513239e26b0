"""The brain, and how the policy in it stands to the stored one."""

import json
from typing import Any

from trundle_core import controller, image, parts, plan, protocol

from . import storage


class Memory:
    def __init__(self, setup: dict[str, Any]) -> None:
        self.brain = controller.create(setup)
        # Every image passes through here, at rest, when the flood's table is not in use.
        arrays: Any = self.brain
        self.buffer: bytearray = arrays[parts.VALUES]
        self.chart: bytearray = arrays[parts.CHART]
        self.stored_crc = image.checksum(storage.read(storage.POLICY, self.buffer))
        self._loaded = False
        self.as_stored = False  # cleared by whoever changes the brain's policy
        self.unsaved = ""  # the file that the brain's policy could not be written to

    def prepare(self, trial: bool) -> None:
        """Have the stored policy in the brain or, for a `trial`, whichever is there."""
        if self.as_stored or (trial and self._loaded) or self.unsaved == storage.POLICY:
            return
        data = storage.read(storage.POLICY, self.buffer)
        if not data:
            raise ValueError("the board holds no policy; run `trundle push`")
        self.load(data)
        self.as_stored = True

    def load(self, data: memoryview) -> None:
        image.load(self.brain, data)
        self._loaded, self.as_stored, self.unsaved = True, False, ""

    def recall_plan(self) -> dict[str, Any] | None:
        """Load the deployed plan, if there is one, and return its places and its errand."""
        if not storage.exists(protocol.PLAN_FILE):
            return None
        frame = self.brain[parts.FRAME]
        self.chart[0] = 0  # so that a file that cannot be read is no plan
        storage.read(protocol.PLAN_FILE, self.chart)
        plan.adopt(frame, self.chart)
        notes: dict[str, Any] = json.loads(self.chart[frame[plan.NOTES_AT] : frame[plan.NOTES_END]])  # type: ignore[type-var]
        return notes

    def plan_crc(self) -> int:
        frame = self.brain[parts.FRAME]
        end = frame[plan.NOTES_END] + plan.CRC_BYTES
        return image.checksum(memoryview(self.chart)[:end]) if frame[plan.READY] else 0

    def dump(self) -> memoryview:
        return image.dump(self.brain, self.buffer)

    def store(self) -> None:
        data = self.dump()
        storage.write(storage.POLICY, data)
        self.stored_crc, self.as_stored = image.checksum(data), True
        storage.remove(storage.LEARNED)

    def keep_learning(self, set_aside: bool) -> None:
        """After a run. If the flash will not take it, it stays in memory for the host to fetch."""
        try:
            if set_aside:
                storage.write(storage.LEARNED, self.dump())
            else:
                self.store()
            self.unsaved = ""
        except OSError:
            self.unsaved = storage.LEARNED if set_aside else storage.POLICY
