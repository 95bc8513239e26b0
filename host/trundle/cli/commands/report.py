from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trundle.cli import options, output


def command(
    source: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="The saved --json output of train, evaluate or route; or a trace or rover's log.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="HTML", help="Where to write it; beside FILE by default.")
    ] = None,
    policy: Annotated[
        str | None, Option("--policy", metavar="POLICY", help="The rules that drove.")
    ] = None,
    ground: Annotated[
        str | None, Option("--ground", metavar="GROUND", help="The ground to draw it on.")
    ] = None,
    start: Annotated[
        str | None,
        Option(metavar="X,Y,DEG|PLACE", help="Where a rover's log began, on the ground."),
    ] = None,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    as_json: options.Json = False,
) -> None:
    """Make one HTML file, with scores, curves, paths and a replay, that works offline."""
    from trundle import outputs
    from trundle.report import write_report
    from trundle.report.saved import read_results

    out = out or source.parent / f"{source.stem}.html"
    outputs.check((out, outputs.REPORT), inputs=[source])
    results = read_results(
        source, policy=policy, ground=ground, rover=rover, scale=scale, start=options.pose(start)
    )
    write_report(results, out)
    output.emit(as_json, {"report": str(out)}, [f"Wrote {out}; open it in a browser."])
