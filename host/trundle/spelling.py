"""What to say of a word that is not known."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_SLIP = 0.75  # two words at least so alike differ by a slip of the finger


def unknown(kind: str, word: str, known: Iterable[str]) -> str:
    """A message that suggests the word meant, or else lists them all."""
    choices = list(known)
    meant = suggestion(word, choices)
    hint = f"did you mean {meant!r}?" if meant else "use one of: " + ", ".join(choices)
    return f"unknown {kind} {word[:60]!r}; {hint}"


def suggestion(word: str, known: Iterable[str]) -> str | None:
    """Only a mere respelling is suggested. A word that is merely similar may mean the opposite."""
    typed = _parts(word[:60])
    fitting = [choice for choice in known if _respells(typed, _parts(choice))]
    return fitting[0] if len(fitting) == 1 else None


def _parts(word: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", word.lower())


def _respells(typed: list[str], right: list[str]) -> bool:
    if "".join(typed) == "".join(right):
        return True
    without_unit = [part for part in right if part not in ("m", "mm", "s", "v", "deg")]
    return any(
        len(typed) == len(form) and all(map(_slipped, typed, form))
        for form in (right, without_unit)
    )


def _slipped(typed: str, right: str) -> bool:
    if right.isdigit():
        return typed == right
    return sorted(typed) == sorted(right) or SequenceMatcher(None, typed, right).ratio() >= _SLIP
