"""A virtual board behind a loopback socket, where any program can open it as a serial port."""

import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Protocol

from trundle.link.port import IN_USE, Port

_STEP_S = 0.004
_MOST_ADRIFT_S = (
    0.1  # after this machine pauses, or a hand moves the rover, neither clock catches up
)


class Served(Port, Protocol):
    @property
    def busy(self) -> bool: ...


class Server:
    """Serves one client at a time, and tells others that it is in use.

    With no client, the board's output is lost.
    """

    def __init__(self, board: Served, real_time: bool) -> None:
        self._board, self._real_time = board, real_time
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._client: socket.socket | None = None
        self._latecomers: list[socket.socket] = []
        self.url = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def run(self, going: Callable[[], bool]) -> None:
        """Unless `real_time`, the board keeps to the wall clock only while it is idle."""
        board = self._board
        origin_s = time.monotonic() - board.now()
        with self._listener:
            while going():
                if output := board.read(_STEP_S):
                    self._send(output)
                ahead_s = origin_s + board.now() - time.monotonic()
                if not self._real_time:
                    ahead_s = 0 if board.busy else _STEP_S
                elif abs(ahead_s) > _MOST_ADRIFT_S:
                    origin_s, ahead_s = origin_s - ahead_s, 0
                lines = [*filter(None, [self._client]), *self._latecomers, self._listener]
                # One at a time and the client first, so that its leaving is seen before a newcomer.
                for line in select.select(lines, [], [], max(ahead_s, 0))[0][:1]:
                    self._attend(line)
            for line in filter(None, [self._client, *self._latecomers]):
                line.close()

    def _send(self, data: bytes) -> None:
        if self._client:
            with suppress(OSError):  # it has gone, or is not reading
                self._client.send(data, socket.MSG_DONTWAIT)

    def _attend(self, line: socket.socket) -> None:
        if line is self._listener:
            newcomer = line.accept()[0]
            newcomer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._latecomers += [newcomer] * bool(self._client)
            self._client = self._client or newcomer
            return
        data = b""
        with suppress(OSError):
            data = line.recv(4096)
            if line is not self._client:
                line.send(IN_USE, socket.MSG_DONTWAIT)
        if line is self._client:
            self._board.write(data)
            self._client = line if data else None
        elif not data:
            self._latecomers.remove(line)
        if not data:
            line.close()


@contextmanager
def serve_in_background(board: Served, real_time: bool = False) -> Iterator[str]:
    server, done = Server(board, real_time), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(server.run, lambda: not done.is_set())
        try:
            yield server.url
        finally:
            done.set()
            serving.result()
