"""A module for each command, whose `command` function is its handler; `a_b.py` is `trundle a b`.

All of them are imported for `--help`, so each imports the rest of Trundle inside its handler.
"""
