from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from trundle.cli import options, output

if TYPE_CHECKING:
    from trundle.sim.compare import Standing

_USUAL_GROUNDS = ["track:1-100", "room:1-100"]


def command(
    policies: Annotated[
        list[str], Argument(metavar="POLICY...", help="Policy files, `default` or `reflex`.")
    ],
    grounds: Annotated[
        list[str] | None,
        Option("--ground", metavar="GROUND...", help=f"Else {' and '.join(_USUAL_GROUNDS)}."),
    ] = None,
    runs: options.Runs = 1,
    seconds: options.Seconds = 600,
    start: options.Start = None,
    goals: options.Goals = None,
    plan: options.Plan = None,
    goal_radius: options.GoalRadius = 0.3,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the ranking here.")] = None,
    report: Annotated[
        Path | None, Option(metavar="HTML", help="Write it here, with the leader's replays.")
    ] = None,
    noise: options.NoiseName = "typical",
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Rank policies on the same runs, and say which are surely ahead."""
    from trundle import outputs
    from trundle.errors import InputError
    from trundle.grounds import load_grounds
    from trundle.grounds.names import files_of, ground_names, load_plans
    from trundle.policy import load_policy
    from trundle.rover import load_rover
    from trundle.runs.task import check_runs
    from trundle.sim.compare import compare
    from trundle.sim.noise import load_noise
    from trundle.tables import table_csv

    body, errors, named = load_rover(rover), load_noise(noise), grounds or _USUAL_GROUNDS
    loaded, unread = {}, {}
    for name in dict.fromkeys(policies):
        try:
            loaded[name] = load_policy(name, body)
        except InputError as error:
            unread[name] = str(error)
    if not loaded:
        raise InputError(f"no policy could be read; {next(iter(unread.values()))}")
    check_runs(runs * len(loaded), len(ground_names(named)))
    places, stops = load_grounds(named, scale), options.points(goals)
    plans = load_plans(plan, places, scale)
    outputs.check((csv, outputs.RANKING), (report, outputs.REPORT), inputs=files_of(places, plans))
    how: dict[str, Any] = {"runs": runs, "seconds": seconds, "seed": seed, "plans": plans}
    how |= {"start": options.pose(start), "goal": stops[-1] if stops else None, "via": stops[:-1]}
    how |= {"goal_radius_m": goal_radius, "rover": body, "noise": errors, "jobs": jobs}
    with output.progress("Driving", runs * len(places)) as step:
        ranking = compare(loaded, places, on_round=step, **how)
    records = [_record(standing) for standing in ranking]
    faults = [{"policy": name, "error": error} for name, error in unread.items()]
    if csv:
        keys = [*records[0], "error"]
        rows = ([each.get(key) for key in keys] for each in (*records, *faults))
        outputs.write(csv, outputs.RANKING, table_csv([keys, *rows]))
    if report:
        from trundle.report import write_report
        from trundle.report.results import ranking_results

        leader = loaded[ranking[0].policy]
        write_report(ranking_results(ranking, unread, leader, places, named, how), report)
    output.emit(
        as_json,
        {"ranking": records, "not_loaded": faults},
        [
            *_table(ranking),
            "",
            "Brackets hold 95% intervals. A policy is surely ahead of another if the interval for",
            "its lead, over the same runs, is above 0. More --runs tell close ones apart.",
            *(f"Not ranked: {error}" for error in unread.values()),
            *(f"Wrote {path}" for path in (csv, report) if path),
        ],
    )
    output.remark_on(places, body)


def _record(standing: "Standing") -> dict[str, Any]:
    totals, behind = standing.summary, standing.behind
    shares = {
        "pass_rate": totals.rate.share,
        **dict(zip(("pass_low", "pass_high"), totals.rate.interval, strict=True)),
        **dict(zip(("behind", "behind_low", "behind_high"), behind, strict=True)),
        "reflex_share": totals.reflex_share,
    }
    return {
        "rank": standing.rank,
        "policy": standing.policy,
        **totals.rate._asdict(),
        "contacts": totals.contacts,
        "falls": totals.falls,
        **{key: round(share, 4) for key, share in shares.items()},
        "surely_ahead_of": standing.ahead_words,
    }


def _table(ranking: "list[Standing]") -> list[str]:
    rows = (
        (
            each.rank,
            each.policy,
            each.summary.rate,
            each.summary.contacts + each.summary.falls,
            each.behind if place else "",
            each.ahead_words,
        )
        for place, each in enumerate(ranking)
    )
    return output.table(rows, "rank|policy|passed|crashes|behind the leader by|surely ahead of")
