"""Runs as values: how one is set up, its trace, and what it came to."""
