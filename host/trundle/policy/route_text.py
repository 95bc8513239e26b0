"""The policy file's [fsl] and [route] tables: FSλL's settings, and what it has learned."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trundle.files import Table, one_of
from trundle.policy.model import FuzzyRule, Route
from trundle.policy.settings_text import decimals, settings_lines
from trundle.rover.integers import milli
from trundle_core import fsl, pilot, trail
from trundle_core.actions import RULE_ACTIONS
from trundle_core.settings import PLACE, RANGES, RouteLearning, ranges

_RANGE_SETS = ("near", "medium", "far")
_SECTORS = 5
_MIDDLE = fsl.PLACE_SETS // 2
_POINTS_A_LINE = 5

Millimetres = Annotated[int, Field(ge=0, le=0xFFFF)]
Coordinate = Annotated[float, Field(ge=-4000, le=4000), decimals(3)]
Offset = Annotated[float, Field(ge=-pilot.MAX_REACH_MM / 1000, le=pilot.MAX_REACH_MM / 1000)]
PlaceSet = Annotated[int, Field(ge=-_MIDDLE, lt=_MIDDLE)]
RangeSet = Annotated[str, one_of("set", _RANGE_SETS)]


class _RuleTable(Table):
    place: tuple[PlaceSet, PlaceSet] | None = None
    ranges: Annotated[list[RangeSet], Field(min_length=_SECTORS, max_length=_SECTORS)] | None = None
    q_mm: Annotated[
        list[Annotated[int, Field(ge=-fsl.MAX_Q_MM - 1, le=fsl.MAX_Q_MM)]],
        Field(min_length=RULE_ACTIONS, max_length=RULE_ACTIONS),
    ]

    def number(self, inputs: int) -> int:
        if inputs == PLACE and self.place and not self.ranges:
            return self.place[0] % fsl.PLACE_SETS * fsl.PLACE_SETS + self.place[1] % fsl.PLACE_SETS
        if inputs == RANGES and self.ranges and not self.place:
            return int("".join(str(_RANGE_SETS.index(name)) for name in self.ranges), 3)
        raise ValueError(
            f"fsl.inputs is {ranges(RouteLearning)['inputs'].words[inputs]!r}, so each of "
            "route.rules needs that key alone; to change the inputs, delete [route]"
        )


class RouteTable(Table):
    goal_m: tuple[Coordinate, Coordinate]
    ground: Annotated[int, Field(ge=0, le=fsl.MAX_GROUND)] = 0
    spacing_mm: Annotated[Millimetres, Field(ge=1)]
    episodes: Annotated[int, Field(ge=0, le=fsl.MAX_EPISODES)] = 0
    best_mm: Annotated[int, Field(ge=0, le=trail.MAX_MM)] = 0
    best_from_goal_m: Annotated[
        list[tuple[Annotated[Offset, decimals(2)], Annotated[Offset, decimals(2)]]],
        Field(max_length=trail.MAX_POINTS),
    ] = []
    rules: Annotated[list[_RuleTable], Field(max_length=fsl.MAX_RULES)] = []

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({(rule.place, *(rule.ranges or ())) for rule in self.rules}) < len(self.rules):
            raise ValueError("two rules have the same condition")
        return self

    def route(self, inputs: int) -> Route:
        rules = (FuzzyRule(rule.number(inputs), tuple(rule.q_mm)) for rule in self.rules)
        return Route(
            goal_mm=(milli(self.goal_m[0]), milli(self.goal_m[1])),
            spacing_mm=self.spacing_mm,
            episodes=self.episodes,
            rules=tuple(sorted(rule for rule in rules if any(rule.q_mm))),
            best_cm=tuple((round(x * 100), round(y * 100)) for x, y in self.best_from_goal_m),
            best_mm=self.best_mm,
            ground=self.ground,
        )


def place_sets(rule: FuzzyRule) -> list[int]:
    """How many spacings from the goal a rule's place is, along x and along y."""
    digits = divmod(rule.number, fsl.PLACE_SETS)
    return [(digit + _MIDDLE) % fsl.PLACE_SETS - _MIDDLE for digit in digits]


def route_lines(settings: RouteLearning, route: Route | None) -> list[str]:
    """Both tables, each followed by a blank line. Default settings are left out until used."""
    if route is None and settings == RouteLearning():
        return []
    lines = ["[fsl]  # how it learns a route; docs/routes.md explains each setting"]
    lines += settings_lines(settings)
    if route is None:
        return [*lines, ""]
    points = [f"[{x / 100}, {y / 100}]," for x, y in route.best_cm]
    return [
        *lines,
        "",
        "[route]  # what it has learned; delete this table to forget it",
        f"goal_m = {[mm / 1000 for mm in route.goal_mm]}",
        *[f"ground = {route.ground}  # delete this line to use it on another"] * bool(route.ground),
        f"spacing_mm = {route.spacing_mm}",
        f"episodes = {route.episodes}",
        f"best_mm = {route.best_mm}",
        "best_from_goal_m = [",
        *(
            "  " + " ".join(points[first : first + _POINTS_A_LINE])
            for first in range(0, len(points), _POINTS_A_LINE)
        ),
        "]",
        "rules = [  # the worth of going on, right, hard right, left and hard left",
        *(
            f"  {{ {_condition_text(rule, settings.inputs)}, q_mm = {list(rule.q_mm)} }},"
            for rule in route.rules
        ),
        "]",
        "",
    ]


def _condition_text(rule: FuzzyRule, inputs: int) -> str:
    if inputs == PLACE:
        return f"place = {place_sets(rule)}"
    digits = (rule.number // 3**power % 3 for power in reversed(range(_SECTORS)))
    return "ranges = [" + ", ".join(f'"{_RANGE_SETS[digit]}"' for digit in digits) + "]"
