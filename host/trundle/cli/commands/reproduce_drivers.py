from typing import Annotated

from typer import Option

from trundle.cli import options, output


def command(
    policy: Annotated[
        str, Option("--policy", metavar="POLICY", help="The rules to set beside the rivals.")
    ] = "default",
    generations: Annotated[
        int | None,
        Option(metavar="N", min=1, max=100_000, help="Each rival's budget, as for `train`."),
    ] = None,
    grounds: Annotated[
        int, Option(metavar="N", min=1, max=5000, help="Unseen tracks, and as many rooms.")
    ] = 200,
    runs: Annotated[int, Option(metavar="N", min=1, max=100, help="Runs on each ground.")] = 5,
    rover: options.RoverName = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Train four other kinds of driver, and score them beside a policy. It takes minutes."""
    from trundle.cli.runs import summary
    from trundle.experiments.drivers.contest import hold_contest, stages
    from trundle.policy import load_policy
    from trundle.rover import load_rover
    from trundle.runs.task import check_runs
    from trundle.sim.score import by_kind, pass_rate, reflex_share
    from trundle.training.trainer import GENERATIONS

    check_runs(runs, 2 * grounds)
    body, generations = load_rover(rover), generations or GENERATIONS
    rules = load_policy(policy, body)
    with output.progress("Comparing", stages(generations)) as step:
        contest = hold_contest(
            rules,
            policy,
            generations=generations,
            grounds=grounds,
            runs=runs,
            rover=body,
            seed=seed,
            jobs=jobs,
            on_stage=step,
        )
    records = []
    rows = []
    for (name, setting, _), both in contest.standings:
        tracks, rooms = by_kind(both).values()
        parts = {"tracks": summary(tracks), "rooms": summary(rooms), "together": summary(both)}
        records.append({"driver": name, "setting": setting, **parts})
        rates = (f"{pass_rate(part).share:.1%}" for part in (tracks, rooms))
        shares = (f"{reflex_share(part):.2%}" for part in (tracks, rooms))
        rows.append((name, *rates, pass_rate(both), parts["together"]["contacts"], *shares))
    output.emit(
        as_json,
        {"generations": generations, "budget_s": contest.budget_s, "drivers": records},
        [
            *output.table(
                rows, "driver|tracks|rooms|together (95% interval)|contacts|reflex: tracks|rooms"
            ),
            "",
            f"Each rival trained for {contest.budget_s / 3600:,.0f} simulated hours, "
            f"the budget of {generations} generations.",
            *(f"{name}: {setting}" for (name, setting, _), _ in contest.standings if setting),
        ],
    )
