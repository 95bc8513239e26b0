import csv
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.support.tools import CASES
from trundle.grounds import load_grounds
from trundle.policy import load_policy
from trundle.sim.compare import compare, lead
from trundle.sim.evaluate import evaluate


def test_each_makes_the_runs_that_evaluate_would_and_equals_share_a_rank():
    named = {"reflex": "reflex", "one": "default", "twin": "default"}
    policies = {name: load_policy(source) for name, source in named.items()}
    grounds, how = load_grounds(["track:1-3", "lounge"]), {"runs": 6, "seconds": 200, "seed": 4}
    ranking = compare(policies, grounds, **how)
    assert [(each.rank, each.policy, each.ahead_of) for each in ranking] == [
        (1, "one", [3]),
        (1, "twin", [3]),
        (3, "reflex", []),
    ]
    assert all(each.runs == evaluate(policies[each.policy], grounds, **how) for each in ranking)


def test_the_paired_interval_holds_the_true_lead_95_times_in_100():
    random, held, widths = np.random.default_rng(0), 0, []
    outcomes = [(True, True), (True, False), (False, True), (False, False)]
    for _ in range(1000):
        drawn = random.choice(4, 200, p=[0.5, 0.08, 0.03, 0.39])
        ours, theirs = (
            [SimpleNamespace(passed=outcomes[n][side]) for n in drawn] for side in (0, 1)
        )
        _, low, high = lead(ours, theirs)
        held += low < 0.05 < high
        widths.append(high - low)
    assert 930 < held < 975
    assert np.mean(widths) < 0.1  # unpaired, it would be 0.19


def test_a_file_that_does_not_load_is_listed_and_names_stay_text(trundle):
    shutil.copy(CASES / "six-rules.toml", "=cmd().toml")
    Path("bad.toml").write_text("version = 1\n[lcs]\nrules = [{ when = {}, do = 'fly' }]\n")
    policies = "bad.toml", "=cmd().toml", "default", "gone.toml"
    grounds = "--ground", "track:1-4", "loop", "--seconds", 60
    result = trundle("compare", *policies, *grounds, "--csv", "r.csv", "--json").json
    assert {each["policy"]: each["runs"] for each in result["ranking"]} == {
        "=cmd().toml": 5,
        "default": 5,
    }
    assert [each["policy"] for each in result["not_loaded"]] == ["bad.toml", "gone.toml"]
    rows = {
        row["policy"]: row
        for row in csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines())
    }
    assert (rows["'=cmd().toml"]["runs"], "(line 3)" in rows["bad.toml"]["error"]) == ("5", True)
    assert "Not ranked: bad.toml" in trundle("compare", *grounds, *policies, "--csv", "r.csv").out
    trundle("compare", "bad.toml").refused("no policy could be read")
    trundle("compare", "default", "--csv", "bad.toml").refused("is no ranking")
