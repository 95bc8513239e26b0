"""The live page, in a real browser, against `trundle watch` in a process of its own."""

import os
import pty
import re
import socket
import urllib.request
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium, watching
from tests.support.rovers import rover_text
from trundle.watch.server import Screen, serving

RULES = """version = 1
[lcs]
rules = [
  { when = { front_left = "close or nearer" }, do = "right30" },
  { when = { front_right = "not very far" }, do = "left30" },
]
"""
ROOM = "version = 1\noutline = [[0, 0], [5, 0], [5, 4], [0, 4]]\n"


@pytest.fixture
def page(tmp_path, monkeypatch):
    """It fails the test on any script error, or any request but a GET from this computer."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    expect.set_options(timeout=60_000)
    faults = []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 683, "height": 700})
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda ask: (
                (ask.method, urlsplit(ask.url).hostname) == ("GET", "127.0.0.1")
                or faults.append(ask)
            ),
        )
        yield page
    assert not faults


def test_each_save_drives_again_and_a_mistake_shows_its_line(page, tmp_path):
    policy, ground, rover = (tmp_path / name for name in ("p.toml", "g.toml", "r.toml"))
    for path, text in ((policy, RULES), (ground, ROOM), (rover, rover_text({}))):
        path.write_text(text)
    with watching("p.toml", "g.toml", "--rover", "r.toml", "--seconds", 60) as url:
        page.goto(url)
        expect(page.locator("#rules .words")).to_have_count(2)
        expect(page.locator("#clock")).not_to_have_text("0.0 s")
        page.select_option("#speed", "16")
        page.locator("#play").focus()

        policy.write_text(RULES.replace('"left30"', '"<b>lift30"'))
        expect(page.locator("#fault")).to_contain_text(
            '5:   { when = { front_right = "not very far" }, do = "<b>lift30"'
        )
        expect(page.locator("#rules")).to_contain_text("turn 30° left")

        draft = tmp_path / "p.toml.new"  # as many editors save
        draft.write_bytes(
            b"\xef\xbb\xbf" + RULES.replace("left30", "left60").replace("\n", "\r\n").encode()
        )
        draft.replace(policy)
        expect(page.locator("#rules")).to_contain_text("front-right not very far: turn 60° left")
        expect(page.locator("#fault")).to_be_hidden()
        expect(page.locator("#scores")).to_contain_text("before this save")
        assert (page.input_value("#speed"), page.evaluate("document.activeElement.id")) == (
            "16",
            "play",
        )
        page.keyboard.press("Enter")
        expect(page.locator("#play")).to_have_text("Play")

        ground.write_text(ROOM + "posts = [[3, 1, 0.2]]\n")
        expect(page.locator(".library circle")).to_have_count(1)
        page.locator("#stage").scroll_into_view_if_needed()
        at = page.evaluate(
            "(({x, y}) => [x, y])(new DOMPoint(3, 1).matrixTransform(floor.getScreenCTM()))"
        )
        page.mouse.click(*at)
        assert tuple(map(float, page.inner_text("#where").split(","))) == pytest.approx(
            (3, 1), abs=0.03
        )

        rover.write_text(rover_text({"sensors.left": None}))
        expect(page.locator("#senses tr")).to_have_count(7)
        assert page.evaluate("document.documentElement.scrollWidth") <= 683
    expect(page.locator("#fault")).to_contain_text("has ended")


def test_it_follows_a_board_that_only_the_terminal_starts_and_stops(page):
    keyboard, terminal = pty.openpty()
    errand = "default", "home:1", "--plan", "home:1", "--goal", "kitchen"
    with watching(*errand, "--port", "virtual", stdin=terminal) as url:
        page.goto(url)
        for button in page.locator("#replay button:enabled").all():
            button.click()
        page.reload()
        expect(page.locator("header")).to_contain_text("waiting")
        os.write(keyboard, b"\n")
        expect(page.locator("#clock")).to_have_text(re.compile(r"^([2-9]|\d\d)\.\d s"))
        expect(page.locator("#thought")).to_contain_text("It thought that it was at")
        os.write(keyboard, b"x")
        expect(page.locator("header")).to_contain_text("at rest: stopped")


def test_it_answers_on_loopback_alone_to_its_own_name_and_takes_no_orders():
    screen = Screen()
    screen.html = "a page"
    with serving(screen) as url:
        port = urlsplit(url).port
        assert urllib.request.urlopen(f"http://localhost:{port}/").read() == b"a page"
        for asking, status in [
            ({"headers": {"Host": "elsewhere.example"}}, 400),
            ({"data": b"go"}, 405),
        ]:
            with pytest.raises(HTTPError, match=str(status)):
                urllib.request.urlopen(urllib.request.Request(url + "news", **asking))
        with socket.socket() as other:  # which could not bind, were it on every address
            other.bind(("127.0.0.2", port))


def test_bad_input_gets_one_line(trundle):
    trundle("watch", "default").refused("a GROUND")
    trundle("watch", "none.toml", "lounge").refused("none.toml")
    trundle("watch", "default", "room:1-300").refused("200 runs")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        trundle("watch", "reflex", "empty", "--listen", taken.getsockname()[1]).refused("--listen")
