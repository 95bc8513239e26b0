"""`route`, `teach` and `reproduce fsl`, as a user runs them."""

import io
from pathlib import Path

import pytest

from trundle.policy import load_policy
from trundle.routes.aboard import BoardLearner
from trundle.routes.learner import Learner

WAYPOINTS = "x_m,y_m\n1.6,0.85\n3.2,0.85\n"
THE_ROUTE = ("trap", "--start", "0.6,2,0", "--goal", "3.9,2")


def test_a_route_is_learned_drawn_saved_and_driven(trundle):
    result = trundle(
        "route", "trap", "--out=p.toml", "--traces=t", "--picture=r.png", "--json"
    ).json
    assert len(result["runs"]) == len(list(Path("t").iterdir())) == 24
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    assert ",fsl," in Path(result["runs"][0]["trace"]).read_text()
    (run,) = trundle("evaluate", "p.toml", *THE_ROUTE, "--json").json["runs"]
    assert run["end"] == "goal"
    assert run["path_m"] < 1.3 * result["shortest_m"] < result["prior_alone"]["path_m"]


def test_the_same_seed_gives_the_same_route(trundle):
    one, same, other = (trundle("route", "a2", "--episodes=3", "--seed", n).out for n in (1, 1, 2))
    assert one == same != other


def test_it_goes_on_learning_on_a_board(trundle):
    trundle("route", "a2", "--episodes=3", "--out=p.toml")
    trundle("route", "a2", "--episodes=1", "--port=virtual", "--policy=p.toml")
    runs = trundle("route", "a2", "--episodes=1", "--port=virtual", "--out=q.toml", "--json").json
    assert runs["runs"][0]["end"] == "goal"
    assert load_policy("q.toml").route.episodes == 5


@pytest.mark.parametrize(("typed", "episodes"), [("", 0), ("\nq\n", 1), ("\n\n\n", 2)])
def test_a_physical_rover_waits_to_be_carried_back(trundle, monkeypatch, typed, episodes):
    monkeypatch.setattr(BoardLearner, "needs_carrying", True)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    outcome = trundle("route", "a2", "--episodes=2", "--seconds=2", "--port=virtual", "--json")
    assert len(outcome.json["runs"]) == episodes
    assert "Stand the rover at (0.5, 1.4), facing 0°" in outcome.err


def test_an_interrupt_keeps_what_was_learned(trundle, monkeypatch):
    drive = Learner.episode

    def impatient(self, *arguments, **options):
        if self.policy().route and self.policy().route.episodes == 2:
            raise KeyboardInterrupt
        return drive(self, *arguments, **options)

    monkeypatch.setattr(Learner, "episode", impatient)
    assert len(trundle("route", "a1", "--out=p.toml", "--json").json["runs"]) == 2
    assert load_policy("p.toml").route.episodes == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("lounge", "--goal X,Y"),
        ("trap --goal 2.95,2", "inside a wall"),
        ("trap --goal 0.7,2", "already within"),
        ("trap --goal 1", "X,Y"),
        ("trap --picture route.gif", ".png"),
        ("trap --button", "--port"),
        ("trap --port COM9 --rover reference", "--rover"),
    ],
)
def test_a_bad_route_is_refused(trundle, arguments, words):
    assert trundle("route", *arguments.split(), "--out=p.toml").refused(words)
    assert not Path("p.toml").exists()


def test_waypoints_teach_the_way_however_they_were_saved(trundle):
    resaved = '\ufeffY_M;Name;X_M\r\n"0,85";a;1,6\r\n;;\r\n0,85;b;3,2\r\n'
    for name, text in ("plain", WAYPOINTS), ("resaved", resaved):
        Path("way.csv").write_bytes(text.encode())
        assert trundle("teach", "trap", "--waypoints=way.csv", f"--out={name}.toml").status == 0
    assert load_policy("plain.toml") == load_policy("resaved.toml")
    (run,) = trundle("evaluate", "plain.toml", *THE_ROUTE, "--json").json["runs"]
    assert (run["end"], run["path_m"]) == ("goal", pytest.approx(4.2, abs=0.3))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1.6,0.85\n2.95,2", "line 3: the rover does not fit"),
        ("3.5,2", "line 2: something is in the way to (3.5, 2)"),
        ("2.5,2", "to the goal"),
        ("1.6,far", "line 2: y_m"),
    ],
)
def test_bad_waypoints_are_named(trundle, rows, words):
    Path("way.csv").write_text(f"x_m,y_m\n{rows}\n")
    assert trundle("teach", "trap", "--waypoints=way.csv", "--out=p.toml").refused(words)


@pytest.mark.parametrize(("keys", "side"), [("Awwwwwww\ndwg", 1), ("Dwwwwwww\nawg", -1)])
def test_keys_teach_a_side(trundle, monkeypatch, keys, side):
    monkeypatch.setattr("sys.stdin", io.StringIO(keys))
    assert trundle("teach", "trap", "--out=p.toml").status == 0
    assert max(side * y_cm for _, y_cm in load_policy("p.toml").route.best_cm) > 90


def test_no_keys_teach_nothing(trundle, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    assert trundle("teach", "trap", "--out=p.toml").refused("nothing was taught")
    assert not Path("p.toml").exists()


def test_reproduce_sets_results_beside_the_claims_and_the_prior(trundle):
    tables = trundle("reproduce", "fsl", "--seeds=1", "--tries=1", "--json").json["tables"]
    claims, *others = (rows for title, rows in tables.items() if "tuning" not in title)
    assert all(float(claim["here"].rstrip("%")) for claim in claims)
    assert len(others) == 4
    assert all(any(row["learner"] == "prior alone" for row in rows) for rows in others)


def test_reproduce_refuses_a_file_that_holds_no_worlds(trundle):
    Path("worlds.json").write_text("[1]")
    assert trundle("reproduce", "fsl", "--barn=worlds.json").refused("worlds.json")
