"""Starts the firmware in one of two folders. A deploy fills the other, then replaces this file."""

import sys

FOLDER = "/b"

sys.path.insert(0, FOLDER)
from trundle_board import app  # noqa: E402

app.main(FOLDER)
