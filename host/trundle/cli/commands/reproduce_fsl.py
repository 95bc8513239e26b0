from pathlib import Path
from typing import Annotated

from typer import Option

from trundle.cli import options, output


def command(
    seeds: Annotated[int, Option(metavar="N", min=1, max=1000, help="For each figure.")] = 30,
    tries: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="Settings tried in tuning each learner.")
    ] = 24,
    barn: Annotated[
        Path | None, Option(metavar="JSON", help="Also drive the held-out worlds of this file.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Draw the figures here.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Fuzzy Sarsa(λ): the paper's claims beside our results, then arenas, traps and obstacles."""
    from trundle import outputs
    from trundle.experiments.fsl import claims
    from trundle.experiments.fsl.barn import held_out_worlds
    from trundle.experiments.fsl.experiment import Experiment
    from trundle.policy import load_policy
    from trundle.report.plots import save_figure
    from trundle.routes.picture import route_figure
    from trundle.rover import load_rover

    if out:
        outputs.check(*((out / f"{name}.png", outputs.PICTURE) for name in claims.PICTURES))
    worlds = held_out_worlds(barn) if barn else []
    experiment = Experiment(
        load_policy("default"), load_rover(), range(seed, seed + seeds), jobs=jobs
    )
    tables = []
    with output.progress("Learning routes", 4 + bool(worlds)) as step:
        for findings in claims.run_all(experiment, tries, worlds):
            tables += findings.tables
            for name, (ground, method, episodes) in findings.examples.items() if out else ():
                figure = route_figure(ground, experiment.task(ground), episodes, method.settings)
                save_figure(figure, Path(out or "", f"{name}.png"))
            step()
    lines = [f"{seeds} seeds, 24 episodes each. A run that fails counts as the limit of steps."]
    for title, columns, rows in tables:
        lines += ["", title, *output.table([columns, *rows])]
    records = {
        title: [dict(zip(columns, row, strict=True)) for row in rows]
        for title, columns, rows in tables
    }
    output.emit(as_json, {"seeds": seeds, "tables": records}, lines)
