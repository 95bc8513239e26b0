"""A policy as bytes, for the link and the board's flash. docs/formats.md gives the layout.

Viper checks no bounds, so `check` refuses whatever could lead an engine out of its array.
"""

import struct
from binascii import crc32

from . import controller, fsl, fsl_image, lcs, sensing
from .native import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .controller import Brain

# An image has the first version that can hold it. The second adds the route's ground.
_PLAIN = const(1)
_WITH_GROUND = const(2)

_MAGIC = b"TRPL"
_HEAD = "<4sB24H%dHH" % lcs.SETTINGS  # noqa: UP031
_HEAD_BYTES = struct.calcsize(_HEAD)
_RULE = "<HHIH"  # care, value, action << 24 | strength, baseline
_RULE_BYTES = const(10)
_GROUND_BYTES = const(4)
_CRC_BYTES = const(4)
_THRESHOLDS = const(24)

MAX_BYTES = (
    _HEAD_BYTES + lcs.MAX_RULES * _RULE_BYTES + fsl_image.MAX_BYTES + _GROUND_BYTES + _CRC_BYTES
)


def dump(brain: "Brain", buffer: bytearray) -> memoryview:
    """The brain's policy, with all that it has learned, in a buffer of MAX_BYTES."""
    senses, rules = brain[controller.SENSES], brain[controller.RULES]
    count = int(rules[lcs.COUNT])
    fuzzy, route = brain[controller.FUZZY_RULES], brain[controller.ROUTE]
    version, end = _PLAIN, _rules_end(count) + fsl_image.size(fuzzy, route)
    if fuzzy[fsl.GROUND]:
        struct.pack_into("<I", buffer, end, fuzzy[fsl.GROUND])
        version, end = _WITH_GROUND, end + _GROUND_BYTES
    data = memoryview(buffer)[: end + _CRC_BYTES]
    fsl_image.dump(fuzzy, route, data, _rules_end(count))
    head = sensing.levels(senses)
    head += [rules[setting] for setting in range(lcs.SETTINGS)]
    head.append(count)
    struct.pack_into(_HEAD, data, 0, _MAGIC, version, *head)
    for number in range(count):
        care, value, action, strength, baseline = lcs.row(rules, number)
        at = _rules_end(number)
        struct.pack_into(_RULE, data, at, care, value, action << 24 | strength, baseline)
    struct.pack_into("<I", data, len(data) - _CRC_BYTES, crc32(data[:-_CRC_BYTES]))
    return data


def check(data: memoryview) -> None:
    """Raise ValueError, naming the cause, unless `data` is a whole and sound policy."""
    if len(data) < _HEAD_BYTES + _CRC_BYTES or bytes(data[:4]) != _MAGIC:
        raise ValueError("not a policy")
    end = len(data) - _CRC_BYTES
    if struct.unpack_from("<I", data, end)[0] != crc32(data[:end]):
        raise ValueError("policy checksum is wrong")
    if data[4] == _WITH_GROUND:
        end -= _GROUND_BYTES
    elif data[4] != _PLAIN:
        raise ValueError("policy is from a newer Trundle")
    if _ground(data) > fsl.MAX_GROUND:
        raise ValueError("policy has a route setting out of range")
    thresholds, settings, count = _head(data)
    if count > lcs.MAX_RULES:
        raise ValueError("policy has the wrong length")
    fsl_image.check(data, _rules_end(count), end)
    if min(thresholds) < 1 or max(thresholds) > sensing.FAR_MM:
        raise ValueError("policy has a level out of range")
    if (
        max(settings[: lcs.TEMPERATURE]) > lcs.ONE
        or settings[lcs.TEMPERATURE] < 1
        or settings[lcs.SELECTION] > lcs.ROULETTE
        or settings[lcs.BASELINE_KIND] > lcs.FIXED
        or settings[lcs.SHARED_BASELINE] > lcs.ONE
        or not 1 <= settings[lcs.POPULATION] <= lcs.MAX_RULES
        or settings[lcs.MUTATE_ON_FAILURE] > 1
        or settings[lcs.CREDIT] > lcs.BLAME
    ):
        raise ValueError("policy has a setting out of range")
    for number in range(count):
        care, value, action, strength, baseline = _rule(data, number)
        if (
            value & care != value
            or action > 4
            or not 1 <= strength <= lcs.MAX_STRENGTH
            or baseline > lcs.ONE
        ):
            raise ValueError("policy has a rule out of range")


def load(brain: "Brain", data: memoryview) -> None:
    """Replace the brain's policy, or raise ValueError and change nothing."""
    check(data)
    senses, rules = brain[controller.SENSES], brain[controller.RULES]
    thresholds, settings, count = _head(data)
    sensing.set_levels(senses, thresholds)
    for setting, value in enumerate(settings):
        rules[setting] = value
    lcs.fill(rules, (_rule(data, number) for number in range(count)))
    fsl_image.load(brain[controller.FUZZY_RULES], brain[controller.ROUTE], data, _rules_end(count))
    brain[controller.FUZZY_RULES][fsl.GROUND] = _ground(data)


def _ground(data: memoryview) -> int:
    at = len(data) - _CRC_BYTES - _GROUND_BYTES
    return struct.unpack_from("<I", data, at)[0] if data[4] == _WITH_GROUND else 0


def _rules_end(count: int) -> int:
    return _HEAD_BYTES + count * _RULE_BYTES


def _head(data: memoryview) -> "tuple[tuple[int, ...], tuple[int, ...], int]":
    fields = struct.unpack_from(_HEAD, data)[2:]
    return fields[:_THRESHOLDS], fields[_THRESHOLDS:-1], fields[-1]


def _rule(data: memoryview, number: int) -> "tuple[int, int, int, int, int]":
    care, value, both, baseline = struct.unpack_from(_RULE, data, _rules_end(number))
    return care, value, both >> 24, both & 0xFFFFFF, baseline
