"""The whole path with no hardware: train, deploy, drive, verify, learn a route, report."""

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

    room, trap = load_ground("lounge"), load_ground("trap")
    task = plan_task(trap, load_rover())
    with tempfile.TemporaryDirectory() as flash, closing(VirtualBoard(Path(flash), room)) as port:
        with stage("Deploying to a virtual board, with mpremote", None):
            deployment = deploy(port, policy, name="demo", unsafe=True)  # no real rover is at risk
        board = deployment.board
        with stage("Driving there for ten minutes, in a room that it has never seen", None):
            (setup,) = draw_setups(room, board.rover().body.radius_m, seed=seed, start=room.start)
            drive, _ = drive_on_board(board, setup)
        with stage("Checking that the board decides as the simulator does", _VERIFIED) as step:
            parity = verify(board, policy, _VERIFIED, seed, lambda count: step(by=count))
        with stage("Learning a route out of a trap, on the board", None):
            learner = BoardLearner(board, begun(policy, trap, task), seed)
            episodes = [learner.episode(trap, task) for _ in range(_EPISODES)]

    assert drive.trace is not None
    outputs.write(log, outputs.TRACE, trace_csv(drive.trace))
    plots.save_figure(_figure(room, drive, trap, episodes, training.history), picture)
    facts = {
        "Driven by": deployment.runtime,
        "Board against simulator": f"{parity.mismatches} mismatches in {parity.decisions:,}",
    }
    beside = {"reflex alone": evaluate(Policy(), [room], start=room.start, seed=seed)}
    write_report(
        Results(
            "The Trundle demo",
            policy,
            grounds=[room, trap],
            runs=[drive, episodes[0], episodes[-1]],
            beside=beside,
            history=training.history,
            goal=task.goal,
            facts=facts,
        ),
        report,
    )
    return Demo(policy, deployment.runtime, drive, parity, episodes, picture, report)


def _figure(
    room: Ground, drive: Run, trap: Ground, episodes: list[Run], history: list[Generation]
) -> Figure:
    figure = Figure(figsize=(13, 4.3), layout="constrained")
    curve, driven, routed = figure.subplots(1, 3, width_ratios=[0.8, 1.1, 1.1])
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
    for axes in (driven, routed):
        axes.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=4, fontsize=8, frameon=False
        )
    return figure
