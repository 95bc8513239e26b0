"""The whole path with no hardware: train, deploy, drive, verify, learn a route, run an errand."""

import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from trundle import outputs
from trundle.deploy.install import deploy
from trundle.grounds import Ground, load_ground
from trundle.link.rehearsal import Parity, verify
from trundle.policy import Policy, save_policy
from trundle.report import Results, plots, write_report
from trundle.routes.aboard import BoardLearner
from trundle.routes.learner import begun, plan_task
from trundle.rover import load_rover
from trundle.runs.run import Run
from trundle.runs.task import draw_setups
from trundle.runs.trace import trace_csv
from trundle.sim.evaluate import evaluate
from trundle.training.search import Generation
from trundle.training.trainer import GENERATIONS, train
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_on_board
from trundle.virtual.interpreter import micropython

_VERIFIED = 30_000
_EPISODES = 12

# Given a title and a number of steps (None if unknown), yields a function to call at each step.
Stage = Callable[[str, int | None], AbstractContextManager[Callable[..., None]]]


@dataclass(frozen=True)
class Demo:
    policy: Policy
    runtime: str
    drive: Run
    parity: Parity
    episodes: list[Run]
    errand: Run
    picture: Path
    report: Path


def run_demo(
    folder: Path,
    stage: Stage,
    generations: int = GENERATIONS,
    seed: int = 0,
    jobs: int | None = None,
) -> Demo:
    picture, report, log = folder / "demo.png", folder / "report.html", folder / "drive.csv"
    outputs.check(
        (folder / "policy.toml", outputs.POLICY),
        (log, outputs.TRACE),
        (picture, outputs.PICTURE),
        (report, outputs.REPORT),
    )
    micropython()  # if it cannot be installed, say so before a minute of training
    with stage("Evolving rules", generations) as step:
        training = train(
            generations=generations, seed=seed, jobs=jobs, on_generation=lambda _: step()
        )
    policy = training.policy
    save_policy(policy, folder / "policy.toml")
    if training.interrupted:
        raise KeyboardInterrupt

    room, trap, flat = map(load_ground, ("lounge", "trap", "home:1"))
    task = plan_task(trap, load_rover())
    with tempfile.TemporaryDirectory() as flash, closing(VirtualBoard(Path(flash), room)) as port:
        with stage("Deploying to a virtual board, with mpremote", None):
            deployment = deploy(port, policy, name="demo", unsafe=True)  # no real rover is at risk
        board = deployment.board
        radius_m = board.rover().body.radius_m
        with stage("Driving there for ten minutes, in a room that it has never seen", None):
            (setup,) = draw_setups(room, radius_m, seed=seed, start=room.start)
            drive, _ = drive_on_board(board, setup)
        with stage("Checking that the board decides as the simulator does", _VERIFIED) as step:
            parity = verify(board, policy, _VERIFIED, seed, lambda count: step(by=count))
        with stage("Learning a route out of a trap, on the board", None):
            learner = BoardLearner(board, begun(policy, trap, task), seed)
            episodes = [learner.episode(trap, task) for _ in range(_EPISODES)]
        with stage("Going to the kitchen and back, with a plan that lacks the chairs", None):
            (setup,) = draw_setups(
                flat, radius_m, seed=seed, start="dock", goal="dock", via=["kitchen"], plan=flat
            )
            board.try_out(policy)
            errand, _ = drive_on_board(board, setup)

    assert drive.trace is not None
    outputs.write(log, outputs.TRACE, trace_csv(drive.trace))
    plots.save_figure(_figure(room, drive, trap, episodes, flat, errand, training.history), picture)
    facts = {
        "Driven by": deployment.runtime,
        "Board against simulator": f"{parity.mismatches} mismatches in {parity.decisions:,}",
    }
    beside = {"reflex alone": evaluate(Policy(), [room], start=room.start, seed=seed)}
    write_report(
        Results(
            "The Trundle demo",
            policy,
            grounds=[room, trap, flat],
            runs=[drive, episodes[0], episodes[-1], errand],
            beside=beside,
            history=training.history,
            goal=task.goal,
            facts=facts,
        ),
        report,
    )
    return Demo(policy, deployment.runtime, drive, parity, episodes, errand, picture, report)


def _figure(
    room: Ground,
    drive: Run,
    trap: Ground,
    episodes: list[Run],
    flat: Ground,
    errand: Run,
    history: list[Generation],
) -> Figure:
    figure = Figure(figsize=(12, 9), layout="constrained")
    (toured, driven), (routed, curve) = figure.subplots(2, 2, height_ratios=[1.2, 1])
    assert errand.trace is not None and errand.beliefs is not None
    plots.draw_ground(toured, flat, flat.start)
    plots.draw_path(toured, errand.trace, errand.crashed)
    plots.draw_beliefs(toured, errand.beliefs)
    toured.set_title(f"To the kitchen and back: {errand.end_words}, after {errand.path_m:.0f} m")
    plots.draw_learning_curve(curve, history)
    plots.draw_ground(driven, room, room.start)
    assert drive.trace is not None
    plots.draw_path(driven, drive.trace, drive.crashed)
    driven.set_title(f"The board drove {drive.path_m:.0f} m")
    plots.draw_ground(routed, trap, trap.start, trap.goal)
    for number, colour in ((1, "#adb5bd"), (len(episodes), plots.PATH)):
        run = episodes[number - 1]
        assert run.trace is not None
        label = f"episode {number}: {run.path_m:.1f} m"
        routed.plot(run.trace["x_m"], run.trace["y_m"], color=colour, label=label)
    routed.set_title("It learned a route")
    for axes in (toured, driven, routed):
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=4, fontsize=8, frameon=False
        )
    return figure
