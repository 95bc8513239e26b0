"""A virtual board behind a loopback socket, where any program can open it as a serial port."""

import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trundle.virtual.board import VirtualBoard

_STEP_S = 0.004
_MOST_BEHIND_S = 0.1  # after a pause of this machine, the board does not race to catch up


class Server:
    """Serves one client at a time, as a port does. With none, the board's output is lost."""

    def __init__(self, board: "VirtualBoard", real_time: bool) -> None:
        self._board, self._real_time = board, real_time
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._client: socket.socket | None = None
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
                elif ahead_s < -_MOST_BEHIND_S:
                    origin_s -= ahead_s
                if select.select([self._client or self._listener], [], [], max(ahead_s, 0))[0]:
                    self._receive()
            if self._client:
                self._client.close()

    def _send(self, data: bytes) -> None:
        if self._client:
            with suppress(OSError):  # it has gone, or is not reading
                self._client.send(data, socket.MSG_DONTWAIT)

    def _receive(self) -> None:
        if not self._client:
            self._client = self._listener.accept()[0]
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return
        data = b""
        with suppress(ConnectionError):
            data = self._client.recv(4096)
        self._board.write(data)
        if not data:
            self._client.close()
            self._client = None


@contextmanager
def serve_in_background(board: "VirtualBoard", real_time: bool = False) -> Iterator[str]:
    server, done = Server(board, real_time), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(server.run, lambda: not done.is_set())
        try:
            yield server.url
        finally:
            done.set()
            serving.result()
