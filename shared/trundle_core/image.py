"""A policy as bytes, for the link and the board's flash. docs/formats.md gives the layout.

Viper checks no bounds, so `check` refuses whatever could lead an engine out of its array.
"""

import struct
from binascii import crc32

from . import footprints, fsl, fsl_image, lcs, lessons, lessons_image, parts, plan, sensing
from .actions import RULE_ACTIONS
from .declare import Brain, Fields, const
from .settings import LCS_LIMITS, MAX_RULES, ONE

# An image has the first version that can hold it. The second adds the route's ground, the third
# adds lessons too, and the fourth whether it is curious.
_PLAIN = const(1)
_WITH_GROUND = const(2)
_WITH_LESSONS = const(3)
_WITH_CURIOSITY = const(4)

_MAGIC = const(int.from_bytes(b"TRPL", "little"))
_HEAD = Fields(
    f"magic:I version:B levels_mm:{sensing.SENSORS * sensing.THRESHOLDS}H "
    f"settings:{lcs.SETTINGS}H rules:H"
)
_RULE = Fields("care:H value:H action_and_strength:I baseline:H")
_STRENGTH_BITS = const(24)
_SWITCH_BYTES = const(1)
_WORD = Fields("word:I")  # the ground, or the CRC that ends the image

MAX_BYTES = const(
    _HEAD.bytes
    + MAX_RULES * _RULE.bytes
    + fsl_image.MAX_BYTES
    + lessons_image.MAX_BYTES
    + 2 * _WORD.bytes
    + _SWITCH_BYTES
)


def checksum(data: bytes | memoryview) -> int:
    """The CRC that ends an image, or 0 for none."""
    return _word_before(data, len(data)) if len(data) >= _WORD.bytes else 0


def dump(brain: Brain, buffer: bytearray) -> memoryview:
    """The brain's policy, with all that it has learned, in a buffer of MAX_BYTES."""
    rules, fuzzy = brain[parts.RULES], brain[parts.FUZZY_RULES]
    count = int(rules[lcs.COUNT])
    version = _WITH_GROUND if fuzzy[fsl.GROUND] else _PLAIN
    if lessons.next_learned(brain[parts.LESSONS], 0, 1) < plan.MAX_PLACES:
        version = _WITH_LESSONS
    if brain[parts.FOOTPRINTS][footprints.CURIOUS]:
        version = _WITH_CURIOSITY
    head = _HEAD(
        magic=_MAGIC,
        version=version,
        levels_mm=sensing.levels(brain[parts.SENSES]),
        settings=[rules[setting] for setting in range(lcs.SETTINGS)],
        rules=count,
    )
    struct.pack_into(_HEAD.format, buffer, 0, *head)
    for number in range(count):
        care, value, action, strength, baseline = lcs.row(rules, number)
        both = action << _STRENGTH_BITS | strength
        struct.pack_into(_RULE.format, buffer, _rules_end(number), care, value, both, baseline)
    end = fsl_image.dump(fuzzy, brain[parts.ROUTE], buffer, _rules_end(count))
    if version >= _WITH_GROUND:
        struct.pack_into(_WORD.format, buffer, end, fuzzy[fsl.GROUND])
        end += _WORD.bytes
    if version >= _WITH_LESSONS:
        end = lessons_image.dump(brain[parts.LESSONS], buffer, end)
    if version >= _WITH_CURIOSITY:
        buffer[end] = 1
        end += _SWITCH_BYTES
    struct.pack_into(_WORD.format, buffer, end, crc32(memoryview(buffer)[:end]))
    return memoryview(buffer)[: end + _WORD.bytes]


def check(data: memoryview) -> None:
    """Raise ValueError, naming the cause, unless `data` is a whole and sound policy."""
    end = len(data) - _WORD.bytes
    if end < _HEAD.bytes or _word_before(data, _WORD.bytes) != _MAGIC:
        raise ValueError("not a policy")
    if checksum(data) != crc32(data[:end]):
        raise ValueError("policy checksum is wrong")
    head = struct.unpack_from(_HEAD.format, data)
    if not _PLAIN <= head[_HEAD.version] <= _WITH_CURIOSITY:
        raise ValueError("policy is from a newer Trundle")
    if head[_HEAD.version] >= _WITH_CURIOSITY:
        end -= _SWITCH_BYTES
    if head[_HEAD.version] >= _WITH_LESSONS:
        end = max(lessons_image.check(data, end), _HEAD.bytes)
    if head[_HEAD.version] >= _WITH_GROUND:
        if _word_before(data, end) > fsl.MAX_GROUND:
            raise ValueError("policy has a route setting out of range")
        end -= _WORD.bytes
    if head[_HEAD.rules] > MAX_RULES:
        raise ValueError("policy has the wrong length")
    fsl_image.check(data, _rules_end(head[_HEAD.rules]), end)
    if not all(0 < mm <= sensing.FAR_MM for mm in head[_HEAD.levels_mm : _HEAD.settings]):
        raise ValueError("policy has a level out of range")
    if not fsl_image.within(head[_HEAD.settings :], LCS_LIMITS):
        raise ValueError("policy has a setting out of range")
    for number in range(head[_HEAD.rules]):
        care, value, action, strength, baseline = _rule(data, number)
        sound = value & care == value and action < RULE_ACTIONS and baseline <= ONE
        if not sound or not 1 <= strength <= lcs.MAX_STRENGTH:
            raise ValueError("policy has a rule out of range")


def load(brain: Brain, data: memoryview) -> None:
    """Replace the brain's policy, or raise ValueError and change nothing."""
    check(data)
    rules, fuzzy = brain[parts.RULES], brain[parts.FUZZY_RULES]
    head = struct.unpack_from(_HEAD.format, data)
    sensing.set_levels(brain[parts.SENSES], head[_HEAD.levels_mm : _HEAD.settings])
    for setting in range(lcs.SETTINGS):
        rules[setting] = head[_HEAD.settings + setting]
    lcs.fill(rules, (_rule(data, number) for number in range(head[_HEAD.rules])))
    fsl_image.load(fuzzy, brain[parts.ROUTE], data, _rules_end(head[_HEAD.rules]))
    lessons.forget(brain[parts.LESSONS])
    end, curious = len(data) - _WORD.bytes, 0
    if head[_HEAD.version] >= _WITH_CURIOSITY:
        end -= _SWITCH_BYTES
        curious = data[end]
    brain[parts.FOOTPRINTS][footprints.CURIOUS] = curious
    start = end
    if head[_HEAD.version] >= _WITH_LESSONS:
        start = lessons_image.check(data, end)
        lessons_image.load(brain[parts.LESSONS], data, start, end)
    if head[_HEAD.version] >= _WITH_GROUND:
        fuzzy[fsl.GROUND] = _word_before(data, start)


def _word_before(data: bytes | memoryview, end: int) -> int:
    return int(struct.unpack_from(_WORD.format, data, end - _WORD.bytes)[0])


def _rules_end(count: int) -> int:
    return _HEAD.bytes + count * _RULE.bytes


def _rule(data: memoryview, number: int) -> tuple[int, int, int, int, int]:
    care, value, both, baseline = struct.unpack_from(_RULE.format, data, _rules_end(number))
    return care, value, both >> _STRENGTH_BITS, both & ((1 << _STRENGTH_BITS) - 1), baseline
