"""Decimals in a policy file, which the board keeps as whole numbers."""

from typing import Annotated

from pydantic import AfterValidator, Field

from trundle_core import lcs

Rate = Annotated[float, Field(ge=0, le=1)]


def decimals(places: int) -> AfterValidator:
    def check(number: float) -> float:
        if round(number, places) != number:
            raise ValueError(f"{number} has more than the {places} decimals that the board keeps")
        return number

    return AfterValidator(check)


def fraction_text(value: int, scale: int = lcs.ONE) -> str:
    """The shortest decimal that reads back as `value` parts in `scale`."""
    shortened = (round(value / scale, places) for places in range(1, 7))
    return next(repr(number) for number in shortened if round(number * scale) == value)
