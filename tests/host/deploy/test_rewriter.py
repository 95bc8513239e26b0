"""What the rewriter gives a board means what the source meant."""

import subprocess

import pytest

from trundle.deploy.rewriter import rewrite, without_private_names
from trundle.virtual.interpreter import micropython

HEAD = """from trundle_core.declare import Fields, Layout, const, ptr32
from trundle_core.native import inline, jit, micropython
"""
SUMS = (
    HEAD
    + """
_array = Layout()
FIRST = _array.word(3)
SECOND = _array.word()
DOWN = const(-SECOND)
PAIR = Fields("near:H rest:2B far:H")

@inline
def gap(one, other):
    "Names in a helper are its own module's."
    return one - other + SECOND

@inline
def twice(value):
    return gap(value, 0 - value)

def plain():
    return "stays"
"""
)


def rewritten(text, **options):
    return rewrite({"p/user.py": HEAD + text, "p/sums.py": SUMS}, **options)["p/user.py"]


def result(text):
    names = {}
    exec(rewritten(text).replace("from . import sums", "#"), names)
    return names["result"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from . import sums\nresult = sums.SECOND, sums.DOWN ** 2, 1 - sums.DOWN", (3, 9, 4)),
        ("from . import sums as s\nresult = s.SECOND", 3),
        (
            "from .sums import SECOND as NEXT\nSECOND = const(NEXT + 1)\nresult = SECOND, NEXT",
            (4, 3),
        ),
        ("from .sums import gap\nSECOND = const(100)\nresult = 2 * gap(10 - 1, 4 - 2)", 20),
        (
            "from . import sums\none, other = 1, 9\nresult = sums.gap(other, one), sums.twice(4)",
            (11, 11),
        ),
        ("from .sums import PAIR\nresult = PAIR.far, PAIR.format, PAIR.bytes", (3, "<H2BH", 6)),
        ("from .sums import PAIR\nresult = [PAIR(far=4, rest=[2, 3], near=1)][0]", (1, 2, 3, 4)),
        (
            "N = const(2)\nclass A:\n    pass\na = A()\na.N = 5\nresult = a.N, 'N é', f'{N}'",
            (5, "N é", "2"),
        ),
        ("from typing import Any\n@jit\ndef f():\n    return 1\nresult = f()", 1),
    ],
)
def test_declarations_and_helpers_are_written_in(text, expected):
    assert result(text) == expected


def test_only_what_a_board_needs_is_left_and_lines_keep_their_numbers():
    text = "from . import sums\n@jit\ndef f():\n    x = sums.gap(\n  1,\n  2,\n    )\n"
    text += "    return sums.plain()\n"
    lines = rewritten(text).splitlines()
    assert lines[9] == (HEAD + text).splitlines()[9] == "    return sums.plain()"
    assert rewrite({"p/sums.py": SUMS})["p/sums.py"].split() == [
        "def",
        "plain():",
        "return",
        '"stays"',
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("N = const(1)\ndef f(N):\n    return N", "hides"),
        ("N = const(1)\ndef f():\n    N = 2", "hides"),
        ("from . import sums\ndef f(sums):\n    return sums.SECOND", "hides"),
        ("from .sums import twice\nx = twice(next(numbers))", "called twice"),
        ("from .sums import twice\nx = map(twice, [])", "not there on a board"),
    ],
)
def test_what_would_change_its_meaning_is_refused(text, cause):
    with pytest.raises(SyntaxError, match=cause):
        rewritten(text)


@pytest.mark.parametrize(
    ("viper", "wide", "signed"), [(True, True, True), (True, False, False), (False, True, True)]
)
def test_a_negative_word_keeps_its_sign_on_64_bit_micropython(viper, wide, signed):
    text = """from array import array
@micropython.viper
def half(words: ptr32) -> int:
    words[1] = words[words[2] + 1] >> 1
    return int(words[1] < 0)
words = array("i", [-8, 0, -1 if SIGNED else 0])
words[1] = -8
print(half(words), words[1])
"""
    program = rewritten(text.replace("SIGNED", str(signed)), viper=viper, wide=wide)
    printed = subprocess.check_output([micropython(), "-c", program], text=True)
    assert (printed == "1 -4\n") == signed


def test_a_double_assignment_gains_no_brackets_which_would_allocate():
    text = "from . import sums\ndef f(a):\n    x, y = sums.gap(a, 1), a\n"
    assert rewritten(text).rstrip().endswith(", a")


def test_private_names_are_numbered_and_a_class_keeps_apart_from_its_base():
    base = "class Base:\n    def set(self):\n        self._near = 1\n"
    base += "    def get(self):\n        return self._near\n"
    child = "class Child(Base):\n    def more(self):\n        self._far = self._far_too = 2\n"
    texts, names = [without_private_names(text) for text in (base, child)], {}
    exec("".join(texts), names)
    both = names["Child"]()
    both.set()
    both.more()
    assert (both.get(), len(vars(both))) == (1, 3)
    assert "near" not in texts[0] and "far" not in texts[1]
