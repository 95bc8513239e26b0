from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

from typer import Option

from trundle.cli import options, output


def command(
    out: Annotated[Path, Option(metavar="DIR", help="For its files.")] = Path("trundle-demo"),
    generations: Annotated[
        int | None, Option(metavar="N", min=1, max=1000, help="Fewer is quicker, and drives worse.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Train, deploy to a virtual board, drive, verify, learn a route and run an errand."""
    from trundle.demo import run_demo
    from trundle.errors import BoardError
    from trundle.training.trainer import GENERATIONS

    def stage(title: str, steps: int | None) -> AbstractContextManager[Callable[..., None]]:
        output.note(f"{title}...")
        return output.progress("", steps)

    demo = run_demo(out, stage, generations or GENERATIONS, seed, jobs)
    drive, parity, (first, *_, last) = demo.drive, demo.parity, demo.episodes
    contacts = sum(run.end == "contact" for run in (drive, *demo.episodes, demo.errand))
    facts = {
        "Trained": f"{len(demo.policy.rules)} rules, in {out / 'policy.toml'}",
        "Ran on": demo.runtime,
        "Drove": f"{drive.path_m:.0f} m; the reflex fired {drive.reflex_firings} times",
        "Route": f"{first.path_m:.1f} m at the first try, {last.path_m:.1f} m at the last",
        "Errand": demo.errand.why or f"to the kitchen and back, in {demo.errand.path_m:.0f} m",
        "Contacts": contacts,
        "Verified": f"{parity.mismatches} mismatches in {parity.decisions:,} decisions",
        "Picture": demo.picture,
        "Report": f"{demo.report}, to open in a browser",
    }
    output.emit(
        as_json,
        {
            "runtime": demo.runtime,
            "rules": len(demo.policy.rules),
            "decisions": parity.decisions,
            "mismatches": parity.mismatches,
            "contacts": contacts,
            "passed": drive.passed,
            "route_m": [run.path_m for run in demo.episodes],
            "errand": demo.errand.end,
            "picture": str(demo.picture),
            "report": str(demo.report),
        },
        ["", *output.table(facts.items())],
    )
    if parity.mismatches:
        raise BoardError(str(parity.first_mismatch))
