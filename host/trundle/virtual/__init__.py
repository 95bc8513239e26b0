"""The virtual board: real MicroPython running the deployed files, with its pins in the simulator."""
