import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.evolution.session import Step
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

    from trundle import outputs
    from trundle.connect import VIRTUAL, connect
    from trundle.errors import InputError
    from trundle.evolution.breeders import Breeder, Offline, Published
    from trundle.evolution.session import evolve, random_start
    from trundle.evolution.trials import ByButton, OnCable, Stopped, Tester
    from trundle.grounds import load_ground
    from trundle.policy import load_policy, save_policy
    from trundle.sim.exam import Exam

    folder = out or Path(time.strftime("evolved-%Y%m%d-%H%M%S"))
    outputs.check((folder / "best.toml", outputs.POLICY))
    if (folder / "best.toml").exists() or any(folder.glob("generation-*.toml")):
        raise InputError(f"{folder}: holds an earlier session; name another folder")
    if untethered and port == VIRTUAL:
        raise InputError("--untethered needs a cable to pull; it cannot go with --port virtual")
    first = load_policy(start_from) if start_from and start_from != "random" else None

    steps: list[Step] = []
    with (
        connect(port, ground=load_ground(ground, scale), seed=seed, unsafe=unsafe) as board,
        terminal.key_presses() as keys,
        suppress(Stopped, KeyboardInterrupt),
    ):
        first, body = random_start(board, seed) if start_from == "random" else first, board.rover()
        breeder: Breeder = Published(seed) if paper else Offline(body, seed, jobs)
        tester: Tester = OnCable(board, terminal.operator_for(board.port).free, lambda: not keys())
        if untethered:
            tester = ByButton(board, _away)
        for step in evolve(tester, breeder, Exam(body, seed=seed, jobs=jobs), minutes, first, seed):
            steps.append(step)
            if step.kind in ("start", "learning"):
                save_policy(step.policy, folder / f"generation-{step.generation:04}.toml")
            if step.best:
                save_policy(step.policy, folder / "best.toml")
            output.note(_line(step))
    best = [step.record.between_failures_m for step in steps if step.best]
    if not best:
        raise KeyboardInterrupt
    replaced = any(step.stored for step in steps)
    lines = [
        f"From {best[0]:.1f} m to {best[-1]:.1f} m between failures; see {folder / 'best.toml'}",
        f"{board.name} has {'that policy now' if replaced else 'the policy that it had'}.",
        *["It was ended before a generation had been bred."] * (not steps[-1].generation),
    ]
    trials = [{"generation": s.generation, "kind": s.kind, **s.record._asdict()} for s in steps]
    result = {"first_m": best[0], "best_m": best[-1], "replaced": replaced, "folder": str(folder)}
    output.emit(as_json, {**result, "trials": trials}, lines)


def _line(step: "Step") -> str:
    record = step.record
    verdict = "  stored" if step.stored else "  best" * (step.best and step.kind == "proof")
    return (
        f"{step.driven_s / 60:5.1f} min  generation {step.generation:<3} {step.kind:9}"
        f"{record.path_m:6.1f} m, {record.failures} failures{verdict}  {step.remark}".rstrip()
    )


def _away(board: "Board") -> "Board":
    from trundle.link.port import SerialPort

    assert isinstance(board.port, SerialPort)
    output.note("Unplug it. The button starts it and stops it. Then plug it in again.")
    board.port.await_replugging()
    board.greet()
    return board
