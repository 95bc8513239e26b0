"""The rover file: one description for the simulator and the firmware."""

from trundle.rover.description import SENSOR_NAMES, Rover
from trundle.rover.file import load_rover
from trundle.rover.sensors import Sensor

__all__ = ["SENSOR_NAMES", "Rover", "Sensor", "load_rover"]
