import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from trundle.cli.app import run
from trundle.explain.rules import ACTION_WORDS, decide, rule_words
from trundle.grounds import load_ground
from trundle.policy import Policy, load_policy
from trundle.policy.conditions import sentences
from trundle.report import Results, replays, write_report
from trundle.report.saved import read_results
from trundle.rover import load_rover
from trundle.runs.trace import trace_csv
from trundle.sim.evaluate import evaluate
from trundle_core import actions

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
POLICY, LOUNGE, ROVER = load_policy("default"), load_ground("lounge"), load_rover()


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    assert path, "the report is tested in a real browser: install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test on any script error or any request for another file."""
    page, faults, path = browser.new_page(offline=True), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda ask: ask.url == path.as_uri() or faults.append(ask.url))

    def open_page(results=None):
        if results:
            write_report(results, path)
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def driven():
    runs = evaluate(POLICY, [LOUNGE], runs=2, seconds=30, keep_traces=True)
    return Results("Lounge", POLICY, grounds=[LOUNGE], runs=runs)


@pytest.fixture(scope="module")
def crashed():
    """A rover whose reflex is too late to save it."""
    late = {name: one.model_copy(update={"reflex_m": 0.001}) for name, one in ROVER.sensors.items()}
    rover = ROVER.model_copy(update={"sensors": late})
    runs = evaluate(Policy(), [LOUNGE], runs=20, rover=rover, keep_traces=True)
    return Results("Crashes", Policy(), rover, [LOUNGE], runs)


def place_of(page):
    return page.evaluate("(({e, f}) => [e, f])(rover.transform.baseVal[0].matrix)")


def test_the_slider_shows_what_the_core_decided_and_why(show, driven):
    page, trace = show(driven), driven.runs[1].trace
    page.locator(".card").nth(1).click()
    turns = np.flatnonzero((trace["layer"] == actions.LCS) & (trace["action"] > 0))
    assert len(turns) > 2
    for row in [1, *turns[:3]]:
        page.locator("#time").fill(str(row - 1))
        told = decide(POLICY, ROVER, trace[row]["ranges_mm"] / 1000)
        assert place_of(page) == pytest.approx(trace[["x_m", "y_m"]][row - 1].item(), abs=1e-3)
        assert page.inner_text("#action") == ACTION_WORDS[trace[row]["action"]]
        assert page.inner_text("#layer") == "rules"
        assert page.locator("#senses td:last-child").all_inner_texts() == told.levels
        listed = [text.rsplit(" (")[0] for text in page.locator("#matched li").all_inner_texts()]
        assert sorted(listed) == sorted(
            rule_words(sentences(POLICY.rules)[n]) for n in told.matched
        )
        assert float(page.inner_text("#votes .taken td:last-child") or 0) == max(told.tally) / 100
        cones = page.eval_on_selector_all(
            ".cone", "c => c.map(e => e.transform.baseVal[0].matrix.a)"
        )
        assert cones == pytest.approx(trace[row]["ranges_mm"] / 1000)
    assert not page.locator(".notice").count()


def test_it_plays_and_finds_a_rule_at_work(show, driven):
    page = show(driven)
    page.click("#play")
    page.locator("#clock", has_not_text="0.").wait_for()
    page.click("#play")
    assert int(page.input_value("#time")) > 0
    row = page.locator("#rules tr:has(button:enabled)").last
    row.locator("button").click()
    assert page.inner_text("#matched .decider").startswith(row.locator(".words").inner_text())


def test_there_is_a_jump_to_each_contact(show, crashed):
    page, contacts = show(crashed), [run for run in crashed.runs if run.end == "contact"]
    buttons = page.locator("#contacts button").all()
    assert len(buttons) == len(contacts) > replays.WHOLE_RUNS
    for button, contact in zip(buttons, contacts, strict=True):
        button.dispatch_event("click")
        assert place_of(page) == pytest.approx(contact.trace[["x_m", "y_m"]][-1].item(), abs=1e-3)
    assert page.inner_text("#reason").startswith("Contact")
    assert "0 of 20" in page.inner_text("#scores")
    assert "0.0% to 16.1%" in page.inner_text("#scores")


def test_names_stay_text(show, driven):
    name = """</script></title><b id="bold">é & '{{ 1 }}'</b>"""
    runs = [replace(run, ground=name) for run in driven.runs]
    page = show(Results(name, POLICY, ROVER, [replace(LOUNGE, name=name)], runs, {name: runs}))
    assert page.inner_text("h1") == name
    assert name in page.inner_text(".card")
    assert not page.locator("#bold").count()


def test_a_log_needs_neither_ground_nor_policy(show, tmp_path):
    (alone,) = evaluate(Policy(), [LOUNGE], seconds=60, keep_traces=True)
    (tmp_path / "report.csv").write_text(trace_csv(alone.trace).replace(",", ";"), "utf-8-sig")
    assert run(["report", str(tmp_path / "report.csv")]) == 0
    page = show()
    page.click("#next-reflex")
    assert page.inner_text("#layer") == "reflex"
    assert f"fired {alone.reflex_firings} times" in page.inner_text("header")
    page = show(read_results(tmp_path / "report.csv", policy="default", ground="lounge"))
    assert "another policy" in page.inner_text(".notice")


@pytest.mark.parametrize("rows", [1, 2, 150])
def test_the_shortest_logs_work_and_a_long_one_keeps_its_end(show, driven, rows, monkeypatch):
    monkeypatch.setattr(replays, "MOST_ROWS", 100)
    log = driven.runs[0].trace[:rows]
    page = show(Results("Log", POLICY, log=log))
    page.locator("#time").fill(str(min(rows, 100) - 1))
    assert page.inner_text("#clock") == f"{log['t_s'][-1]:.1f} s"
    assert ("without its first 50 decisions" in page.inner_text(".card")) == (rows == 150)


def save_json(capsys, path, *arguments):
    assert run([*arguments, "--json"]) == 0
    path.write_text(capsys.readouterr().out)


def test_a_route_shows_its_episodes_and_fuzzy_rules(show, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learn = ["route", "a1", "--episodes", "3", "--out", "a1.toml", "--traces", "traces"]
    save_json(capsys, tmp_path / "report.json", *learn)
    assert run(["report", "report.json"]) == 0
    page = show()
    assert page.inner_text("#layer") == "route"
    assert page.locator("#stage .goal").count() == 1
    assert "prior alone" in page.inner_text("#scores")
    assert page.eval_on_selector("#curves img", "picture => picture.naturalWidth") > 0
    assert "from 3 episodes" in page.inner_text("#fuzzy-rules")


def test_a_training_reports_the_same_at_once_as_from_its_json(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    training = ["train", "empty", "--generations", "1", "--out", "mine.toml"]
    save_json(capsys, tmp_path / "later.json", *training, "--report", "now.html")
    assert run(["report", "later.json"]) == 0
    assert 'id="curves"' in (tmp_path / "now.html").read_text("utf-8")
    assert (tmp_path / "now.html").read_bytes() == (tmp_path / "later.html").read_bytes()


def test_an_evaluation_is_read_back_from_another_folder(driven, tmp_path, capsys, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        drive = ["evaluate", "default", "lounge", "--runs", "2", "--seconds", "30"]
        save_json(capsys, tmp_path / "runs.json", *drive, "--traces", "traces")
    results = read_results(tmp_path / "runs.json")
    assert (results.runs, results.policy) == (driven.runs, POLICY)
    assert (results.runs[1].trace["action"] == driven.runs[1].trace["action"]).all()
    assert results.beside == {"reflex alone": evaluate(Policy(), [LOUNGE], runs=2, seconds=30)}


@pytest.mark.parametrize(
    ("name", "text", "out", "cause"),
    [
        ("a.json", "{", "r.html", "not valid JSON"),
        ("a.json", "[]", "r.html", "not the --json output"),
        ("a.json", '{"sources": {"version": 2}}', "r.html", "upgrade Trundle"),
        ("a.json", '{"sources": {"version": 1, "command": ""}, "runs": [{}]}', "r.html", "missing"),
        ("a.csv", "t_s\n1\n", "r.html", "no column named 'x_m'"),
        ("a.toml", "", "r.html", ".json result or a .csv log"),
        ("a.csv", "", "b.csv", "ends in .html"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(tmp_path, capsys, name, text, out, cause):
    (tmp_path / name).write_text(text)
    assert run(["report", str(tmp_path / name), "--out", str(tmp_path / out)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


def test_a_report_never_replaces_the_policy(tmp_path, capsys):
    assert run(["train", "--out", f"{tmp_path}/a.html", "--report", f"{tmp_path}/a.html"]) == 2
    assert "would replace the policy" in capsys.readouterr().err
