"""The policy file: TOML to edit by hand, with one canonical form."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self, cast

from pydantic import AfterValidator, Field, model_validator

from trundle import files, outputs
from trundle.files import Table, one_of, versions_up_to
from trundle.policy.conditions import LevelSet, condition_bits, condition_words, levels_of
from trundle.policy.fitting import fitted, usual_levels
from trundle.policy.home_text import HomeTable, home_lines
from trundle.policy.model import STEADY_LEARNING, Policy, Route, Rule
from trundle.policy.route_text import RouteTable, route_lines
from trundle.policy.settings_text import decimals, fraction_text, given_in, settings_lines, table_of
from trundle.rover import Rover, load_rover
from trundle.rover.description import SENSOR_NAMES, SensorName
from trundle_core import actions, lcs, sensing
from trundle_core.settings import MAX_RULES, ONE, Learning, RouteLearning

RULE_ACTION_NAMES = actions.ACTION_NAMES[: actions.RULE_ACTIONS]

_DEFAULTS = Path(__file__).with_name("defaults")  # each is named for its built-in rover
_CURIOUS = "curious = true  # when no rule matches, make for floor where it has not been lately"


def _rising(levels: tuple[float, ...]) -> tuple[float, ...]:
    if not levels[0] < levels[1] < levels[2]:
        raise ValueError("the three ranges must rise")
    return levels


Range = Annotated[float, Field(gt=0, le=sensing.FAR_MM / 1000), decimals(3)]


class _RuleTable(Table):
    when: dict[SensorName, Annotated[str, AfterValidator(levels_of)]]
    do: Annotated[str, one_of("action", RULE_ACTION_NAMES)]
    strength: Annotated[float, Field(ge=0.01, le=lcs.MAX_STRENGTH / 100), decimals(2)] = 100
    baseline: Annotated[float, Field(ge=0, le=1)] = 0

    def held(self) -> list[Rule]:
        says = RULE_ACTION_NAMES.index(self.do), round(self.strength * 100)
        when = cast(dict[str, LevelSet], self.when)
        return [Rule(*bits, *says, round(self.baseline * ONE)) for bits in condition_bits(when)]


_LcsTable: Any = table_of(
    Learning,
    curious=(bool, False),
    rules=(Annotated[list[_RuleTable], Field(max_length=MAX_RULES)], ...),
)
_FslTable: Any = table_of(RouteLearning)


class _PolicyFile(Table):
    version: Annotated[int, versions_up_to(4)]
    levels_m: dict[SensorName, Annotated[tuple[Range, Range, Range], AfterValidator(_rising)]] = {}
    fsl: _FslTable | None = None
    route: RouteTable | None = None
    home: HomeTable | None = None
    lcs: _LcsTable

    def learned(self) -> Route | None:
        return self.route.route(given_in(self.fsl, RouteLearning()).inputs) if self.route else None

    @model_validator(mode="after")
    def _rules_fit_inputs(self) -> Self:
        self.learned()
        if (count := sum(len(rule.held()) for rule in self.lcs.rules)) > MAX_RULES:
            raise ValueError(
                f"the board would hold these as {count} rules, and its limit is {MAX_RULES}; "
                "each test such as 'not very far' doubles its rule"
            )
        return self


def load_policy(source: str | Path, rover: Rover | None = None) -> Policy:
    """`source` is a file, `reflex` for no rules, or `default` for those shipped for `rover`.

    Levels that a file leaves out are that rover's.
    """
    if source == "reflex":
        return Policy()
    if source == "default":
        return fitted(load_policy(default_path(rover)), rover or load_rover())
    return _policy_in(files.read_toml(Path(source), _PolicyFile), rover)


def _policy_in(file: _PolicyFile, rover: Rover | None) -> Policy:
    return Policy(
        rules=tuple(part for rule in file.lcs.rules for part in rule.held()),
        levels_mm=tuple(
            (round(given[0] * 1000), round(given[1] * 1000), round(given[2] * 1000))
            if (given := file.levels_m.get(name))
            else usual
            for name, usual in zip(SENSOR_NAMES, usual_levels(rover or load_rover()), strict=True)
        ),
        learning=given_in(file.lcs, STEADY_LEARNING if file.lcs.credit is None else Learning()),
        route_learning=given_in(file.fsl, RouteLearning()),
        route=file.learned(),
        home=file.home.home() if file.home else None,
        curious=file.lcs.curious,
    )


def policy_for(source: str | Path) -> Callable[[Rover], Policy]:
    """For a rover that is not yet known. A file is read now, so that its faults are told first."""
    if source in ("default", "reflex"):
        return partial(load_policy, source)
    return partial(_policy_in, files.read_toml(Path(source), _PolicyFile))


def default_path(rover: Rover | None = None) -> Path:
    """That of the built-in rover whose sensors are most like this one's."""

    def unlikeness(path: Path) -> int:
        return len(kinds(load_rover(path.stem)) ^ kinds(rover or load_rover()))

    def kinds(each: Rover) -> set[tuple[str, str]]:
        return {(name, sensor.kind) for name, sensor in each.sensors.items()}

    return min(sorted(_DEFAULTS.glob("*.toml"), reverse=True), key=unlikeness)


def save_policy(policy: Policy, path: Path) -> None:
    """Refuses a policy that `load_policy` would, and a path that holds some other file."""
    text = policy_text(policy)
    files.parse_toml(text, f"{path} was not written", _PolicyFile)
    outputs.write(Path(path), outputs.POLICY, text)


def policy_text(policy: Policy) -> str:
    """The canonical form. The rules come last, so that a file cut short never parses."""
    lines = [
        "# A Trundle policy. `trundle explain` reads it out; docs/formats.md tells how to edit it.",
        f"version = {_version(policy)}",
        "",
        "[levels_m]  # nearer than the first is very close, then close, far and very far",
        *(
            f"{name} = {[mm / 1000 for mm in levels]}"
            for name, levels in zip(SENSOR_NAMES, policy.levels_mm, strict=True)
        ),
        "",
        *route_lines(policy.route_learning, policy.route),
        *home_lines(policy.home),
        "[lcs]  # the settings matter only while it learns",
        *settings_lines(policy.learning),
        *[_CURIOUS] * policy.curious,
        "rules = [  # matching rules vote with their strengths, and the strongest action wins",
        *(f"  {_rule_text(rule)}," for rule in policy.rules),
        "]",
    ]
    return "\n".join(lines) + "\n"


def _version(policy: Policy) -> int:
    """The first that can hold it."""
    if policy.curious:
        return 4
    return 3 if policy.home else 2 if policy.route and policy.route.ground else 1


def _rule_text(rule: Rule) -> str:
    tests = ", ".join(f'{name} = "{level}"' for name, level in condition_words(rule).items())
    parts = [
        f"when = {{ {tests} }}" if tests else "when = {}",
        f'do = "{actions.ACTION_NAMES[rule.action]}"',
        f"strength = {rule.strength / 100}",
    ]
    if rule.baseline:
        parts.append(f"baseline = {fraction_text(rule.baseline)}")
    return f"{{ {', '.join(parts)} }}"
