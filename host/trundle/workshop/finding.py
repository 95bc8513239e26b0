"""What a check has found."""

from typing import NamedTuple

from trundle_core import sensing


class Finding(NamedTuple):
    subject: str
    seen: str
    advice: str = ""  # empty when all is well
    tried: bool = True

    @property
    def ok(self) -> bool:
        return not self.advice


def reading_text(reading_mm: int) -> str:
    words = {sensing.NOTHING: "nothing in reach", sensing.DEAD: "dead"}
    return words.get(reading_mm, f"{reading_mm / 1000:.2f} m" if reading_mm >= 0 else "no answer")
