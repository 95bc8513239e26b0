from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from trundle.cli import options, output


def command(
    policy: options.PolicyName,
    grounds: Annotated[list[str], Argument(metavar="GROUND...", help=options.GROUND_HELP)],
    runs: options.Runs = 1,
    seconds: options.Seconds = 600,
    start: options.Start = None,
    goals: options.Goals = None,
    plan: options.Plan = None,
    goal_radius: options.GoalRadius = 0.3,
    port: Annotated[
        str | None, Option(metavar="virtual", help="Let the firmware drive, on the virtual board.")
    ] = None,
    traces: options.Traces = None,
    report: Annotated[
        Path | None, Option(metavar="HTML", help="Write a report, with replays, here.")
    ] = None,
    ideal: Annotated[bool, Option("--ideal", help="Short for --noise ideal.")] = False,
    noise: options.NoiseName = "typical",
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Score a policy without learning, with the reflex alone beside it."""
    from trundle import outputs
    from trundle.cli import runs as show
    from trundle.errors import InputError
    from trundle.grounds import Point, load_grounds
    from trundle.grounds.names import files_of, ground_names, load_plans
    from trundle.grounds.places import with_places
    from trundle.policy import Policy, load_policy
    from trundle.report import Results, write_report
    from trundle.report.replays import Collector
    from trundle.report.saved import sources
    from trundle.rover import load_rover
    from trundle.runs.folder import TraceFolder
    from trundle.runs.run import Run
    from trundle.runs.task import check_runs
    from trundle.sim.evaluate import evaluate
    from trundle.sim.noise import load_noise

    if port not in (None, "virtual"):
        raise InputError(
            "a score needs the true pose, which only --port virtual has; "
            f"to run the rover on {port}, use `trundle drive`"
        )
    if ideal and noise not in ("typical", "ideal"):
        raise InputError("give --ideal or --noise, not both")
    errors = load_noise("ideal" if ideal else noise)
    check_runs(runs, len(ground_names(grounds)))
    body = load_rover(rover)
    rules, places = load_policy(policy, body), load_grounds(grounds, scale)
    first, stops, plans = (
        options.pose(start),
        options.points(goals),
        load_plans(plan, places, scale),
    )
    goal = stops[-1] if stops else None
    aim: dict[str, Any] = {
        "goal": goal if isinstance(goal, Point) else None,
        "goal_radius_m": goal_radius,
    }
    folder, kept = TraceFolder(traces), Collector(runs * len(places))
    outputs.check(*folder.outputs(), (report, outputs.REPORT), inputs=files_of(places, plans))
    with ExitStack() as stack:
        step = stack.enter_context(output.progress("Driving", 2 * runs * len(places)))
        drawing = {"runs": runs, "seconds": seconds, "start": first, "seed": seed, **aim}
        drawing |= {"goal": goal, "via": stops[:-1], "plans": plans}
        drive: Callable[..., list[Run]]
        if port:
            from trundle.connect import connect
            from trundle.virtual.evaluate import evaluate_on_board

            board = stack.enter_context(connect(port, rover=rover, noise=errors, fresh=True))
            drive = partial(evaluate_on_board, board, grounds=places, **drawing)
        else:
            drive = partial(
                evaluate, grounds=places, rover=body, noise=errors, jobs=jobs, **drawing
            )

        def keep(run: Run) -> None:
            folder.add(run)
            kept.add(run)
            step()

        drive(rules, on_run=keep)
        # The baseline has no plan, but it needs the plan's names.
        unaided = {"plans": (), "grounds": list(map(with_places, places, plans))}
        driven, alone = kept.runs, drive(Policy(), on_run=lambda _: step(), **unaided)
    baseline = ("prior and reflex alone" if goal else "reflex alone") + ", no plan" * bool(plan)
    if report:
        title = f"{policy} on {' '.join(grounds)}"
        facts = {"Driven by": "the virtual board" if port else "the simulator"}
        results = Results(title, rules, body, places, driven, {baseline: alone}, **aim)
        write_report(replace(results, facts=facts), report)
    output.emit(
        as_json,
        {
            **show.summary(driven),
            "reflex_alone": {**show.summary(alone), "runs": show.run_records(alone)},
            **sources("evaluate", policy, rover=rover, scale=scale, **aim),
            "runs": show.run_records(driven, folder.paths),
        },
        show.run_lines(driven) + show.summary_lines({policy: driven, baseline: alone}),
    )
    output.remark_on(places, body)
    if not plan:
        output.remark_on_drift(driven)
