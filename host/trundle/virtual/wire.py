"""One direction of a serial line at 115200 baud."""

BYTE_US = 87


class Wire:
    def __init__(self) -> None:
        self._queue = bytearray()
        self._arrived = bytearray()
        self.idle_us = 0  # when the last byte sent will have arrived
        self.total_bytes = 0

    def send(self, data: bytes, now_us: int) -> None:
        self._settle(now_us)
        self.idle_us = max(self.idle_us, now_us) + len(data) * BYTE_US
        self._queue += data
        self.total_bytes += len(data)

    def take(self, now_us: int) -> bytes:
        """What has arrived by now."""
        self._settle(now_us)
        data = bytes(self._arrived)
        self._arrived.clear()
        return data

    def ready_us(self, count: int) -> int | None:
        """When `count` bytes, or all that are on their way, will be there. None if none are."""
        if not self._queue:
            return 0 if self._arrived else None
        later = min(len(self._queue) + len(self._arrived) - count, len(self._queue))
        return self.idle_us - max(later, 0) * BYTE_US

    def _settle(self, now_us: int) -> None:
        count = len(self._queue) - max(-((now_us - self.idle_us) // BYTE_US), 0)
        if count > 0:
            self._arrived += self._queue[:count]
            del self._queue[:count]
