"""Putting MicroPython, the firmware and a rover's description on a board."""
