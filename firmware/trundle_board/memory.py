"""The brain, and how the policy in it stands to the stored one."""

import gc
import struct

from trundle_core import controller, image

from . import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def checksum(data: bytearray) -> int:
    """The CRC that ends a policy's image, or 0 for no policy."""
    return int(struct.unpack("<I", data[-4:])[0]) if len(data) >= 4 else 0


class Memory:
    def __init__(self, setup: "dict[str, Any]") -> None:
        self._setup = setup
        self.brain = controller.create(setup)
        self.stored_crc = checksum(storage.read(storage.POLICY))
        self._loaded = False
        self.as_stored = False  # cleared by whoever changes the brain's policy

    def prepare(self, trial: bool) -> None:
        """Have the stored policy in the brain or, for a `trial`, whichever is there."""
        if self.as_stored or (trial and self._loaded):
            return
        data = storage.read(storage.POLICY)
        if not data:
            raise ValueError("the board holds no policy; run `trundle push`")
        self.load(data)
        self.as_stored = True

    def load(self, data: bytearray) -> None:
        image.load(self.brain, data)
        self._loaded, self.as_stored = True, False

    def store(self) -> None:
        data = image.dump(self.brain)
        storage.write(storage.POLICY, data)
        self.stored_crc, self.as_stored = checksum(data), True

    def renew(self) -> None:
        """The same policy in a new brain, with nothing left over from earlier runs."""
        data = image.dump(self.brain)
        self.brain = ()
        gc.collect()
        self.brain = controller.create(self._setup)
        self.load(data)
