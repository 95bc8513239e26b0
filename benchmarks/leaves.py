"""Every call that a run makes to a viper function, with the arrays before and after it."""

import importlib
import sys
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import CodeType, FrameType, ModuleType, SimpleNamespace
from typing import Any

import trundle_core
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.policy.brain import to_image
from trundle.rover import load_rover
from trundle.rover.integers import core_setup
from trundle_core.parts import CHART, FRAME

_PACKAGE = "watched_core"

Slot = tuple[Sequence[int], Sequence[int]]  # for `rehearsal.feed`


@dataclass(frozen=True)
class Call:
    decision: int  # that it led up to, counting from 0; -1 outside the run
    module: str
    name: str
    arguments: list[int | bytes]
    result: int
    after: list[int | bytes]


def record_calls(
    policy: Policy,
    order: Order,
    decisions: int,
    lines: Counter[int] | None = None,
    slots: Sequence[Slot] = (),
) -> tuple[list[Call], list[int]]:
    """Runs a second copy of the core as plain Python. Also returns that brain's digest.

    `lines` counts, by decision, the lines run that a board would interpret as bytecode.
    Given `slots`, it is fed those in place of made-up readings, and each counts as a decision.
    """
    interpreted: set[CodeType] = set()
    calls: list[Call] = []
    decision = -1

    # Most calls leave the large arrays as they were, so one copy of each will do.
    shared = cache(bytes)

    def frozen(arguments: tuple[Any, ...]) -> list[int | bytes]:
        return [int(each) if isinstance(each, int) else shared(bytes(each)) for each in arguments]

    def viper(function: Callable[..., int]) -> Callable[..., int]:
        def watched(*arguments: Any) -> int:
            before, result = frozen(arguments), function(*arguments)
            module = function.__module__.rpartition(".")[2]
            calls.append(
                Call(decision, module, function.__name__, before, result, frozen(arguments))
            )
            return result

        return watched

    def bytecode(function: Callable[..., Any]) -> Callable[..., Any]:
        interpreted.add(function.__code__)
        return function

    def count_line(frame: FrameType, event: str, _: Any) -> Any:
        if lines is not None and event == "line":
            lines[decision] += 1
        return count_line if frame.f_code in interpreted else None

    package, native = ModuleType(_PACKAGE), ModuleType("native")
    package.__path__ = trundle_core.__path__
    vars(native).update(
        jit=bytecode,
        micropython=SimpleNamespace(viper=viper),
        inline=lambda function: function,
        octets=bytearray,
        words=lambda count: array("i", [0] * count),
    )
    sys.modules |= {_PACKAGE: package, f"{_PACKAGE}.native": native}
    try:
        rehearsal, controller, exercise, image, plan = (
            importlib.import_module(f"{_PACKAGE}.{name}")
            for name in ("rehearsal", "controller", "exercise", "image", "plan")
        )
    finally:
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]
    brain, scene = controller.create(core_setup(load_rover("home"))), exercise.create()
    image.load(brain, memoryview(to_image(policy)))
    if order.errand:
        chart = order.errand.chart.image()
        brain[CHART][: len(chart)] = chart
        plan.adopt(brain[FRAME], brain[CHART])
    rehearsal.follow(brain, order.fields())
    exercise.start(scene, order.seed)
    sys.settrace(count_line)
    for decision in range(decisions):
        if slots:
            rehearsal.feed(brain, *slots[decision])
        else:
            exercise.next_decision(brain, scene)
    sys.settrace(None)
    decision = -1
    image.dump(brain, bytearray(image.MAX_BYTES))
    return calls, rehearsal.digest(brain)
