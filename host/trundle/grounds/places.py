"""Places, given by their numbers or by a name that a ground has for them."""

from dataclasses import replace

from trundle.errors import InputError
from trundle.grounds.ground import Ground, Point, Pose
from trundle.spelling import unknown

DOCK = "dock"


def point_on(place: Point | str, ground: Ground, other: Ground | None = None) -> Point:
    """A name that `ground` lacks is looked for on `other`."""
    return Point(*_named(place, ground, other)[:2]) if isinstance(place, str) else place


def pose_on(place: Pose | str, ground: Ground, other: Ground | None = None) -> Pose:
    if not isinstance(place, str):
        return place
    if not isinstance(found := _named(place, ground, other), Pose):
        raise InputError(
            f"{place} has no heading, so no run can start there; write it as [x, y, degrees]"
        )
    return found


def with_places(ground: Ground, plan: Ground | None) -> Ground:
    if plan is None or plan.places.keys() <= ground.places.keys():
        return ground
    return replace(ground, places={**plan.places, **ground.places})


def usual_start(ground: Ground, plan: Ground | None = None) -> Pose | str:
    """For a command that was given none."""
    for each in filter(None, (plan, ground)):
        if DOCK in map(str.casefold, each.places):
            return DOCK
        if each.start:
            return each.start
    raise InputError(
        f"{ground.name}: needs --start X,Y,DEG; `trundle ground` draws it with its axes"
    )


def _named(name: str, ground: Ground, other: Ground | None) -> Point | Pose:
    places = {**(other.places if other else {}), **ground.places}
    if not places:
        raise InputError(
            f"{ground.name} names no place, so give {name!r} as numbers, or add it to [places]"
        )
    folded = {key.casefold(): place for key, place in places.items()}
    if name.casefold() not in folded:
        raise InputError(f"{ground.name}: {unknown('place', name, places)}")
    return folded[name.casefold()]
