"""Grounds from images: ROS map_server maps, and floor plans drawn in any paint program."""

import warnings
from pathlib import Path
from typing import Annotated, Self

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, model_validator

from trundle import files
from trundle.errors import InputError
from trundle.files import one_of
from trundle.grounds.ground import Ground
from trundle.grounds.pixels import pixel_ground

MAX_CELLS = 25_000_000
MIN_RESOLUTION_M = 0.001
MAX_RESOLUTION_M = 10

_MAX_YAML_BYTES = 1_000_000

Share = Annotated[float, Field(ge=0, le=1)]


class _MapFile(BaseModel):
    """ROS ignores other keys, and so do we."""

    model_config = ConfigDict(allow_inf_nan=False)

    image: str
    resolution: Annotated[float, Field(ge=MIN_RESOLUTION_M, le=MAX_RESOLUTION_M)]
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: Share
    free_thresh: Share
    mode: Annotated[str, one_of("mode", ["trinary", "scale"])] = "trinary"

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")
        return self


def read_ros_map(path: Path) -> Ground:
    try:
        data = yaml.safe_load(files.read_text(path, _MAX_YAML_BYTES))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    file = files.validate(path, _MapFile, data)
    try:
        grey, opacity = _read_image(path.parent / file.image)
    except InputError as error:
        raise InputError(f"{path}: its image {error}") from None
    occupancy = (grey if file.negate else 255 - grey) / 255
    free = (occupancy < file.free_thresh) & (opacity == 255)
    occupied = (occupancy > file.occupied_thresh) & (opacity == 255)
    return pixel_ground(str(path), free, file.resolution, file.origin, _count(free, occupied))


def read_floor_plan(path: Path, scale_m: float) -> Ground:
    """Dark strokes are walls. What is light or transparent is floor, as on paper."""
    if not MIN_RESOLUTION_M <= scale_m <= MAX_RESOLUTION_M:
        raise InputError(
            f"{path}: the scale is in metres a pixel, {MIN_RESOLUTION_M} to {MAX_RESOLUTION_M}"
        )
    grey, opacity = _read_image(path)
    free = (255 - grey) * (opacity / 255) < 128
    return pixel_ground(str(path), free, scale_m, (0, 0, 0), _count(free, ~free))


def _count(free: NDArray[np.bool_], occupied: NDArray[np.bool_]) -> dict[str, int]:
    counts = {"free": int(free.sum()), "occupied": int(occupied.sum())}
    return {**counts, "unknown": free.size - sum(counts.values())}


def _read_image(path: Path) -> tuple[NDArray[np.float64], NDArray[np.uint8]]:
    """Grey levels and opacities from 0 to 255, with the bottom row first."""
    too_large = InputError(f"{path}: more than the limit of {MAX_CELLS:,} pixels")
    try:
        with (
            files.blaming(path),
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["PNG", "PPM", "BMP", "JPEG"]) as image,
        ):
            if image.width * image.height > MAX_CELLS:
                raise too_large
            colours = np.asarray(image.convert("RGBA"))
            # Pillow clips 16-bit grey when it converts, where we must scale.
            deep = image.mode.startswith("I")
            grey = np.asarray(image) / 257 if deep else colours[..., :3].sum(axis=2) / 3
    except Image.DecompressionBombError:
        raise too_large from None
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{path}: damaged image: {error}") from None
    return grey[::-1], colours[::-1, :, 3]
