"""The failures that a user is told of in one line."""


class TrundleError(Exception):
    exit_status = 1


class InputError(TrundleError):
    """A file or an option is wrong. Nothing has been changed."""

    exit_status = 2


class BoardError(TrundleError):
    """The board, the line to it, or a check of it failed."""
