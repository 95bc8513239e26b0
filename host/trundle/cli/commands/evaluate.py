from functools import partial
from typing import Annotated

from typer import Argument, Option

from trundle.cli import options, output


def command(
    policy: options.PolicyName,
    grounds: Annotated[list[str], Argument(metavar="GROUND...", help=options.GROUND_HELP)],
    runs: Annotated[int, Option(metavar="N", min=1, max=10_000, help="Runs on each ground.")] = 1,
    seconds: options.Seconds = 600,
    start: options.Start = None,
    traces: options.Traces = None,
    ideal: Annotated[bool, Option("--ideal", help="Simulate a rover with no noise.")] = False,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Score a policy without learning, with the reflex alone beside it."""
    from trundle.cli import runs as show
    from trundle.grounds import load_grounds
    from trundle.policy import Policy, load_policy
    from trundle.rover import load_rover
    from trundle.sim.body import IDEAL, NOISY
    from trundle.sim.evaluate import evaluate

    rules, places = load_policy(policy), load_grounds(grounds, scale)
    show.check_trace_folder(traces)
    with output.progress("Driving", 2 * runs * len(places)) as step:
        score = partial(
            evaluate,
            grounds=places,
            runs=runs,
            seconds=seconds,
            start=options.pose(start),
            rover=load_rover(rover),
            noise=IDEAL if ideal else NOISY,
            seed=seed,
            jobs=jobs,
            on_run=lambda _: step(),
        )
        driven, alone = score(rules, keep_traces=bool(traces)), score(Policy())
    output.emit(
        as_json,
        {
            **show.summary(driven),
            "reflex_alone": show.summary(alone),
            "runs": show.run_records(driven, traces),
        },
        show.run_lines(driven) + show.summary_lines({policy: driven, "reflex alone": alone}),
    )
