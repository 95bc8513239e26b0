"""How far a simulated rover strays from its file. docs/simulator.md explains each error."""

from dataclasses import dataclass, field, fields, replace
from numbers import Real
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import Field, create_model

from trundle import files
from trundle.errors import InputError
from trundle.grounds import Pose
from trundle.runs.task import Setup
from trundle.spelling import unknown


def _error(typical: float, most: float = 0.5) -> Any:
    return field(default=typical, metadata={"most": most})


@dataclass(frozen=True)
class Noise:
    """The largest error of each kind. Each is drawn evenly from minus that to plus that."""

    range_m: float = _error(0.02)
    lost_echoes: float = _error(0.03, 1)
    cone_deg: float = _error(7.5, 7.5)  # around 22.5; no scene has a wider cone
    turn: float = _error(0.15)
    slip: float = _error(0.02)
    wheel_size: float = _error(0.002)
    silence_deg: float = _error(4, 15)  # around 26
    aim_deg: float = _error(0, 30)
    supply: float = _error(0.1)
    dead_band_less: float = _error(0.04)
    dead_band_more: float = _error(0.04)
    gyro_scale: float = _error(0.005)
    gyro_drift_deg_min: float = _error(1, 600)
    set_down_m: float = _error(0.1)  # these two only with a plan
    set_down_deg: float = _error(10, 180)

    def __post_init__(self) -> None:
        for each in fields(self):
            size, most = getattr(self, each.name), each.metadata["most"]
            if not isinstance(size, Real) or not 0 <= float(size) <= most:
                raise InputError(f"noise: {each.name} is from 0 to {most}, not {size!r}")


TYPICAL = Noise()
ROUGH = Noise(
    lost_echoes=0.06,
    slip=0.03,
    wheel_size=0.01,
    aim_deg=3,
    supply=0.2,
    dead_band_less=0.05,
    dead_band_more=0.15,
    gyro_scale=0.03,
    gyro_drift_deg_min=3,
)
IDEAL = replace(TYPICAL, **dict.fromkeys(vars(TYPICAL), 0))
NAMED = {"typical": TYPICAL, "rough": ROUGH, "ideal": IDEAL}

_SIZES: dict[str, Any] = {
    each.name: (Annotated[float, Field(ge=0, le=each.metadata["most"])], each.default)
    for each in fields(Noise)
}
_NoiseFile = create_model("_NoiseFile", __base__=files.Table, version=files.Version, **_SIZES)


def set_down(setup: Setup, noise: Noise, radius_m: float) -> Pose:
    """Where the rover truly starts. With no plan, the start defines the frame, and so is exact."""
    if setup.errand:
        most = np.array([noise.set_down_m, noise.set_down_m, noise.set_down_deg])
        for pose in np.random.default_rng(setup.seed).uniform(-most, most, (20, 3)) + setup.start:
            # Not `contains_xy`, which indexes the shape, and so crashes if two threads share it.
            if any(map(shapely.Point(pose[:2]).within, setup.ground.reach(radius_m + 0.01))):
                return Pose(*pose.tolist())
    return setup.start


def load_noise(source: str | Path = "typical") -> Noise:
    """`source` is `typical`, `rough`, `ideal`, or a TOML file of what differs from `typical`."""
    if source in NAMED:
        return NAMED[str(source)]
    if not Path(source).suffix and not Path(source).exists():
        raise InputError(unknown("noise", str(source), NAMED))
    return Noise(**files.read_toml(Path(source), _NoiseFile).model_dump(exclude={"version"}))
