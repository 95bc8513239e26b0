from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from trundle.cli import options, output

if TYPE_CHECKING:
    from trundle.rover import Rover
    from trundle.runs.run import Run


def command(
    rover: Annotated[str, Argument(metavar="ROVER", help=options.ROVER_HELP)],
    picture: Annotated[
        Path | None, Option(metavar="PNG", help="Draw its body, beams and blind spots here.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a copy here, to edit.")] = None,
    improve: Annotated[
        bool, Option("--improve", help="Search for better aims and reflex ranges, for --out.")
    ] = False,
    tries: Annotated[
        int | None, Option(metavar="N", min=1, max=100_000, help="Changes for --improve to try.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
) -> None:
    """Check a rover file, and say what that rover can and cannot do."""
    from trundle import outputs
    from trundle.errors import InputError
    from trundle.rover.edits import edited
    from trundle.rover.file import parse_rover, read_rover_text, rover_path
    from trundle.rover.hazards import check_safe
    from trundle.workshop import improve as mountings

    if tries and not improve:
        raise InputError("--tries goes with --improve")
    text = read_rover_text(rover)
    body = parse_rover(text, rover_path(rover))
    outputs.check((picture, outputs.PICTURE), (out, outputs.ROVER))
    moves: list[str] = []
    if improve:
        with output.progress("Trying mountings", tries or mountings.TRIES) as step:
            changes, before, runs = mountings.improve(
                body, tries or mountings.TRIES, seed, jobs, step
            )
        moves = list(mountings.advice(body, changes))
        body = parse_rover(text := edited(text, changes), "the improved rover")
    else:
        before = runs = mountings.reflex_alone(body, seed, jobs)
    result, lines = _described(rover + ", improved" * bool(moves), body, runs)
    if moves:
        lines += ["", f"As it was, the reflex alone {_fared(before)}. To improve it:"]
        lines += [f"  {move}" for move in moves]
        lines += ["Add --out FILE to keep this, and then train rules for it."] * (not out)
    elif improve:
        lines += ["", "No better mounting was found."]
    if picture:
        from trundle.report.plots import save_figure
        from trundle.report.rover_picture import rover_figure

        save_figure(rover_figure(body, result["rover"]), picture)
        lines.append(f"Drew {picture}")
    if out:
        outputs.write(out, outputs.ROVER, text)
        lines.append(f"Wrote {out}")
    result |= {"moves": moves, "picture": picture and str(picture), "out": out and str(out)}
    if improve:
        result["contacts_before"] = sum(run.crashed for run in before)
    output.emit(as_json, result, lines)
    check_safe(body)


def _described(name: str, rover: "Rover", runs: "list[Run]") -> tuple[dict[str, Any], list[str]]:
    from trundle.cli.runs import summary
    from trundle.rover import mounting
    from trundle.rover import summary as words
    from trundle.rover.hazards import hazards, stopping_m
    from trundle.rover.integers import sweep_s

    stop_m, pins = stopping_m(rover, sweep_s(rover)), words.pin_table(rover)
    blind, remarks = words.blind_words(rover), list(mounting.building_faults(rover))
    sensors = (
        (name, each.kind, f"{each.position_deg:g}°", f"{each.aim_deg:g}°", f"{each.alarm_m:.2f} m")
        for name, each in rover.sensors.items()
    )
    result = {
        "rover": name,
        "sensors": list(rover.sensors),
        "stopping_m": round(stop_m, 3),
        "pins": pins,
        "blind": blind,
        "remarks": remarks,
        "hazards": list(hazards(rover)),
        "reflex_alone": {**summary(runs), "runs": len(runs)},
    }
    return result, [
        f"{name}: {words.body_words(rover)}.",
        f"It has {words.odometry_words(rover)}.",
        "",
        *output.table(sensors, "sensor|kind|position|aim|reflex"),
        "",
        *output.table(((pin, ", ".join(keys)) for pin, keys in pins.items()), "GPIO|for"),
        "",
        f"Its stopping distance is {stop_m:.2f} m, with {sweep_s(rover):.2f} s for a sweep.",
        *(f"Blind spot: {each}." for each in blind),
        *(f"To mend: {each}." for each in remarks),
        f"In simulated tracks and rooms, the reflex alone {_fared(runs)}.",
    ]


def _fared(runs: "list[Run]") -> str:
    from trundle.sim.score import summarise

    totals = summarise(runs)
    return (
        f"touches something in {totals.contacts} of {len(runs)} runs, "
        f"and averages {totals.mean_speed_m_s:.2f} m/s"
    )
