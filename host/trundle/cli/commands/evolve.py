import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.evolve.session import Step
    from trundle.link.board import Board


def command(
    port: options.Port = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="For every generation and best.toml; else a new folder."),
    ] = None,
    start_from: Annotated[
        str | None,
        Option("--from", metavar="POLICY", help="A policy or `random`; else the board's."),
    ] = None,
    minutes: Annotated[
        float, Option(metavar="M", min=1, max=6000, callback=options.finite, help="Of driving.")
    ] = 30,
    paper: Annotated[
        bool, Option("--paper", help="Use the published credit rule and GA alone.")
    ] = False,
    untethered: Annotated[
        bool, Option("--untethered", help="Drive by the button; each plugging in is a generation.")
    ] = False,
    unsafe: options.Unsafe = False,
    ground: options.VirtualGround = "loop",
    scale: options.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Improve a board's policy by driving it. It is replaced only by one that proves better.

    Any key, the button or Ctrl-C ends it, and keeps the best so far.
    """
    from contextlib import suppress

    from trundle.connect import VIRTUAL, connect
    from trundle.errors import InputError
    from trundle.evolve.breeders import Breeder, Offline, Published
    from trundle.evolve.session import BEST, check_folder, evolve, random_start, save_step
    from trundle.evolve.trials import ByButton, OnCable, Stopped, Tester
    from trundle.grounds import load_ground
    from trundle.policy.text import policy_for
    from trundle.sim.exam import Exam

    folder = out or Path(time.strftime("evolved-%Y%m%d-%H%M%S"))
    check_folder(folder)
    if untethered and port == VIRTUAL:
        raise InputError("--untethered needs a cable to pull; it cannot go with --port virtual")
    choose = policy_for(start_from) if start_from and start_from != "random" else None

    steps: list[Step] = []
    with (
        connect(port, ground=load_ground(ground, scale), seed=seed, unsafe=unsafe) as board,
        terminal.key_presses() as keys,
        suppress(Stopped, KeyboardInterrupt),
    ):
        body = board.rover()
        first = choose(body) if choose else random_start(board, seed) if start_from else None
        breeder: Breeder = Published(seed) if paper else Offline(body, seed, jobs)
        tester: Tester = OnCable(board, terminal.operator_for(board.port).free, lambda: not keys())
        if untethered:
            tester = ByButton(board, lambda: _away(board))
        for step in evolve(tester, breeder, Exam(body, seed=seed, jobs=jobs), minutes, first, seed):
            steps.append(step)
            save_step(step, folder)
            output.note(_line(step))
    best = [step.trial.between_failures_m for step in steps if step.best]
    if not best:
        raise KeyboardInterrupt
    replaced = any(step.stored for step in steps)
    lines = [
        f"From {best[0]:.1f} m to {best[-1]:.1f} m between failures; see {folder / BEST}",
        f"{board.name} has {'that policy now' if replaced else 'the policy that it had'}.",
        *["It was ended before a generation had been bred."] * (not steps[-1].generation),
    ]
    trials = [{"generation": s.generation, "kind": s.kind, **s.trial._asdict()} for s in steps]
    for trial in trials:
        del trial["policy"]
    result = {"first_m": best[0], "best_m": best[-1], "replaced": replaced, "folder": str(folder)}
    output.emit(as_json, {**result, "trials": trials}, lines)


def _line(step: "Step") -> str:
    record = step.trial
    verdict = "  stored" if step.stored else "  best" * (step.best and step.kind == "proof")
    return (
        f"{step.driven_s / 60:5.1f} min  generation {step.generation:<3} {step.kind:9}"
        f"{record.path_m:6.1f} m, {record.failures} failures{verdict}  {step.remark}".rstrip()
    )


def _away(board: "Board") -> None:
    from trundle.link.port import SerialPort

    assert isinstance(board.port, SerialPort)
    output.note("Unplug it. The button starts it and stops it. Then plug it in again.")
    board.port.await_replugging()
