"""Serving the page, to this computer alone. No request changes anything."""

import logging
import re
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import flask
from waitress.server import create_server

from trundle import files
from trundle.errors import InputError
from trundle.report.page import report_html
from trundle.report.results import Results

_LOOPBACK = "127.0.0.1"
_LONGEST_QUOTE = 300


class Screen:
    """What the page is to show. One thread sets it, and the server's read it."""

    def __init__(self) -> None:
        self.html, self.serial = "", 0
        self.fault: dict[str, Any] | None = None
        self.latest: Callable[[], dict[str, Any] | None] = lambda: None  # of a board that drives

    def show(self, results: Results) -> None:
        self.html = report_html(results, self.serial + 1)
        self.serial, self.fault = self.serial + 1, None

    def show_fault(self, words: str, sources: Iterable[Path] = ()) -> None:
        """With the lines that it names, if it is about one of these files."""
        numbers = dict.fromkeys(map(int, re.findall(r"\bline (\d+)", words)))
        lines: list[str] = []
        for path in sources:
            if numbers and words.startswith(f"{path}: "):
                with suppress(InputError):
                    text = dict(enumerate(files.read_text(path).split("\n"), 1))
                    lines = [f"{n}: {text[n][:_LONGEST_QUOTE]}" for n in numbers if n in text]
        self.fault = {"words": words, "lines": lines}


@contextmanager
def serving(screen: Screen, port: int = 0) -> Iterator[str]:
    """Yield the page's URL. Port 0 is any that is free."""
    app = flask.Flask(__name__, static_folder=None)
    # A page elsewhere could point a name of its own at this address, and then read from it.
    app.config["TRUSTED_HOSTS"] = [_LOOPBACK, "localhost"]
    app.add_url_rule("/", "page", lambda: (screen.html, {"Cache-Control": "no-store"}))
    app.add_url_rule(
        "/news",
        "news",
        lambda: {"serial": screen.serial, "fault": screen.fault, "latest": screen.latest()},
    )
    logging.getLogger("waitress").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"--listen {port}: {error.strerror}") from None
    server: Any = create_server(app, sockets=[listener])
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield f"http://{_LOOPBACK}:{server.effective_port}/"
    finally:
        server.trigger.pull_trigger(server.close)  # in the server's own thread
        server.task_dispatcher.shutdown()
