"""The virtual board: real MicroPython and the deployed files, with simulated pins."""
