"""A rule's ternary condition in words, a sensor at a time."""

from collections.abc import Mapping

from trundle.policy.model import Rule
from trundle.rover import SENSOR_NAMES

# Each sensor's two positions, as (care, value). Two #s are no condition at all.
PATTERNS = {
    "very close": (0b11, 0b00),
    "close": (0b11, 0b01),
    "far": (0b11, 0b10),
    "very far": (0b11, 0b11),
    "very close or close": (0b10, 0b00),
    "far or very far": (0b10, 0b10),
    "very close or far": (0b01, 0b00),
    "close or very far": (0b01, 0b01),
}
_WORDS = {pattern: words for words, pattern in PATTERNS.items()}
SHIFTS = {name: 14 - 2 * number for number, name in enumerate(SENSOR_NAMES)}


def condition_words(rule: Rule) -> dict[str, str]:
    return {
        name: _WORDS[rule.care >> shift & 3, rule.value >> shift & 3]
        for name, shift in SHIFTS.items()
        if rule.care >> shift & 3
    }


def condition_bits(words: Mapping[str, str]) -> tuple[int, int]:
    """The care and value bits of a condition."""
    care = sum(PATTERNS[level][0] << SHIFTS[name] for name, level in words.items())
    value = sum(PATTERNS[level][1] << SHIFTS[name] for name, level in words.items())
    return care, value
