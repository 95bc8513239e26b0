"""What the controller costs on a board: instructions, time, heap and delay."""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from benchmarks.emulator import disagreements, emulate
from benchmarks.leaves import Slot, record_calls
from benchmarks.locked import MICROPYTHON32, run_locked
from benchmarks.processors import PROCESSORS, Processor
from benchmarks.workloads import DRIVING, ROUTING, by_the_paper, hundred_rules, random_rules
from trundle.deploy.extras import plan_file
from trundle.grounds import Point, Pose, load_ground
from trundle.grounds.ground import polygon_ground
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.policy import Policy, load_policy
from trundle.routes.learner import learn_route, plan_task
from trundle.rover import load_rover
from trundle.runs.task import Setup, draw_setups
from trundle.runs.trace import slots_in
from trundle.sim import body as bodies
from trundle.sim.scene import scene_of
from trundle.sim.simulation import Simulation
from trundle.virtual.board import VirtualBoard
from trundle.virtual.provision import provision
from trundle_core import controller, parts, rehearsal, sensing
from trundle_core.protocol import PLAN_FILE, PROGRAM_FILE
from trundle_core.settings import MAX_RULES

_FUZZY = {"fsl", "trail", "prior", "plane", "pilot"}
_ON_A_PLAN = {"beams", "particles", "lessons", "values"}
_SLOT_WORK = {
    "due",
    "record",
    "update",
    "advance",
    "forward_mm_s",
    "swing_mm_s",
    "note",
    "zero",
    "correction",
    "correct",
    "regulate",
    "back",
}


def instructions() -> Iterator[str]:
    """Instructions in the viper functions, not cycles; the bytecode between them is left out."""
    general, specific = hundred_rules(), random_rules(100, random.Random(0), tested=0.67)
    workloads = {
        "LCS, 100 general rules": (by_the_paper(general), DRIVING, 60),
        "LCS, 100 rules, covering": (by_the_paper(specific), DRIVING, 40),
        "FSλL": (load_policy("default"), ROUTING, 220),
    }
    for title, (policy, order, decisions) in workloads.items():
        calls = [call for call in record_calls(policy, order, decisions)[0] if call.decision >= 0]
        for processor in PROCESSORS:
            outcomes = emulate(processor, calls)
            if wrong := disagreements(calls, outcomes):
                raise RuntimeError(f"{processor.march} differs from the host in {wrong}")
            deciding: Counter[int] = Counter()
            worst: Counter[str] = Counter()
            for call, outcome in zip(calls, outcomes, strict=True):
                worst[call.name] = max(worst[call.name], outcome.instructions)
                # The made-up readings draw on the generator too; a decision's few are left out.
                if (call.name not in _SLOT_WORK or call.module in _FUZZY) and call.module != "rng":
                    deciding[call.decision] += outcome.instructions
            slot = 3 * worst["record"] + worst["regulate"]
            slot += sum(worst[name] for name in _SLOT_WORK - {"record"})
            yield (
                f"{title}, {processor.march}: "
                f"match {worst['match']}, vote {worst['vote']} at worst; "
                f"a decision with learning {deciding.total() // decisions} on average, "
                f"{max(deciding.values())} at worst; a slot's own work {slot}"
            )


def errand_slots(setup: Setup) -> list[Slot]:
    """What `home` senses in each slot of a simulated run."""
    simulation, slots = Simulation(load_policy("default"), load_rover("home")), list[Slot]()
    simulation.begin(setup)
    scene, body, brain = scene_of(setup.ground), simulation.body, simulation.brain
    while not brain[parts.STATUS][parts.ENDED] and len(slots) < slots_in(setup.seconds):
        wheels_m_s = controller.left_mm_s(brain) / 1e3, controller.right_mm_s(brain) / 1e3
        bodies.roll(scene, body, *wheels_m_s, bodies.LONGEST_STEP_S)
        readings_mm = [bodies.read(scene, body, sensor) for sensor in range(sensing.SENSORS)]
        slots.append(((*readings_mm, *bodies.take_counts(body)), (bodies.read_gyro(body), 0)))
        rehearsal.feed(brain, *slots[-1])
    return slots


def thinking_instructions(processor: Processor, seconds: float, samples: int) -> tuple[int, int]:
    """The plan's machine code in a slot: the mean, and the worst.

    Counting is slow, so a few calls of each function stand for the rest.
    """
    flat = load_ground("home:2")
    fenced = replace(flat.bare or flat, keep_out=shapely.Point(flat.places["study"]).buffer(0.3))
    (setup,) = draw_setups(flat, 0.1, seconds=seconds, start="dock", goal="kitchen", plan=fenced)
    slots, order = errand_slots(setup), Order.for_trial(setup)
    calls = record_calls(load_policy("default"), order, len(slots), slots=slots)[0]
    kinds = defaultdict(list)
    for call in calls:
        if call.decision >= 0 and call.module in _ON_A_PLAN:
            kinds[call.module, call.name, call.name == "move" and call.result].append(call)
    total, worst = 0.0, Counter[int]()
    for alike in kinds.values():
        sample = alike[:: len(alike) // samples + 1]
        counts = [emulate(processor, [call])[0].instructions for call in sample]
        total += len(alike) * sum(counts) / len(counts)
        for call in alike:
            worst[call.decision] += max(counts)
    return round(total / len(slots)), max(worst.values())


def thinking() -> Iterator[str]:
    for processor in PROCESSORS:
        mean, worst = thinking_instructions(processor, 60, 8)
        yield f"On a plan, {processor.march}: {mean:,} instructions a slot, {worst:,} at worst"


def interpreter_time() -> Iterator[str]:
    decisions = 20_000
    for title, policy, order in (
        ("LCS, 100 rules", by_the_paper(hundred_rules()), DRIVING),
        ("FSλL", load_policy("default"), ROUTING),
    ):
        viper, bytecode = (
            min(run_locked(native, policy, order, decisions)["us"] for _ in range(3)) / decisions
            for native in (True, False)
        )
        yield (
            f"{title}, learning, with its slots and made-up readings, heap locked, 32-bit x86: "
            f"viper {viper:.0f} µs, bytecode {bytecode:.0f} µs a decision "
            f"({bytecode / viper:.1f} times)"
        )


@contextmanager
def virtual_board(
    ground: str, deployed: str | None = None, **options: Any
) -> Iterator[VirtualBoard]:
    with tempfile.TemporaryDirectory() as scratch:
        provision(Path(scratch), deployed, options.get("interpreter"))
        options.setdefault("rover", load_rover(deployed))
        with closing(VirtualBoard(Path(scratch), load_ground(ground), **options)) as world:
            yield world


def heap_bytes(program: bool = False) -> int:
    """With the most rules, a route and a 20 by 20 m plan; less the stand-ins' own."""
    trap = load_ground("trap")
    task = plan_task(trap, load_rover())
    routed, _ = learn_route(load_policy("default"), trap, task, 3)
    hall = polygon_ground("hall", shapely.box(0, 0, 20, 20))
    full = replace(routed, rules=(routed.rules * MAX_RULES)[:MAX_RULES])
    with virtual_board("trap", "home", interpreter=MICROPYTHON32) as world:
        (world.flash / PLAN_FILE[1:]).write_bytes(
            plan_file(hall, 0.1, Pose(1, 1, 0), [Point(3, 1)])
        )
        if program:
            (world.flash / PROGRAM_FILE[1:]).write_text("import rover\nrover.go((3, 1), seconds=9)")
        board = Board(world)
        board.push(full)
        board.drive(Order(30, DRIVING.learning, keep=True, task=task))
        board.drive(Order(9, as_button=True)).check(board.name)
        used = int(board.info()["heap_used"])
        (world.flash / "main.py").write_text(
            "import gc\ngc.collect()\nprint('heap', gc.mem_alloc())"
        )
        world.reset()
        world.wait(1)
        return used - int(world.read(0).split(b"heap")[1].split()[0])


def heap() -> Iterator[str]:
    yield f"The whole firmware, 32-bit: {heap_bytes() / 1024:.1f} KB of heap"
    yield f"And with the library for a program: {heap_bytes(program=True) / 1024:.1f} KB"


def reflex_delay() -> Iterator[str]:
    """A wall is suddenly 15 cm ahead. The time holds the sweep, the ping and the computing."""
    delays_ms = []
    with virtual_board("empty") as world:
        board, circuit = Board(world), world.circuit
        board.push(Policy())
        for trial in range(120):
            circuit.place(Pose(1, 2, 0), trial)
            world.press_button()
            world.wait(1.6 + trial / 1000)
            circuit.body["x"] = 3.75
            began_s = world.now()
            while min(circuit.powers()) > 0:
                world.wait(0.0005)
            delays_ms.append(1000 * (world.now() - began_s))
            board.greet()
            world.wait(0.1)
    yield (
        f"From obstacle to motors: {np.median(delays_ms):.0f} ms median, "
        f"{max(delays_ms):.0f} ms at worst"
    )
