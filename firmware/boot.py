"""Runs first after every reset, and turns the motors off.

A watchdog or software reset leaves the pins as they were, so they may still be driving. This file
reads nothing and imports nothing of ours, so that no damage elsewhere can stop it.
"""

from machine import Pin

MOTOR_PINS: "tuple[int, ...]" = ()  # `trundle deploy` writes them here, the enable pins first

for pin in MOTOR_PINS:
    Pin(pin, Pin.OUT, value=0)
