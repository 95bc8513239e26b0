from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trundle.cli import options, output


def command(
    out: Annotated[Path, Option(metavar="POLICY", help="Where to write the policy.")],
    grounds: Annotated[
        list[str] | None, Argument(metavar="[GROUND...]", help=options.GROUND_HELP)
    ] = None,
    start_from: Annotated[
        str | None, Option("--from", metavar="POLICY", help="Begin with these rules.")
    ] = None,
    generations: Annotated[
        int | None,
        Option(
            metavar="N", min=1, max=100_000, help="The default, 12, takes seconds; 50, minutes."
        ),
    ] = None,
    rules: Annotated[int, Option(metavar="N", min=2, max=160, help="At most so many.")] = 20,
    report: Annotated[
        Path | None, Option(metavar="HTML", help="Also try the policy out, and report here.")
    ] = None,
    rover: options.RoverName = None,
    noise: options.NoiseName = "typical",
    scale: options.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Evolve driving rules, on generated tracks, rooms and homes if no ground is named.

    Ctrl-C stops early and keeps the best so far.
    """
    from trundle import outputs
    from trundle.grounds import load_grounds
    from trundle.grounds.names import files_of
    from trundle.policy import load_policy, save_policy
    from trundle.report import write_report
    from trundle.report.results import training_results
    from trundle.report.saved import sources
    from trundle.rover import load_rover
    from trundle.sim.noise import load_noise
    from trundle.training.trainer import GENERATIONS, train

    places, body = load_grounds(grounds or (), scale), load_rover(rover)
    first, errors = load_policy(start_from, body) if start_from else None, load_noise(noise)
    outputs.check((out, outputs.POLICY), (report, outputs.REPORT), inputs=files_of(places))
    output.remark_on(places, body)
    if first and len(first.rules) > rules:
        output.note(f"{start_from} has {len(first.rules)} rules, so that many are allowed.")
    generations = generations or GENERATIONS
    with output.progress("Evolving", generations) as step:
        training = train(
            places,
            start_from=first,
            rover=body,
            noise=errors,
            generations=generations,
            rules=rules,
            seed=seed,
            jobs=jobs,
            on_generation=lambda now: step(f"passes {now.pass_rate:.0%}"),
        )
    save_policy(training.policy, out)
    if report:
        tried = training_results(str(out), training.policy, training.history, body, places, jobs)
        write_report(tried, report)
    tried_on = " ".join(grounds or ["track:1-200", "room:1-200", "home:1-50"])
    verdict, beside_start = training.verdict, []
    if verdict and verdict.better:
        afresh = f"Nothing came of {start_from}'s rules, so these were bred from the starters. "
        beside_start = [
            f"{afresh * training.afresh}It is better than {start_from}: {verdict.scores}."
        ]
    elif verdict:
        beside_start = [
            f"Nothing better than {start_from} was found, so those are its rules. "
            f"Of the best bred: {verdict.scores}."
        ]
    count, done = len(training.policy.rules), len(training.history)
    output.emit(
        as_json,
        {
            "policy": str(out),
            "report": report and str(report),
            **sources("train", out, rover=rover, scale=scale, grounds=grounds or ()),
            "rules": count,
            "improved": verdict and verdict.better,
            "afresh": training.afresh,
            "interrupted": training.interrupted,
            "generations": [generation._asdict() for generation in training.history],
        },
        [
            f"{'Stopped early. ' * training.interrupted}Wrote {count} rules to {out} "
            f"after {done} generations.",
            *beside_start,
            *([f"Wrote {report}; open it in a browser."] if report else []),
            f"To score it: trundle evaluate {out} {tried_on}",
        ],
    )
