from dataclasses import replace

import numpy as np
import pytest

from benchmarks.browser import chromium
from trundle.cli.app import run
from trundle.explain.rules import ACTION_WORDS, decide, rule_words
from trundle.grounds import Pose, load_ground
from trundle.policy import Policy, load_policy
from trundle.policy.conditions import sentences
from trundle.report import Results, replays, write_report
from trundle.report.saved import read_results
from trundle.rover import load_rover
from trundle.runs.trace import places_of, set_down_at, trace_csv
from trundle.sim.evaluate import evaluate
from trundle_core import actions

POLICY, LOUNGE, ROVER = load_policy("default"), load_ground("lounge"), load_rover()


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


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
        reaches_m = [each.traits.reach_m(each) for each in ROVER.sensors.values()]
        assert cones == pytest.approx(np.minimum(trace[row]["ranges_mm"] / 1000, reaches_m))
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


def test_next_turn_misses_none_and_the_reflex_names_its_sensor(show, driven):
    page, trace = show(driven), driven.runs[0].trace
    turning = np.flatnonzero((trace["action"][2:] > 0) & (trace["layer"][2:] == actions.LCS)) + 1
    assert 1 in np.diff(turning)
    visited = []
    while not visited or visited[-1] < turning[-1]:
        page.click("#next-turn")
        visited.append(int(page.input_value("#time")))
    assert set(turning) <= set(visited)
    runs = evaluate(Policy(), [LOUNGE], seconds=60, keep_traces=True)
    page = show(Results("Alone", Policy(), grounds=[LOUNGE], runs=runs))
    page.click("#next-reflex")
    ranges_mm = runs[0].trace["ranges_mm"][int(page.input_value("#time")) + 1]
    for (name, sensor), range_mm in zip(ROVER.sensors.items(), ranges_mm, strict=True):
        told = f"{name.replace('_', '-')} read {range_mm / 1000:.3f} m"
        assert (told in page.inner_text("#reason")) == (range_mm < 1000 * sensor.reflex_m)


def test_a_contact_is_replayed_from_just_before_and_shows_in_its_trace(show, crashed, tmp_path):
    contact = next(run for run in crashed.runs if run.decisions > 60)
    page = show(replace(crashed, runs=[contact]))
    page.click("#contacts button")
    assert "touched something" in page.inner_text("#reason")
    page.select_option("#speed", "0.25")
    page.click("#play")
    assert contact.decisions - 31 < int(page.input_value("#time")) < contact.decisions
    (tmp_path / "t.csv").write_text(trace_csv(contact.trace))
    page = show(read_results(tmp_path / "t.csv", ground="lounge"))
    assert page.locator("#stage .contact").count() == page.locator("#contacts button").count() == 1


def test_a_log_is_drawn_from_its_start_and_a_cut_one_marks_none(
    show, driven, tmp_path, monkeypatch
):
    trace = driven.runs[0].trace
    (tmp_path / "log.csv").write_text(trace_csv(set_down_at(trace, Pose(0, 0, 0))))
    placed = read_results(tmp_path / "log.csv", ground="lounge", start=Pose(*trace[0].item()[1:4]))
    assert places_of(placed.log) == pytest.approx(places_of(trace), abs=0.002)
    assert show(placed).locator("#stage .start").count() == 1
    monkeypatch.setattr(replays, "MOST_ROWS", 50)
    assert show(placed).locator("#stage .start").count() == 0


def test_it_works_by_keyboard_in_a_narrow_window_and_after_going_back(show, driven):
    page = show(replace(driven, beside={"a driver with a long name": driven.runs}))
    page.set_viewport_size({"width": 683, "height": 700})
    overflows = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.id)"
    assert page.eval_on_selector_all("html, section", overflows) == []
    for control in (page.locator(".card").nth(1), page.locator("[data-rule]:enabled").first):
        control.press("Enter")
        assert page.evaluate("document.activeElement.id") == "time"
        stage = page.locator("#stage").bounding_box()
        assert 0 <= stage["y"] <= 700 - stage["height"]
    at = int(page.input_value("#time"))
    page.keyboard.press("ArrowRight")
    page.locator("#stage").press("Enter")
    row = driven.runs[page.evaluate("which.selectedIndex")].trace[at + 1]
    told = [float(number) for number in page.inner_text("#where").split(",")]
    assert told == pytest.approx(row.item()[1:4], abs=0.51) and told[0] == pytest.approx(
        row["x_m"], abs=0.01
    )
    page.select_option("#which", index=1)
    page.goto("about:blank")
    page.go_back()
    assert page.inner_text("#which :checked").startswith(page.inner_text(".card.chosen b"))


def test_a_report_counts_the_same_shares_at_once_as_from_its_json(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drive = ["evaluate", "default", "room:1-10", "--runs", "3", "--seconds", "30", "--traces", "t"]
    save_json(capsys, tmp_path / "later.json", *drive, "--report", "now.html")
    assert run(["report", "later.json"]) == 0
    now, later = (
        (tmp_path / name).read_text("utf-8").split('id="rules"')[1].split("</section>")[0]
        for name in ("now.html", "later.html")
    )
    assert now == later


def test_route_writes_its_own_report_and_says_why_it_turned(show, tmp_path):
    assert run(["route", "trap", "--episodes", "2", "--report", str(tmp_path / "report.html")]) == 0
    page = show()
    page.click("#next-turn")
    assert "The goal was" in page.inner_text("#reason")


def test_a_ranking_has_its_table_and_the_leaders_replays(show, tmp_path):
    policies = ["reflex", "default", str(tmp_path / "<b>.toml")]
    out = ["--report", str(tmp_path / "report.html")]
    assert run(["compare", *policies, "--ground", "track:1-12", "--seconds", "120", *out]) == 0
    page = show()
    page.set_viewport_size({"width": 683, "height": 700})
    assert page.locator("#ranking td.name").all_inner_texts() == ["default", "reflex"]
    assert "<b>.toml" in page.inner_text("#ranking .notice")
    assert page.eval_on_selector("#ranking", "e => e.scrollWidth <= e.clientWidth")
    assert page.locator(".card").count() == 6
