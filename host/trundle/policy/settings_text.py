"""The learners' settings as a policy file gives them, made from their declarations in the core."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, create_model

from trundle.files import Table, one_of
from trundle_core.settings import ONE, Learning, Range, RouteLearning, ranges

Settings = TypeVar("Settings", Learning, RouteLearning)


def table_of(settings: type[Settings], **more: Any) -> Any:
    """A model in which each setting is optional, and is read into the core's units."""
    more |= {name: (_type_of(name, each) | None, None) for name, each in ranges(settings).items()}
    return create_model(settings.__name__, __base__=Table, **more)


def given_in(table: Any, defaults: Settings) -> Settings:
    given = {name: getattr(table, name, None) for name in defaults._fields}
    return defaults._replace(**{name: value for name, value in given.items() if value is not None})


def settings_lines(settings: Learning | RouteLearning) -> list[str]:
    pairs = zip(ranges(type(settings)).items(), settings, strict=True)
    return [f"{name} = {_text(each, value)}" for (name, each), value in pairs]


def decimals(places: int) -> AfterValidator:
    def check(number: float) -> float:
        if round(number, places) != number:
            raise ValueError(f"{number} has more than the {places} decimals that the board keeps")
        return number

    return AfterValidator(check)


def fraction_text(value: int, per: int = ONE) -> str:
    """The shortest decimal that reads back as `value` parts in `per`."""
    shortened = (round(value / per, places) for places in range(1, 7))
    return next(repr(number) for number in shortened if round(number * per) == value)


def _type_of(name: str, setting: Range) -> Any:
    most, least, per, words = setting
    if words == (False, True):
        return Annotated[bool, AfterValidator(lambda on: int(on))]
    if words:
        return Annotated[
            str, one_of(name, map(str, words)), AfterValidator(lambda word: words.index(word))
        ]
    bounds = Field(ge=least / per, le=most / per)
    return Annotated[float if per > 1 else int, bounds, AfterValidator(lambda n: round(n * per))]


def _text(setting: Range, value: int) -> str:
    if setting.words:
        return json.dumps(setting.words[value])
    return fraction_text(value, setting.per) if setting.per > 1 else str(value)
