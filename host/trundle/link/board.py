"""A board that runs Trundle's firmware, as typed calls."""

import json
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from trundle import interrupts
from trundle.errors import BoardError
from trundle.link import archive
from trundle.link.channel import Channel, Lost, Refused, Transcript
from trundle.link.journey import Journey
from trundle.link.orders import Order
from trundle.link.port import Port
from trundle.policy import Policy
from trundle.policy.brain import from_image, to_image
from trundle.rover import Rover
from trundle.rover.file import parse_rover
from trundle_core import protocol

Result = TypeVar("Result")

_BOOT_S = (2.5, 5, 5)  # how long to call before each attempt to restart the firmware
_ATTEMPTS = 8
# A poll, and one retry of it, reach the board within protocol.SILENCE_MS.
_POLL_S = 0.075
_POLL_RETRY_S = 0.06

_log = logging.getLogger(__name__)


class Senses(NamedTuple):
    readings_mm: tuple[int, ...]  # from each face: sensing.NOTHING, sensing.DEAD, or -2 for no news
    raw: tuple[int, ...]  # microseconds of echo, or millivolts
    counts: tuple[int, int]
    battery_mv: int  # -1 if no pin measures it
    button: bool


class Board:
    """Greeting a board stops it, if it is driving."""

    def __init__(self, port: Port, transcript: Transcript = lambda *_: None) -> None:
        self.port, self.channel = port, Channel(port, transcript)
        self.name = ""
        self.stored_crc = 0
        self.vet: Callable[[Policy], None] = lambda _: (
            None
        )  # raises if it must not drive this rover
        self.greet()

    def greet(self) -> None:
        saw_repl = False
        for attempt, patience_s in enumerate(_BOOT_S):
            if attempt:
                self.channel.revive()
            try:
                (version, self.stored_crc), name = self.channel.request(
                    "hello", patience_s=patience_s
                )
            except Lost:
                saw_repl |= self.channel.saw_repl
                continue
            if version != protocol.VERSION:
                raise BoardError(f"{self.port.name}: other firmware's link; run `trundle deploy`")
            self.name = name.decode("ascii", "replace")
            return
        advice = (
            "MicroPython answers, but not Trundle's firmware; run `trundle deploy`"
            if saw_repl
            else "no answer; press its EN button, or if it has no MicroPython, run `trundle flash`"
        )
        raise BoardError(f"{self.port.name}: {advice}{self.channel.last_words()}")

    def restart(self) -> None:
        self.channel.revive()
        self.greet()

    def pull(self, working: bool = False) -> Policy:
        """The stored policy or, if `working`, the one in memory."""
        image = self.fetch(protocol.WORKING_POLICY if working else protocol.STORED_POLICY)
        if not image:
            raise BoardError(f"{self.port.name}: the board holds no policy; run `trundle push`")
        try:
            return from_image(image)
        except ValueError as error:
            raise BoardError(f"{self.port.name}: {error}; run `trundle push`") from None

    def push(self, policy: Policy) -> Path | None:
        """Store a policy. Return where the one that it replaced is kept on the host."""
        image = to_image(policy)
        self.vet(policy)
        self.greet()
        self.rescue_learning()
        replaced = None if self.stored_crc == archive.image_crc(image) else self.back_up()
        copy = archive.keep_image(self.name, image)  # so that it need not be fetched next time
        try:
            self._resuming(lambda: self._send(image, keep=True))
        except Refused as error:
            raise Refused(
                f"{error}; it has the policy that it had, and this one is in {copy}"
            ) from None
        self.stored_crc = archive.image_crc(image)
        return replaced

    def back_up(self) -> Path | None:
        """See that the host has a copy of the stored policy, if there is one, and say where."""
        if not self.stored_crc:
            return None
        known = archive.find(self.name, self.stored_crc)
        return known or archive.keep_image(self.name, self.fetch(protocol.STORED_POLICY))

    def rescue_learning(self) -> None:
        """Fetch and name whatever it has learned that is neither stored nor on the host."""
        image = self.fetch(protocol.LEARNED)
        crc = archive.image_crc(image)
        if image and crc != self.stored_crc and not archive.find(self.name, crc):
            copy = archive.keep_image(self.name, image)
            _log.warning(
                "What %s learned in its last run, and has not stored, is in %s", self.name, copy
            )

    def try_out(self, policy: Policy) -> None:
        """Make it the working policy, for orders with `trial`. The stored one stays."""
        image = to_image(policy)
        self._resuming(lambda: self._send(image, keep=False))

    def info(self) -> dict[str, Any]:
        return dict(json.loads(self.fetch(protocol.INFO)))

    def rover_text(self) -> str:
        return self.fetch(protocol.ROVER_FILE).decode(errors="replace")

    def rover(self) -> Rover:
        return parse_rover(self.rover_text(), f"the rover file on {self.name}")

    def saved_journey(self) -> Journey | None:
        """The last untethered run, if there has been one."""
        data = self.fetch(protocol.SAVED_LOG)
        try:
            return Journey.from_log(data) if data else None
        except ValueError as error:
            raise BoardError(f"{self.port.name}: {error}") from None

    def fetch(self, kind: int) -> bytes:
        def once() -> bytes:
            length, crc = self.channel.request("open", kind).fields
            offsets = range(0, length, protocol.CHUNK_BYTES)
            data = b"".join(self.channel.request("read", offset).rest for offset in offsets)
            if zlib.crc32(data) != crc:
                raise Lost(f"{self.port.name}: what was read does not match its checksum")
            return data

        # After a restart the working policy is gone, and the stored one must not pass for it.
        return once() if kind == protocol.WORKING_POLICY else self._resuming(once)

    def drive(
        self,
        order: Order,
        going: Callable[[Journey], bool] = lambda _: True,
        journey: Journey | None = None,
    ) -> Journey:
        """Drive tethered until the run ends or `going` says no. It is never resumed.

        `going` must be quick: the rover stops if the host falls silent. Pass `journey` to keep
        what was recorded before an exception.
        """
        journey = journey or Journey()
        started = False
        try:
            self.channel.request("drive", *order.fields())
            started = True
            while True:
                next_s = self.port.now() + _POLL_S
                self._poll(journey)
                if journey.status.state != protocol.DRIVING or not going(journey):
                    break
                if journey.next_record == journey.status.decisions:
                    self.port.wait(max(next_s - self.port.now(), 0))
        except BaseException:
            with interrupts.deferred(swallow=True), suppress(BoardError):
                self.channel.request("stop", patience_s=1)
                if started:
                    self._collect(journey)
            raise
        with interrupts.deferred():
            self.stop()
            self._collect(journey)
        if order.keep and self.info().get("unsaved"):
            copy = archive.keep_policy(self.name, self.pull(working=True))
            raise BoardError(
                f"{self.port.name}: the board's flash is full; what it learned is in {copy}"
            )
        return journey

    def arm(self, order: Order) -> None:
        """Have the button start this order, until the board is next greeted."""
        self.channel.request("drive", *replace(order, on_button=True).fields())

    def stop(self) -> None:
        self.channel.request("stop")

    def sense(self) -> Senses:
        """One reading of every sensor. While jogging, only the counts are fresh."""
        fields = self.channel.request("sense", retry_s=0.5).fields
        return Senses(
            fields[:8], fields[8:16], (fields[16], fields[17]), fields[18], bool(fields[19])
        )

    def jog(self, left: float, right: float, seconds: float) -> None:
        """Power the motors, from -1 to 1, with no reflex. Call `stop` or `jog` again at once."""
        end_s = self.port.now() + seconds
        while (left_s := end_s - self.port.now()) > 0:
            self.channel.request(
                "jog", round(left * 1000), round(right * 1000), retry_s=_POLL_RETRY_S
            )
            self.port.wait(min(left_s, _POLL_S))

    def _poll(self, journey: Journey) -> None:
        journey.extend(*self.channel.request("poll", journey.next_record, retry_s=_POLL_RETRY_S))

    def _collect(self, journey: Journey) -> None:
        self._poll(journey)
        while journey.next_record < journey.status.decisions:
            self._poll(journey)

    def _send(self, image: bytes, keep: bool) -> None:
        self.channel.request("begin", len(image))
        for at in range(0, len(image), protocol.CHUNK_BYTES):
            self.channel.request("write", at, rest=image[at : at + protocol.CHUNK_BYTES])
        self.channel.request("commit", keep)

    def _resuming(self, transfer: Callable[[], Result]) -> Result:
        """Transfers begin again if the board restarts."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return transfer()
            except Lost:
                self.greet()
        return transfer()
