"""A route's episodes as text and JSON."""

from pathlib import Path
from typing import Any

from trundle import outputs
from trundle.cli import output
from trundle.cli import runs as show
from trundle.cli.output import table
from trundle.explain.fuzzy import home_words
from trundle.report import Results, write_report
from trundle.report.saved import sources
from trundle.routes.session import Session
from trundle.runs.folder import TraceFolder


def check_outputs(
    policy: Path | None,
    traces: Path | None,
    picture: Path | None,
    *inputs: Path | None,
    report: Path | None = None,
) -> None:
    wanted = [(policy, outputs.POLICY), (picture, outputs.PICTURE), *TraceFolder(traces).outputs()]
    outputs.check(*wanted, (report, outputs.REPORT), inputs=inputs)


def save_and_tell(
    session: Session,
    policy: Path | None,
    traces: Path | None,
    picture: Path | None,
    source: str | Path | None,
    report: Path | None = None,
    **named: Any,
) -> tuple[dict[str, Any], list[str]]:
    """`source` and `named` are for `sources`."""
    task = session.task
    session.save(policy, folder := TraceFolder(traces), picture)
    runs, (least_m, alone) = session.runs, session.baselines()
    reckoned = any(run.judged_by == "odometry" for run in runs)
    rows = []
    for name, run in [
        *enumerate(runs, 1),
        ("prior alone" + ", no plan" * bool(session.errand) + ", simulated" * reckoned, alone),
    ]:
        lengths = f"{run.path_m:.2f} m", f"{run.path_m / least_m:.2f}"
        counts = run.decisions, run.reflex_firings
        rows.append((name, run.end_words, *lengths, *counts, run.why or ""))
    route = session.policy and session.policy.route
    best_m = route.best_mm / 1000 if route and route.best_cm and not session.errand else None
    lines = [
        *table(rows, "episode|end|path|of shortest|decisions|bumps|"),
        "",
        f"The shortest way to the goal's edge is {least_m:.2f} m.",
    ]
    if best_m:
        lines[-1] += f" The best route kept, to its middle, is {best_m:.2f} m."
    if reckoned:
        lines.append("Only the rover's own reckoning stands behind these: see where it stopped.")
    if not session.errand:
        output.remark_on_drift(runs)
    if session.errand and session.policy:
        lines.append(home_words(session.policy.home))
    elif runs and not any(run.claimed for run in runs):
        lines.append("It never arrived. Allow more --seconds, or show it the way: `trundle teach`.")
    if report and runs:
        results = Results(
            f"A route on {session.ground.name}",
            session.policy,
            session.rover,
            [session.ground],
            runs,
            {"prior alone": [alone]},
            goal=task.goal,
            goal_radius_m=task.radius_m,
            episodes=True,
            shortest_m=least_m,
        )
        write_report(results, report)
    lines += [f"Wrote {path}" for path in (policy, *[traces, picture, report] * bool(runs)) if path]
    result = {
        **(show.summary(runs) if runs else {}),
        "shortest_m": least_m,
        "best_route_m": best_m,
        "prior_alone": show.run_records([alone])[0],
        "policy": policy and str(policy),
        "runs": show.run_records(runs, folder.paths),
        **sources("route", source, goal=task.goal, goal_radius_m=task.radius_m, **named),
    }
    return result, lines
