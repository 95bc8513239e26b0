"""Maps as robots save them and plans as people draw them give the floor that a person sees."""

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw

from tests.support.tools import CASES, outside_data
from trundle.grounds import Point, Pose, load_ground
from trundle.grounds import ground as geometry

TWO_ROOMS_M2 = 37.048


@pytest.mark.parametrize("name", ["grey.yaml", "abs.yaml", "nan.yaml"])
def test_a_saved_map_has_its_rooms_floor(name):
    ground = load_ground(CASES / name)
    assert (ground.floor.area, ground.cells["unknown"]) == (pytest.approx(10.64), 27_200)
    assert ground.floor.bounds == load_ground(CASES / "grey.yaml").floor.bounds


@pytest.mark.parametrize(
    ("name", "cells", "start", "goal"),
    [
        ("elsabot/downstairs", (31435, 4858, 79631), Pose(-8.5, 1, 90), Point(-12.3, 8.7)),
        ("lee/upstairs", (29178, 4170, 26292), Pose(0.5, -1, 180), Point(-8, -0.5)),
        ("linorobot/house", (12308, 1447, 3922501), Pose(0.4, -1.5, 70), Point(-2.5, 4)),
    ],
)
def test_real_homes_load_as_they_are(name, cells, start, goal):
    ground = load_ground(outside_data(f"homes/{name}.yaml"))
    ground.check_places(0.1, start, goal)
    assert tuple(ground.cells.values()) == cells


@pytest.mark.parametrize(
    "name", ["two-rooms.png", "grey128.png", "orange.png", "margin.png", "plan.jpg"]
)
def test_each_drawing_has_the_same_floor(name):
    ground = load_ground(CASES / name, 0.02)
    assert (ground.floor.area, ground.remarks(0.1)) == (pytest.approx(TWO_ROOMS_M2), [])


def redrawn(tmp_path, change, name="plan.png", **saving):
    image = Image.open(CASES / "margin.png").convert("RGB")
    image = change(image, ImageDraw.Draw(image)) or image
    image.save(tmp_path / name, **saving)
    return load_ground(tmp_path / name, 0.02)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, pen: pen.rectangle([200, 325, 245, 329], fill="white"),
        lambda _, pen: pen.text((90, 20), "Ground floor, 8 m by 5 m", fill="black", font_size=28),
        lambda image, _: ImageDraw.floodfill(image, (150, 150), (189, 215, 238)),
        lambda image, _: image.point(lambda level: 40 + level * 0.65),
        lambda image, _: image.rotate(25, Image.Resampling.BILINEAR, True, fillcolor="white"),
    ],
    ids=["front door", "title", "tinted rooms", "dull scan", "slanted"],
)
def test_other_ways_of_drawing_it_give_that_floor_too(tmp_path, change):
    ground = redrawn(tmp_path, change)
    assert (ground.floor.area, ground.remarks(0.1)) == (pytest.approx(TWO_ROOMS_M2, abs=0.4), [])


def test_a_photograph_is_turned_as_its_camera_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    left, bottom, right, top = redrawn(tmp_path, lambda *_: None, "p.jpg", exif=exif).floor.bounds
    assert (right - left, top - bottom) == pytest.approx((4.8, 7.8))


def test_furniture_alone_is_no_building_and_the_user_is_told(tmp_path):
    image = Image.new("L", (300, 200), 255)
    ImageDraw.Draw(image).rectangle([30, 30, 70, 60], outline=0, width=2)
    ImageDraw.Draw(image).ellipse([200, 120, 260, 180], fill=0)
    image.save(tmp_path / "p.png")
    ground = load_ground(tmp_path / "p.png", 0.02)
    assert ground.floor.bounds == (0, 0, 6, 4)
    assert "no outer wall" in ground.remarks(0.1)[0]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("arc.png", "17.8 of its 37.0 m2 of floor are out of reach"),
        ("cm.toml", "centimetres"),
        ("outside.toml", "obstacles #1: outside the outline"),
        ("outside.toml", "posts #1: outside the outline"),
    ],
)
def test_a_doubtful_ground_is_remarked_on(trundle, name, words):
    assert words in trundle("ground", CASES / name, "--scale=0.02").out
    assert words in trundle("evaluate", "reflex", CASES / name, "--scale=0.02", "--seconds=1").err


@pytest.mark.parametrize(("gap_px", "status"), [(9, 0), (5, 2)])
def test_a_maze_that_is_too_narrow_says_so(trundle, gap_px, status):
    rows, columns = np.mgrid[:200, :200] % 30
    Image.fromarray(np.pad((rows < gap_px) | (columns < gap_px), 2)).save("maze.png")
    outcome = trundle("evaluate", "default", "maze.png", "--scale=0.02", "--seconds=5")
    assert (outcome.status, "too narrow for a rover 0.2 m wide" in outcome.err) == (status, True)


def test_the_picture_shades_where_runs_start(trundle):
    trundle("ground", CASES / "arc.png", "--scale=0.02", "--out=g.png")
    picture = np.asarray(Image.open("g.png").convert("RGB"))
    shaded = (picture[picture.shape[0] // 3] == (0xD3, 0xF9, 0xD8)).all(axis=1)
    assert shaded[: len(shaded) // 2].mean() > 0.7 > 0.2 > shaded[len(shaded) // 2 :].mean()


def test_the_terminal_shows_thin_walls_either_way(trundle):
    rows = [line for line in trundle("ground", CASES / "flat.toml").out.splitlines() if "#" in line]
    assert sum("#" * 14 in row[1:20] for row in rows[2:-2]) >= 2


def test_many_specks_leave_the_same_reach_by_the_quick_way(monkeypatch):
    ground = load_ground("room:3")
    plain = ground.free.buffer(-0.1, quad_segs=4)
    monkeypatch.setattr(geometry, "_MANY_HOLES", 1)
    assert (shapely.union_all(ground.reach(0.1)) ^ plain).area < 0.01
    swept = ground.reach(0.1)[0].buffer(0.1)
    assert ground.reachable_m2(0.1) == pytest.approx(swept.area, rel=0.01)
