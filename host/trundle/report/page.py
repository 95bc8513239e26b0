"""Filling in the page. Jinja escapes every name, so those from users' files stay text."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from trundle import outputs
from trundle.explain import rules as explain
from trundle.explain.fuzzy import fuzzy_usage, route_words
from trundle.explain.gaps import never_winning
from trundle.policy.conditions import LEVEL_WORDS, sentences
from trundle.report.replays import choose_replays, script_data
from trundle.report.results import Results
from trundle.rover import mounting
from trundle.runs.trace import Trace, firings
from trundle.sim.score import by_kind, count_reflexes, summarise
from trundle_core import actions, sensing

_MOST_LISTED = 500


def write_report(results: Results, path: Path) -> None:
    outputs.check((Path(path), outputs.REPORT))
    outputs.write(Path(path), outputs.REPORT, report_html(results))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["percent"] = "{:.1%}".format
    return environment.get_template("page.html")


def report_html(results: Results, live: int | None = None) -> str:
    """A page that is `live` has that serial number, and asks its server for newer ones."""
    from trundle.report import drawings  # matplotlib is slow to load, and most commands need none

    replays, policy = choose_replays(results), results.policy
    data, differing = script_data(replays, results.policy) if replays else ({}, 0)
    grounds = list(dict.fromkeys(replay.ground for replay in replays if replay.ground))
    html = _template().render(
        results=results,
        live=live,
        level_words=LEVEL_WORDS,
        facts={**results.facts, **_log_facts(results), **_judge_facts(results)},
        scores=[] if results.ranking else _scores(results),
        curves=drawings.curves(results),
        grounds=grounds,
        outline=drawings.outline,
        replays=[(replay, drawings.sketch(replay)) for replay in replays],
        differing=differing,
        listed=results.runs[:_MOST_LISTED],
        sensors=[(explain.SENSOR_WORDS[n], each) for n, each in results.rover.numbered.items()],
        shell=drawings.outline(mounting.outline(results.rover.body)),
        wheels=drawings.outline(mounting.wheels(results.rover)),
        action_words=explain.ACTION_WORDS,
        data={
            **data,
            "actions": explain.ACTION_WORDS,
            "layers": actions.LAYER_NAMES,
            "levels": LEVEL_WORDS if policy else None,
            "no_match": explain.NO_MATCH_WORDS[bool(policy and policy.curious)],
            "alarms_mm": [round(1000 * s.alarm_m) for s in results.rover.sensors.values()],
            "reasons": actions.REASON_NAMES,
            "sensors": list(results.rover.numbered),
            "reaches_mm": [1000 * s.traits.reach_m(s) for s in results.rover.sensors.values()],
            "far_mm": sensing.FAR_MM,
        },
        **_rules(results, [replay.trace for replay in replays if replay.whole]),
    )
    # A file's name need not be valid Unicode.
    return html.encode(errors="replace").decode()


def _scores(results: Results) -> list[dict[str, Any]]:
    drivers = [("this policy", results.runs), *results.beside.items()]
    rows = [
        {"kind": kind, "driver": driver, "other": number > 0, **summarise(part)._asdict()}
        for number, (driver, runs) in enumerate(drivers)
        for kind, part in by_kind(runs).items()
    ]
    kinds = [row["kind"] for row in rows]
    return sorted(rows, key=lambda row: kinds.index(row["kind"]))


def _judge_facts(results: Results) -> dict[str, str]:
    if all(run.judged_by == "true pose" for run in results.runs):
        return {}
    return {"Judged by": "the rover's own reckoning alone; it may truly have been elsewhere"}


def _log_facts(results: Results) -> dict[str, str]:
    if results.log is None or len(results.log) < 2:
        return {}
    log = results.log
    by_reflex, fired = count_reflexes(log), firings(log).sum()
    return {
        "Logged": f"{len(log) - 1:,} decisions in {log['t_s'][-1] - log['t_s'][0]:,.0f} s",
        "The reflex": f"fired {fired} times, and made {by_reflex:,} of the decisions",
    }


def _rules(results: Results, traces: list[Trace]) -> dict[str, Any]:
    policy = results.policy
    if policy is None:
        return {"rules": [], "counted": 0, "fuzzy_rules": [], "route": ""}
    ranges_mm = explain.lcs_ranges(traces)
    used, never = explain.usage(policy, ranges_mm), never_winning(policy, results.rover)
    return {
        "rules": [
            {"number": number, "words": explain.rule_words(rule), "rule": rule, **use._asdict()}
            | {"never": never.get(number)}
            for number, (rule, use) in enumerate(zip(sentences(policy.rules), used, strict=True))
        ],
        "counted": len(ranges_mm),
        "fuzzy_rules": fuzzy_usage(
            policy, traces[-3:] if results.goal or results.log is not None else []
        ),
        "route": route_words(policy.route),
    }
