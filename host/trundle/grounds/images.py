"""Grounds from images: ROS map_server maps, and floor plans drawn in any paint program."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Self

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from trundle import files
from trundle.errors import InputError
from trundle.files import one_of
from trundle.grounds.drawings import floor_of
from trundle.grounds.ground import Ground
from trundle.grounds.pixels import pixel_ground

MAX_CELLS = 25_000_000
MIN_RESOLUTION_M = 0.001
MAX_RESOLUTION_M = 10

_MAX_YAML_BYTES = 1_000_000
_UNKNOWN_GREY = 205  # map savers write it for unknown cells, whatever free_thresh they then give


def _yaw(radians: float) -> float:
    """Some map savers write nan for a map that is not turned."""
    if math.isinf(radians):
        raise ValueError("should be a finite number")
    return 0 if math.isnan(radians) else radians


Share = Annotated[float, Field(ge=0, le=1)]
Yaw = Annotated[float, Field(allow_inf_nan=True), AfterValidator(_yaw)]


class _MapFile(BaseModel):
    """ROS ignores other keys, and so do we."""

    model_config = ConfigDict(allow_inf_nan=False)

    image: str
    resolution: Annotated[float, Field(ge=MIN_RESOLUTION_M, le=MAX_RESOLUTION_M)]
    origin: tuple[float, float, Yaw]
    negate: bool
    occupied_thresh: Share
    free_thresh: Share
    mode: Annotated[str, one_of("mode", ["trinary", "scale"])] = "trinary"

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh is above occupied_thresh")
        return self


def read_image(path: Path, scale_m: float | None, scale_name: str = "--scale") -> Ground:
    """A ROS map or a drawing, by its suffix."""
    match path.suffix.lower():
        case ".yaml" | ".yml":
            return read_ros_map(path)
        case ".png" | ".jpg" | ".jpeg" | ".bmp" if scale_m is not None:
            return read_drawing(path, scale_m)
        case ".png" | ".jpg" | ".jpeg" | ".bmp":
            raise InputError(f"{path}: a floor plan needs {scale_name}, in metres a pixel")
        case ".pgm":
            raise InputError(f"{path}: name the .yaml that was saved with this map")
    raise InputError(f"{path}: a ground is a .toml, a ROS map's .yaml, or a .png or .jpg drawing")


def read_ros_map(path: Path) -> Ground:
    try:
        data = yaml.safe_load(files.read_text(path, _MAX_YAML_BYTES))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    file = files.validate(path, _MapFile, data)
    # A map often names its image by where that lay on the robot that saved it.
    places = path.parent / file.image, path.parent / PureWindowsPath(file.image).name
    image_path = next((place for place in places if os.path.isfile(place)), places[0])  # noqa: PTH113
    try:
        with _opened(image_path) as image:
            colours = np.asarray(image.convert("RGBA"))[::-1]
    except InputError as error:
        raise InputError(f"{path}: its image {error}") from None
    # Each pixel is looked up by the sum of its colours, to spare a large map an array of floats.
    sums = colours[..., 0].astype(np.uint16) + colours[..., 1] + colours[..., 2]
    greys, opaque = np.arange(3 * 255 + 1) / 3, colours[..., 3] == 255
    occupancy = (greys if file.negate else 255 - greys) / 255
    known = (greys != _UNKNOWN_GREY) | (file.negate or file.mode != "trinary")
    free = ((occupancy < file.free_thresh) & known)[sums] & opaque
    occupied = ((occupancy > file.occupied_thresh) & known)[sums] & opaque
    ground = pixel_ground(str(path), free, file.resolution, file.origin, _count(free, occupied))
    return replace(ground, files=(path, image_path))


def read_drawing(path: Path, scale_m: float) -> Ground:
    if not MIN_RESOLUTION_M <= scale_m <= MAX_RESOLUTION_M:
        raise InputError(
            f"{path}: the scale is in metres a pixel, {MIN_RESOLUTION_M} to {MAX_RESOLUTION_M}"
        )
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        grey, opacity = image.convert("RGBA").convert("LA").split()
    sheet = Image.new("L", grey.size, 255)
    sheet.paste(grey, mask=opacity)
    free, ink, doubts = floor_of(str(path), sheet, scale_m)
    ground = pixel_ground(str(path), free, scale_m, (0, 0, 0), _count(free, ink))
    return replace(ground, files=(path,), doubts=doubts)


def _count(free: NDArray[np.bool_], occupied: NDArray[np.bool_]) -> dict[str, int]:
    counts = {"free": int(np.count_nonzero(free)), "occupied": int(np.count_nonzero(occupied))}
    return {**counts, "unknown": free.size - sum(counts.values())}


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """The image, with eight bits a colour. Damage shows only when its pixels are read."""
    too_large = InputError(f"{path}: more than the limit of {MAX_CELLS:,} pixels")
    try:
        with (
            files.blaming(path),
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            Image.open(path, formats=["PNG", "PPM", "BMP", "JPEG"]) as image,
        ):
            if image.width * image.height > MAX_CELLS:
                raise too_large
            # Pillow clips 16-bit grey when it converts, where we must scale.
            deep = image.mode.startswith("I")
            yield Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)) if deep else image
    except Image.DecompressionBombError:
        raise too_large from None
    except (ValueError, SyntaxError) as error:
        raise InputError(f"{path}: damaged image: {error}") from None
