"""Ctrl-C, for work that must not be left half done."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred(swallow: bool = False) -> Iterator[None]:
    """A Ctrl-C in this block takes effect at its end.

    With `swallow` it has no effect, for the last steps of work that it would only have cut short.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    pending: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pending.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pending and not swallow:
            handler(pending[0], None)
