"""Checking and measuring a built rover, with a person's help."""
