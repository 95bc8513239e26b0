"""Grounds to drive on: built in, generated, drawn as polygons, or mapped as images."""

from trundle.grounds.ground import Ground, Point, Pose
from trundle.grounds.names import load_ground, load_grounds

__all__ = ["Ground", "Point", "Pose", "load_ground", "load_grounds"]
