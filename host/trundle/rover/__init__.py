"""The rover file: one description for the simulator and the firmware."""

from trundle.rover.description import SENSOR_NAMES, Rover, Sensor
from trundle.rover.file import load_rover

__all__ = ["SENSOR_NAMES", "Rover", "Sensor", "load_rover"]
