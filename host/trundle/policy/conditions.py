"""A rule's condition in words, a sensor at a time.

The core tests a sensor's two bits with 0, 1 or #, which can name one level, or four of the pairs.
Any other set of levels takes two such tests. A rule as it is written is then held as several, of
which at most one matches at a time, so that they vote as one.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from trundle.policy.model import Rule
from trundle.rover import SENSOR_NAMES
from trundle.spelling import unknown

LevelSet = frozenset[int]

LEVEL_WORDS = ("very close", "close", "far", "very far")
SHIFTS = {name: 14 - 2 * number for number, name in enumerate(SENSOR_NAMES)}

_ANY = frozenset(range(len(LEVEL_WORDS)))
_TESTS = {  # as care and value, the widest first
    frozenset(level for level in _ANY if level & care == value): (care, value)
    for care, value in [(0, 0), (2, 0), (2, 2), (1, 0), (1, 1), *((3, level) for level in _ANY)]
}
_PHRASES = {
    phrase: frozenset(levels)
    for level, words in enumerate(LEVEL_WORDS)
    for phrase, levels in {
        words: [level],
        f"not {words}": _ANY - {level},
        f"{words} or nearer": range(level + 1),
        f"{words} or closer": range(level + 1),
        f"{words} or further": range(level, len(_ANY)),
        f"{words} or farther": range(level, len(_ANY)),
    }.items()
}
_SUGGESTED = (
    *LEVEL_WORDS,
    "very close or close",
    "far or very far",
    "close or nearer",
    "not very far",
)


class Sentence(NamedTuple):
    """A rule as a person would write it, and the core's rules that hold it."""

    when: dict[str, LevelSet]
    parts: tuple[Rule, ...]

    @property
    def action(self) -> int:
        return self.parts[0].action

    @property
    def strength(self) -> int:
        return self.parts[0].strength


def levels_of(typed: str) -> LevelSet:
    """Raises ValueError if the words name none."""
    words = " ".join(typed.lower().split())
    with suppress(KeyError):
        return _PHRASES.get(words) or frozenset().union(*(_PHRASES[w] for w in words.split(" or ")))
    raise ValueError(unknown("level", typed, _SUGGESTED))


def level_words(levels: LevelSet) -> str:
    if len(others := _ANY - levels) == 1:
        return f"not {LEVEL_WORDS[min(others)]}"
    return " or ".join(LEVEL_WORDS[level] for level in sorted(levels))


def condition_words(rule: Rule) -> dict[str, str]:
    return {name: level_words(levels) for name, levels in sentence_of(rule).when.items()}


def condition_bits(when: Mapping[str, LevelSet]) -> list[tuple[int, int]]:
    """The care and value bits of each of the core's rules for a condition."""
    choices = (
        [(care << SHIFTS[name], value << SHIFTS[name]) for care, value in _tests_for(levels)]
        for name, levels in when.items()
    )
    return [
        (sum(care for care, _ in tests), sum(value for _, value in tests))
        for tests in product(*choices)
    ]


def sentence_of(rule: Rule) -> Sentence:
    when = {
        name: frozenset(
            level for level in _ANY if level & rule.care >> shift == rule.value >> shift & 3
        )
        for name, shift in SHIFTS.items()
    }
    return Sentence({name: levels for name, levels in when.items() if levels != _ANY}, (rule,))


def sentences(rules: Iterable[Rule]) -> list[Sentence]:
    """The rules as they were written: neighbours that `condition_bits` has parted are joined."""
    joined: list[Sentence] = []
    for sentence in map(sentence_of, rules):
        while joined and (both := _joined(joined[-1], sentence)):
            sentence = both
            joined.pop()
        joined.append(sentence)
    return joined


def _tests_for(levels: LevelSet) -> list[tuple[int, int]]:
    widest = next(each for each in _TESTS if each <= levels)
    return [_TESTS[widest], *(_tests_for(levels - widest) if levels - widest else [])]


def _joined(one: Sentence, other: Sentence) -> Sentence | None:
    if one.parts[0][2:] != other.parts[0][2:] or one.when.keys() != other.when.keys():
        return None
    differing = [name for name in one.when if one.when[name] != other.when[name]]
    if len(differing) != 1:
        return None
    first, second = one.when[differing[0]], other.when[differing[0]]
    if first & second or first | second in _TESTS:
        return None
    return Sentence(one.when | {differing[0]: first | second}, one.parts + other.parts)
