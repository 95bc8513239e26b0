from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from trundle.cli import options, output


def command(
    policy: options.PolicyName,
    grounds: Annotated[list[str], Argument(metavar="GROUND...", help=options.GROUND_HELP)],
    runs: Annotated[int, Option(metavar="N", min=1, max=10_000, help="Runs on each ground.")] = 1,
    seconds: options.Seconds = 600,
    start: options.Start = None,
    goal: options.Goal = None,
    goal_radius: options.GoalRadius = 0.3,
    port: Annotated[
        str | None, Option(metavar="virtual", help="Let the firmware drive, on the virtual board.")
    ] = None,
    traces: options.Traces = None,
    report: Annotated[
        Path | None, Option(metavar="HTML", help="Write a report, with replays, here.")
    ] = None,
    ideal: Annotated[bool, Option("--ideal", help="Simulate a rover with no noise.")] = False,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Score a policy without learning, with the reflex alone beside it."""
    from trundle.cli import runs as show
    from trundle.errors import InputError
    from trundle.grounds import load_grounds
    from trundle.policy import Policy, load_policy
    from trundle.report import Results, check_report_path, sources, write_report
    from trundle.rover import load_rover
    from trundle.sim.body import IDEAL, NOISY
    from trundle.sim.evaluate import evaluate

    if port not in (None, "virtual"):
        raise InputError(
            "a score needs the true pose, which only --port virtual has; "
            f"to run the rover on {port}, use `trundle drive`"
        )
    if port and ideal:
        raise InputError("--ideal is for the simulator; it cannot go with --port")
    rules, places, body = load_policy(policy), load_grounds(grounds, scale), load_rover(rover)
    show.check_trace_folder(traces)
    check_report_path(report)
    with ExitStack() as stack:
        step = stack.enter_context(output.progress("Driving", 2 * runs * len(places)))
        plan: dict[str, Any] = {
            "runs": runs,
            "seconds": seconds,
            "start": options.pose(start),
            "goal": options.point(goal),
            "goal_radius_m": goal_radius,
            "seed": seed,
            "on_run": lambda _: step(),
        }
        if port:
            from trundle.connect import connect
            from trundle.virtual.evaluate import evaluate_on_board

            board = stack.enter_context(connect(port, rover=rover, fresh=True))
            driven, alone = (evaluate_on_board(board, p, places, **plan) for p in (rules, Policy()))
        else:
            plan |= {"rover": body, "noise": IDEAL if ideal else NOISY, "jobs": jobs}
            driven = evaluate(rules, places, keep_traces=bool(traces or report), **plan)
            alone = evaluate(Policy(), places, **plan)
    baseline = "prior and reflex alone" if goal else "reflex alone"
    if report:
        title = f"{policy} on {' '.join(grounds)}"
        facts = {"Driven by": "the virtual board" if port else "the simulator"}
        aim: dict[str, Any] = {"goal": plan["goal"], "goal_radius_m": goal_radius, "facts": facts}
        write_report(Results(title, rules, body, places, driven, {baseline: alone}, **aim), report)
    output.emit(
        as_json,
        {
            **show.summary(driven),
            "reflex_alone": {**show.summary(alone), "runs": show.run_records(alone, None)},
            **sources(
                "evaluate", policy, rover, scale, goal=plan["goal"], goal_radius_m=goal_radius
            ),
            "runs": show.run_records(driven, traces),
        },
        show.run_lines(driven) + show.summary_lines({policy: driven, baseline: alone}),
    )
