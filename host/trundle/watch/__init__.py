"""The report's player as a live page: for files that are being edited, or a board that drives."""
