"""The policy file's [home] table: what FSλL has learned with a plan."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from trundle.files import Table
from trundle.policy.model import Home, Lesson
from trundle.policy.route_text import Coordinate
from trundle.rover.integers import milli
from trundle_core import lessons, lessons_image, plan

Grade = Annotated[int, Field(ge=0, le=lessons.MOST)]
Side = Annotated[int, Field(ge=1, le=plan.MAX_PLACES)]


class _LessonTable(Table):
    at_m: tuple[Coordinate, Coordinate]
    seen: Grade = 0
    slow: Grade = 0


class HomeTable(Table):
    plan: Annotated[int, Field(ge=0, lt=1 << 30)]
    corner_m: tuple[Coordinate, Coordinate]
    spacing_mm: Annotated[int, Field(ge=1, le=0xFFFF)]
    grid: tuple[Side, Side]
    lessons: Annotated[list[_LessonTable], Field(max_length=lessons_image.MAX_KEPT)] = []

    @model_validator(mode="after")
    def _on_the_grid(self) -> Self:
        if len(set(map(self._place, self.lessons))) < len(self.lessons):
            raise ValueError("two lessons are for the same place")
        return self

    def home(self) -> Home | None:
        found = (Lesson(self._place(each), each.seen, each.slow) for each in self.lessons)
        kept = tuple(sorted(each for each in found if each.seen or each.slow))
        x_mm, y_mm = map(milli, self.corner_m)
        return Home(self.plan, x_mm, y_mm, self.spacing_mm, *self.grid, kept) if kept else None

    def _place(self, lesson: _LessonTable) -> int:
        pairs = zip(lesson.at_m, self.corner_m, strict=True)
        column, row = (round(milli(at_m - corner_m) / self.spacing_mm) for at_m, corner_m in pairs)
        place = row * self.grid[0] + column
        if not (0 <= column < self.grid[0] and 0 <= row < self.grid[1] and place < plan.MAX_PLACES):
            raise ValueError(f"the lesson at {list(lesson.at_m)} is off the plan")
        return place


def home_lines(home: Home | None) -> list[str]:
    if home is None:
        return []
    return [
        "[home]  # what it has learned beyond its plan; delete this table to forget it",
        f"plan = {home.mark}",
        f"corner_m = {[home.x_mm / 1000, home.y_mm / 1000]}",
        f"spacing_mm = {home.spacing_mm}",
        f"grid = {[home.columns, home.rows]}",
        "lessons = [  # how surely something is in the way, and how slow the going is: 0 to 15",
        *(
            f"  {{ at_m = {list(home.at_m(each))}, seen = {each.seen}, slow = {each.slow} }},"
            for each in home.lessons
        ),
        "]",
        "",
    ]
