"""Pictures of a run in progress, as arrays of pixels."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import NDArray

from trundle.grounds import Ground, Point, Pose
from trundle.report import plots
from trundle.rover import Rover
from trundle.rover.mounting import standing_at
from trundle.runs.trace import Trace

_INCHES = 5.12


class Camera:
    """The ground is drawn once, and only the rover and its path for each frame."""

    def __init__(self, ground: Ground, rover: Rover, goal: Point | None = None) -> None:
        self.ground, self._rover = ground, rover
        self._canvas = FigureCanvasAgg(figure := Figure((_INCHES, _INCHES), layout="constrained"))
        self._axes = figure.subplots()
        plots.draw_ground(self._axes, ground, goal=goal)
        self._axes.set_autoscale_on(False)
        self._canvas.draw()  # type: ignore[no-untyped-call]
        self._background = self._canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]

    def frame(self, trace: Trace) -> NDArray[np.uint8]:
        """Rows of red, green and blue."""
        axes, body = self._axes, standing_at(self._rover.body, Pose(*trace[-1].item()[1:4]))
        self._canvas.restore_region(self._background)  # type: ignore[no-untyped-call]
        (path,) = axes.plot(trace["x_m"], trace["y_m"], color=plots.PATH, lw=0.9)
        for artist in path, axes.add_patch(plots.shape_patch(body, fc=plots.PATH, ec=plots.WALL)):
            axes.draw_artist(artist)
            artist.remove()
        return np.array(self._canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
