from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from trundle.cli import options, output

if TYPE_CHECKING:
    from trundle.experiments.lcs.claims import Outcome


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Where to draw the pictures.")] = Path(
        "reproduced"
    ),
    seeds: Annotated[int, Option(metavar="N", min=2, max=1000, help="Runs of each variant.")] = 100,
    cycles: Annotated[int, Option(metavar="N", min=2, max=3000, help="In each run.")] = 300,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Run the experiments of Stafylopatis and Blekas (1998), and judge each claim."""
    from trundle import outputs
    from trundle.experiments.lcs.claims import VARIANTS, reproduce
    from trundle.experiments.lcs.figures import experiments_figure
    from trundle.experiments.lcs.vehicles import KINDS
    from trundle.report.plots import save_figure

    pictures = {kind: out / f"lcs-{kind}.png" for kind in KINDS}
    outputs.check(*((picture, outputs.PICTURE) for picture in pictures.values()))
    result: dict[str, Any] = {"seeds": seeds, "cycles": cycles}
    lines = []
    with output.progress("Learning", len(KINDS) * len(VARIANTS) * seeds) as step:
        for kind, picture in pictures.items():
            outcomes = reproduce(
                kind, seeds=seeds, cycles=cycles, seed=seed, jobs=jobs, on_run=step
            )
            title = f"The {kind} vehicle: {seeds} seeds of {cycles} cycles, with 95% intervals"
            save_figure(experiments_figure(outcomes, title), picture)
            (variants, scores), (claims, verdicts) = _variants(outcomes), _claims(outcomes)
            result[kind] = {"variants": variants, "claims": claims, "picture": str(picture)}
            lines += [title, "", *scores, "", *verdicts, "", f"Drew {picture}", ""]
    output.emit(as_json, result, lines[:-1])


def _variants(outcomes: "dict[str, Outcome]") -> tuple[dict[str, Any], list[str]]:
    from trundle.experiments.lcs.claims import estimate

    records = {}
    rows = []
    for name, outcome in outcomes.items():
        steps, metres = (estimate(v.mean(axis=1)) for v in (outcome.steps, outcome.progress_m))
        endings = outcome.endings()
        records[name] = {"steps": steps._asdict(), "progress_m": metres._asdict(), **endings}
        rows.append((name, f"{steps:.0f}", f"{metres:.1f}", *endings.values()))
    return records, output.table(
        rows, "variant|steps a cycle|progress a cycle (m)|ends advancing|circling|failing"
    )


def _claims(outcomes: "dict[str, Outcome]") -> tuple[dict[str, Any], list[str]]:
    from trundle.experiments.lcs.claims import findings

    records = {}
    rows = []
    for claim, steps, metres in findings(outcomes):
        records[claim] = {
            "steps": {"verdict": steps.verdict, **steps._asdict()},
            "progress_m": {"verdict": metres.verdict, **metres._asdict()},
        }
        rows.append((claim, steps.verdict, f"{steps:+.0f}", metres.verdict, f"{metres:+.1f}"))
    return records, output.table(rows, "claim|in steps|lead|in progress|lead (m)")
