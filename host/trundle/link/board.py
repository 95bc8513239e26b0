"""A board that runs Trundle's firmware, as typed calls."""

import json
import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from trundle import interrupts
from trundle.errors import BoardError
from trundle.link import archive
from trundle.link.channel import Channel, Lost, Refused, Transcript
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.link.port import Port
from trundle.policy import Policy
from trundle.policy.brain import from_image, to_image
from trundle.rover import Rover
from trundle.rover.file import parse_rover
from trundle_core import gyro, protocol
from trundle_core.image import checksum

Result = TypeVar("Result")

_BOOT_S = (2.5, 5, 5)  # how long to call before each attempt to restart the firmware
_ATTEMPTS = 8
_GYRO_WELL = [gyro.STATES[state] for state in (gyro.ABSENT, gyro.ZEROING, gyro.IN_USE)]
# A poll, and one retry of it, reach the board within protocol.SILENCE_MS.
_POLL_S = 0.075
_POLL_RETRY_S = 0.06

_log = logging.getLogger(__name__)


class Board:
    """Greeting a board stops it, if it is driving."""

    def __init__(self, port: Port, transcript: Transcript = lambda *_: None) -> None:
        self.port, self.channel = port, Channel(port, transcript)
        self.name = ""
        self.stored_crc = 0
        self.vet: Callable[[Policy], None] = lambda _: None  # raises if it would crash this rover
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
        replaced = None if self.stored_crc == checksum(image) else self.back_up()
        copy = archive.keep_image(self.name, image)  # so that it need not be fetched next time
        try:
            self._resuming(lambda: self._send(image, keep=True))
        except Refused as error:
            raise Refused(
                f"{error}; it has the policy that it had, and this one is in {copy}"
            ) from None
        self.stored_crc = checksum(image)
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
        crc = checksum(image)
        if image and crc != self.stored_crc and not archive.find(self.name, crc):
            copy = archive.keep_image(self.name, image)
            _log.warning(
                "What %s learned in its last run, and has not stored, is in %s", self.name, copy
            )

    def try_out(self, policy: Policy) -> None:
        """Make it the working policy, for orders with `trial`. The stored one stays."""
        image = to_image(policy)
        self._resuming(lambda: self._send(image, keep=False))

    def load_plan(self, chart: bytes) -> None:
        """Put a plan's image in its memory, for orders with an errand. A deployed plan stays."""

        def once() -> None:
            for at in range(0, len(chart), protocol.CHUNK_BYTES):
                self.channel.request("chart", at, rest=chart[at : at + protocol.CHUNK_BYTES])
            self.channel.request("adopt")

        if self.info().get("plan_crc") != checksum(chart):
            self._resuming(once)

    def info(self) -> dict[str, Any]:
        return dict(json.loads(self.fetch(protocol.INFO)))

    def rover_text(self) -> str:
        return self.fetch(protocol.ROVER_FILE).decode(errors="replace")

    def rover(self) -> Rover:
        return parse_rover(self.rover_text(), f"the rover file on {self.name}")

    def saved_log(self) -> Log | None:
        """The last untethered run, if there has been one."""
        data = self.fetch(protocol.SAVED_LOG)
        try:
            return Log.from_file(data) if data else None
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
        self, order: Order, going: Callable[[Log], bool] = lambda _: True, log: Log | None = None
    ) -> Log:
        """Drive tethered until the run ends or `going` says no. It is never resumed.

        `going` must be quick: the rover stops if the host falls silent. Pass `log` to keep
        what was recorded before an exception.
        """
        log = log or Log()
        started = False
        if order.errand:
            self.load_plan(order.errand.chart.image())
        try:
            self.channel.request("drive", *order.fields())
            started = True
            while True:
                next_s = self.port.now() + _POLL_S
                self._poll(log)
                if log.status.state != protocol.DRIVING or not going(log):
                    break
                if log.next_record == log.status.decisions:
                    self.port.wait(max(next_s - self.port.now(), 0))
        except BaseException:
            with interrupts.deferred(swallow=True), suppress(BoardError):
                self.channel.request("stop", patience_s=1)
                if started:
                    self._collect(log)
            raise
        with interrupts.deferred():
            self.stop()
            self._collect(log)
        if order.keep and self.info().get("unsaved"):
            copy = archive.keep_policy(self.name, self.pull(working=True))
            raise BoardError(
                f"{self.port.name}: the board's flash is full; what it learned is in {copy}"
            )
        return log

    def arm(self, order: Order) -> None:
        """Have the button start this order, until the board is next greeted."""
        if order.errand:
            self.load_plan(order.errand.chart.image())
        self.channel.request("drive", *replace(order, on_button=True).fields())

    def stop(self) -> None:
        self.channel.request("stop")

    def sense(self) -> Any:
        """`protocol.SENSES`, with each sensor read once. While jogging, only counts are fresh."""
        return self.channel.request("sense", retry_s=0.5).fields

    def feel(self) -> Any:
        """`protocol.FEEL`: the gyro and the cliff sensors."""
        return self.channel.request("feel").fields

    def remark_on_gyro(self) -> None:
        """After a run, say so if it had a gyro and went by its encoders."""
        info = self.info()
        if (state := info.get("gyro_fault") or info.get("gyro", "absent")) not in _GYRO_WELL:
            told = "%s kept its heading by its wheels alone (gyro: %s); run `trundle doctor`"
            _log.warning(told, self.name, state)

    def jog(self, left: float, right: float, seconds: float) -> None:
        """Power the motors, from -1 to 1, within their rating and with no reflex.

        Call `stop` or `jog` again at once.
        """
        end_s = self.port.now() + seconds
        while (left_s := end_s - self.port.now()) > 0:
            powers = (round(power * protocol.FULL_POWER) for power in (left, right))
            self.channel.request("jog", *powers, retry_s=_POLL_RETRY_S)
            self.port.wait(min(left_s, _POLL_S))

    def _poll(self, log: Log) -> None:
        log.extend(*self.channel.request("poll", log.next_record, retry_s=_POLL_RETRY_S))

    def _collect(self, log: Log) -> None:
        self._poll(log)
        while log.next_record < log.status.decisions:
            self._poll(log)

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
