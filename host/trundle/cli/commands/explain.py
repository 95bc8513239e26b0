from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from trundle.cli import options, output
from trundle.errors import InputError

if TYPE_CHECKING:
    from trundle.policy import Policy
    from trundle.rover import Rover
    from trundle.runs.trace import Trace

Told = tuple[dict[str, Any], list[str]]

_RANGES = "LEFT,FRONT_LEFT,AHEAD_LEFT,CROSS_LEFT,CROSS_RIGHT,AHEAD_RIGHT,FRONT_RIGHT,RIGHT"


def command(
    policy: options.PolicyName,
    ranges: Annotated[
        str | None,
        Option(metavar="M,...", help="Decide on these eight ranges from the body, left to right."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="POLICY", help="Tell how POLICY differs from this earlier one.")
    ] = None,
    ground: Annotated[
        list[str] | None,
        Option("--ground", metavar="GROUND", help="Count decisions here, not on generated ones."),
    ] = None,
    log: Annotated[
        Path | None, Option(metavar="CSV", help="Count decisions in this trace or rover's log.")
    ] = None,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    as_json: options.Json = False,
) -> None:
    """Read out a policy's rules and how often each decides, one decision, or what has changed."""
    from trundle.explain import rules as explain
    from trundle.grounds import load_grounds
    from trundle.policy import load_policy
    from trundle.rover import load_rover
    from trundle.runs.trace import read_trace

    if ranges is not None and (against or ground or log):
        raise InputError("--ranges does not go with --against, --ground or --log")
    if ground and log:
        raise InputError("give --ground or --log, not both")
    rules = load_policy(policy, body := load_rover(rover))
    if ranges is not None:
        told = _decision(rules, body, options.numbers("--ranges", ranges, _RANGES))
    else:
        earlier = load_policy(against, body) if against else None
        places = load_grounds(ground or (), scale)
        traces = [read_trace(log)] if log else explain.sample_drives(rules, body, places)
        where = f"in {log}" if log else "on " + " ".join(ground or explain.SAMPLE_GROUNDS)
        if earlier:
            told = _changes(earlier, rules, traces, where)
        else:
            crisp, lines = _rules(rules, traces, where)
            amiss, remarks = _gaps(rules, body, traces)
            fuzzy, more = _fuzzy_rules(rules, traces, where, logged=bool(log))
            told = crisp | amiss | fuzzy, lines + remarks + more
    output.emit(as_json, *told)


def _rules(policy: "Policy", traces: "list[Trace]", where: str) -> Told:
    from trundle.explain.rules import lcs_ranges, metre_words, purpose_words, rule_words, usage
    from trundle.policy.conditions import sentences

    ranges_mm = lcs_ranges(traces)
    records: list[dict[str, Any]] = [
        {"rule": number, "words": rule_words(rule), "strength": rule.strength / 100}
        | {"ranges": metre_words(policy, rule), "purpose": purpose_words(rule)}
        | used._asdict()
        for number, (rule, used) in enumerate(
            zip(sentences(policy.rules), usage(policy, ranges_mm), strict=True), 1
        )
    ]
    rows: list[tuple[object, ...]] = []
    for r in sorted(records, key=lambda record: -record["decides"]):
        shares = map("{:6.1%}".format, (r["decides"], r["matches"]))
        rows.append((r["rule"], *shares, f"{r['strength']:g}", r["words"]))
        rows.append(("", "", "", "", f"  {r['ranges']}: it {r['purpose']}"))
    lines = [
        *output.table(rows, "rule|decides|matches|strength|"),
        "",
        f"Counted over {len(ranges_mm):,} decisions {where}. Matching rules vote with their",
        "strengths; the one that decides is the strongest voter for the action that wins.",
    ]
    empty = ["No driving rules: the rover goes ahead until the reflex turns it."]
    return {"decisions": len(ranges_mm), "rules": records}, lines if records else empty


def _gaps(policy: "Policy", rover: "Rover", traces: "list[Trace]") -> Told:
    from trundle.explain.gaps import never_winning, uncovered
    from trundle.explain.rules import NO_MATCH_WORDS, lcs_ranges

    never = {number + 1: why for number, why in never_winning(policy, rover).items()}
    situations = uncovered(policy, lcs_ranges(traces))
    lines = [""] * bool(never) + [f"Rule {n} can never win: {why}." for n, why in never.items()]
    if situations:
        lines += [
            "",
            f"Where no rule matches, {NO_MATCH_WORDS[policy.curious]}. That is most often:",
        ]
        lines += [f"{share:6.1%}  {words}" for words, share in situations]
    if policy.curious:
        lines += [
            "",
            "If it finds itself going back after a long way onward, it takes a second look.",
        ]
    return {
        "curious": policy.curious,
        "never_win": [{"rule": number, "why": why} for number, why in never.items()],
        "uncovered": [{"situation": words, "share": share} for words, share in situations],
    }, lines


def _fuzzy_rules(policy: "Policy", traces: "list[Trace]", where: str, logged: bool) -> Told:
    from trundle.explain.fuzzy import best_route_trace, fuzzy_usage, home_words, route_words
    from trundle_core.settings import PLACE

    home = ["", home_words(policy.home)] * bool(policy.home)
    if policy.route is None:
        return {"fuzzy_rules": []}, home
    if policy.route_learning.inputs == PLACE and not logged:
        traces, where = [best_route_trace(policy.route)], "along the best route"
    used = fuzzy_usage(policy, traces)
    rows = [(f"{rule.say:6.1%}", f"{rule.worth_mm:+}", rule.words) for rule in used]
    return {"fuzzy_rules": [rule._asdict() for rule in used]}, [
        "",
        f"{route_words(policy.route)}:",
        *output.table(rows, "say|worth (mm)|"),
        "",
        "Each names the best action that it has tried. Fuzzy rules act together:",
        f"a rule's say is how much it counts, on average, {where}.",
        *home,
    ]


def _decision(policy: "Policy", rover: "Rover", ranges_m: list[float]) -> Told:
    from trundle.explain.rules import ACTION_WORDS, NO_MATCH_WORDS, SENSOR_WORDS, decide, rule_words
    from trundle.policy.conditions import sentences
    from trundle.rover import SENSOR_NAMES
    from trundle_core import actions

    levels, matched, tally, action, layer = decide(policy, rover, ranges_m)
    written = sentences(policy.rules)
    ballots: list[tuple[object, ...]] = []
    for choice in sorted(range(len(tally)), key=lambda choice: -tally[choice]):
        if tally[choice]:
            ballots.append((ACTION_WORDS[choice], f"{tally[choice] / 100:g}", ""))
        for number, rule in ((number, written[number]) for number in matched):
            if rule.action == choice:
                ballots.append(
                    (f"  rule {number + 1}", f"{rule.strength / 100:g}", rule_words(rule))
                )
    reason = "the strongest vote" if matched else "no rule matches"
    if policy.curious and not matched:
        reason += f", so {NO_MATCH_WORDS[True]}"
    if layer == actions.REFLEX:
        reason = "something is too near, so the reflex overrides the rules"
    result = {
        "action": actions.ACTION_NAMES[action],
        "layer": actions.LAYER_NAMES[layer],
        "levels": {SENSOR_NAMES[number]: levels[number] for number in rover.numbered},
        "matched": [number + 1 for number in matched],
        "votes": {actions.ACTION_NAMES[choice]: total / 100 for choice, total in enumerate(tally)},
    }
    return result, [
        *output.table((SENSOR_WORDS[n], f"{ranges_m[n]:.3f} m", levels[n]) for n in rover.numbered),
        "",
        *([*output.table(ballots), ""] if ballots else []),
        f"Decision: {ACTION_WORDS[action]} ({reason}).",
    ]


def _changes(old: "Policy", new: "Policy", traces: "list[Trace]", where: str) -> Told:
    from trundle.explain.fuzzy import fuzzy_differences
    from trundle.explain.rules import ACTION_WORDS, differences, disagreements, lcs_ranges

    changes, ranges_mm = differences(old, new) + fuzzy_differences(old, new), lcs_ranges(traces)
    swaps = disagreements(old, new, ranges_mm)
    share = sum(share for _, _, share in swaps)
    lines = [
        *changes,
        "",
        f"They decide differently in {share:.1%} of {len(ranges_mm):,} decisions {where}.",
        *(
            f"{part:6.1%}  {ACTION_WORDS[was]} becomes {ACTION_WORDS[now]}"
            for was, now, part in swaps
        ),
    ]
    result = {"changes": changes, "decisions": len(ranges_mm), "disagreement": share}
    return result, lines if changes else ["No rule, level or setting differs."]
