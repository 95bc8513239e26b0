import math

import numpy as np
import pytest
import shapely
from PIL import Image

from tests.support.tools import outside_data
from trundle.errors import InputError
from trundle.grounds import Point, Pose, load_ground, load_grounds
from trundle.grounds.generated import generate
from trundle.grounds.ground import turns_of

YAML = """image: {image}
resolution: 0.1
origin: [1, 2, {yaw}]
negate: {negate}
occupied_thresh: 0.65
free_thresh: 0.196
"""
GREY = np.full((20, 30), 254, np.uint8)
GREY[:4, :10], GREY[10:12, 20:23] = 0, 205
CELLS = {"free": 554, "occupied": 40, "unknown": 6}


def ros_map(folder, image=None, name="carte é.png", yaw=0, negate=0):
    if isinstance(image, bytes):
        (folder / name).write_bytes(image)
    else:
        (image or Image.fromarray(GREY)).save(folder / name)
    path = folder / "map.yaml"
    path.write_text(YAML.format(image=name, yaw=yaw, negate=negate), "utf-8")
    return path


def test_the_images_top_row_is_the_maps_last_and_yaw_turns_it(tmp_path):
    ground = load_ground(ros_map(tmp_path))
    assert ground.floor.bounds == pytest.approx((1, 2, 4, 4))
    assert list(shapely.contains_xy(ground.floor, [1.5, 1.5, 3.15], [3.8, 2.2, 2.9])) == [
        False,
        True,
        False,
    ]
    turned = load_ground(ros_map(tmp_path, yaw=math.pi / 2))
    assert list(shapely.contains_xy(turned.floor, [-0.8, 0.8], [2.5, 2.5])) == [False, True]


@pytest.mark.parametrize(
    "form", ["P", "RGB", "RGBA", "LA", "16-bit", "negated", "pgm", "ascii pgm"]
)
def test_each_form_of_image_gives_the_same_cells(tmp_path, form):
    grey, options = Image.fromarray(GREY), {}
    if form == "16-bit":
        image = Image.fromarray(GREY.astype(np.uint16) * 257)
    elif form == "negated":
        image, options = Image.fromarray(255 - GREY), {"negate": "true"}
    elif form == "pgm":
        image, options = (
            b"P5\n# made by hand\n30 20\n# more\n255\n" + GREY.tobytes(),
            {"name": "m.pgm"},
        )
    elif form == "ascii pgm":
        image, options = (
            b"P2 30 20 255\n" + " ".join(map(str, GREY.flat)).encode(),
            {"name": "m.pgm"},
        )
    else:
        image = grey.convert(form)
    assert load_ground(ros_map(tmp_path, image, **options)).cells == CELLS


def test_a_pixel_that_is_not_opaque_is_unknown(tmp_path):
    image = Image.fromarray(GREY).convert("RGBA")
    image.putpixel((15, 15), (255, 255, 255, 254))
    assert load_ground(ros_map(tmp_path, image)).cells == {
        "free": 553,
        "occupied": 40,
        "unknown": 7,
    }


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("ros1_testmap/testmap.yaml", (71, 29, 0)),
        ("ros1_tenbyten/TenByTen.yaml", (78, 20, 2)),
        ("tb3_world/map.yaml", (7939, 795, 138722)),
        ("nav2_depot/depot.yaml", (170587, 5947, 8894)),
        ("nav2_smoothers/smoothers_world.yaml", (79424, 10576, 0)),
        ("f1_stata/stata_basement.yaml", (309721, 1939279, 0)),
    ],
)
def test_real_maps_have_their_known_cells(name, counts):
    assert tuple(load_ground(outside_data(f"ros/{name}")).cells.values()) == counts


def test_a_speed_mask_is_refused():
    with pytest.raises(InputError, match="no free cell"):
        load_ground(outside_data("ros/nav2_depot_speed/depot_speed.yaml"))


def test_faulty_maps_are_refused_by_name(tmp_path):
    whole = ros_map(tmp_path).with_name("carte é.png").read_bytes()
    speckle = Image.fromarray(
        np.random.default_rng(0).integers(2, size=(700, 700), dtype=np.uint8) * 255
    )
    for image, cause in [
        (whole[:60], "its image .*carte é.png"),
        (b"text", "cannot identify"),
        (b"P5 30 20 255\nshort", "its image"),
        (b"P5 6000 6000 255\n", "limit of 25,000,000"),
        (b"P5 60000 60000 255\n", "limit of 25,000,000"),
        (speckle, "speckle"),
    ]:
        with pytest.raises(InputError, match=f"map.yaml: .*{cause}"):
            load_ground(ros_map(tmp_path, image))
    for text, cause in [
        ("a: [", "not valid YAML"),
        ("- 1", "table of keys"),
        ("image: x", "resolution: missing"),
    ]:
        (tmp_path / "map.yaml").write_text(text)
        with pytest.raises(InputError, match=cause):
            load_ground(tmp_path / "map.yaml")


def test_a_floor_plan_is_dark_strokes_on_light_or_clear_paper(tmp_path):
    ink = np.zeros((100, 200, 4), np.uint8)
    ink[:, 99:101, 3] = 255
    Image.fromarray(ink).save(tmp_path / "plan.png")
    with pytest.raises(InputError, match="--scale"):
        load_ground(tmp_path / "plan.png")
    plan = load_ground(tmp_path / "plan.png", 0.02)
    assert plan.floor.area == pytest.approx(8 - 0.08)
    plan.check_places(0.1, Pose(1, 1, 0), Point(0.5, 1.5))
    for start, goal, cause in [
        (Pose(2, 1, 0), None, "start .* inside a wall"),
        (Pose(1.95, 1, 0), None, "0.03 m from a wall"),
        (Pose(1, 1, 0), Point(9, 9), "goal .* off the floor"),
        (Pose(1, 1, 0), Point(3, 1), "out of reach"),
    ]:
        with pytest.raises(InputError, match=cause):
            plan.check_places(0.1, start, goal)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("outline = [[0,0],[2,2],[2,0],[0,2]]", "not a simple polygon"),
        ("outline = [[0,0],[2,2]]", "at least 3"),
        ("outlin = []", "did you mean 'outline'"),
        ("", "one of an outline"),
        ("outline = [[0,0],[900,0],[0,5]]", "limit of 500 m"),
        ("outline = [[0,0],[1,0],[0,1]]\nobstacles = [[[0,0],[2,0],[0,2]]]", "no floor"),
    ],
)
def test_faulty_polygons_are_refused(tmp_path, text, cause):
    (tmp_path / "g.toml").write_text("version = 1\n" + text)
    with pytest.raises(InputError, match=f"g.toml: .*{cause}"):
        load_ground(tmp_path / "g.toml")


def test_generated_tracks_are_what_the_score_says():
    for track in load_grounds(["track:1-50"]):
        turns = np.degrees(turns_of(track.centreline))
        assert 0.65 <= track.floor.area / shapely.LineString(track.centreline).length <= 1.1
        assert -110 <= turns.min() < 0 < turns.max() <= 110


def test_generated_rooms_have_legs_and_differ_from_trainings():
    for number, room in enumerate(load_grounds(["room:0-29"])):
        assert len(room.posts) >= 4
        assert room.floor.equals(generate("room", number).floor)
        assert not room.floor.equals(generate("room", number, stream=1).floor)


def test_starts_are_clear_and_on_the_largest_floor(tmp_path):
    walled = GREY.copy()
    walled[:, 12] = 0
    ground = load_ground(ros_map(tmp_path, Image.fromarray(walled)))
    for start in ground.random_starts(0.1, 100, np.random.default_rng(0)):
        assert start.x_m > 2.3
        assert ground.floor.boundary.distance(shapely.Point(start[:2])) > 0.24
