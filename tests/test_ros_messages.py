import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from ros_scenes import CRASHED, GRID, cycle

from hullguard.errors import FootageError, RoomError
from hullguard.io.ros import messages, octomap, pictures
from hullguard.io.ros.permits import SPEED_SCALE
from hullguard.io.ros.types import definition, deserialize, new, serialize, typestore
from hullguard.room.grid import Grid
from hullguard.room.ros_settings import RosSettings
from hullguard.room.validation import validate

# Computed from the projects' own .msg files. A hash covers the name, type and order of every field, at every depth.
PUBLIC_HASHES = {
    octomap.PLANNING_SCENE: "0f58540ad5eab4b9ea827d53b763c793d8cabd202b3b301fcee25afa4ce1bd80",
    SPEED_SCALE: "0c240f349f2b74e33e8741f83e0f196ddeb6585923663876ed3c1f51f0566037",
}


@pytest.mark.parametrize("typename", PUBLIC_HASHES)
def test_types_have_the_hashes_of_their_public_definitions(typename):
    assert typestore().hash_rihs01(typename) == f"RIHS01_{PUBLIC_HASHES[typename]}"


def fields_of(text):
    lines = (line.partition("#")[0].split() for line in text.partition("=" * 80)[0].splitlines())
    return [(words[0].rpartition("/")[2], words[1]) for words in lines if words and "=" not in "".join(words[1:])]


def test_types_equal_installed_definitions_field_by_field():
    share = Path(os.environ.get("HULLGUARD_ROS_SHARE", "/opt/ros/jazzy/share"))
    names = [name for name in typestore().types if name.startswith(("moveit_msgs", "octomap_msgs", "control_msgs"))]
    if not all((share / f"{name}.msg").exists() for name in names):
        pytest.skip("HULLGUARD_ROS_SHARE names no folder with moveit_msgs, octomap_msgs and control_msgs")
    assert len(names) == 13
    for name in names:
        assert fields_of(definition(name)) == fields_of((share / f"{name}.msg").read_text()), name


def test_a_speed_scale_is_one_double_on_the_wire():
    assert serialize(new(SPEED_SCALE, factor=0.25)) == b"\0\1\0\0" + struct.pack("<d", 0.25)


def test_the_scene_of_an_empty_room_clears_the_octomap_and_nothing_else():
    tree = octomap.encode(np.zeros(GRID.shape, bool), GRID)
    scene = deserialize(serialize(octomap.planning_scene(tree, GRID, 5.0, "cell")), octomap.PLANNING_SCENE)
    assert scene.is_diff and scene.robot_state.is_diff
    assert scene.name == scene.robot_model_name == ""
    assert scene.world.collision_objects == scene.allowed_collision_matrix.entry_names == []
    placed = scene.world.octomap
    assert (placed.header.frame_id, placed.origin.orientation.w) == ("cell", 1)
    assert (placed.octomap.id, placed.octomap.binary, len(placed.octomap.data)) == ("OcTree", True, 0)


@pytest.mark.parametrize("origin_m", [(-1.0, -0.75, 0.0), GRID.origin_m, (3000.013, -7.777, 0.024)])
@pytest.mark.parametrize("share", [0.02, 0.9, 1.0])
def test_octomaps_own_tool_reads_back_every_voxel(tmp_path, origin_m, share):
    tool = shutil.which("bt2vrml") or pytest.skip("needs bt2vrml, from octomap-tools")
    grid = Grid(origin_m, 0.05, (37, 30, 21))
    voxels = np.random.default_rng(1).random(grid.shape) < share
    scene = octomap.planning_scene(octomap.encode(voxels, grid), grid, 0.0, "world")
    placed = deserialize(serialize(scene), octomap.PLANNING_SCENE).world.octomap
    data = placed.octomap.data.tobytes()
    nodes = 1 + sum(word >> shift & 3 != 0 for (word,) in struct.iter_unpack("<H", data) for shift in range(0, 16, 2))
    heading = f"# Octomap OcTree binary file\nid OcTree\nsize {nodes}\nres {placed.octomap.resolution}\ndata\n"
    (tmp_path / "map.bt").write_bytes(heading.encode() + data)
    subprocess.run([tool, tmp_path / "map.bt"], check=True, capture_output=True)

    boxes = re.findall(r"translation (\S+) (\S+) (\S+).*?size (\S+)", (tmp_path / "map.bt.wrl").read_text(), re.DOTALL)
    position, counts = placed.origin.position, np.zeros(grid.shape, int)
    for *centre_m, size_m in np.array(boxes, float):
        corner = (np.add(centre_m, [position.x, position.y, position.z]) - size_m / 2 - origin_m) / grid.voxel_m
        assert np.abs(corner - corner.round()).max() < 0.02
        (x, y, z), side = corner.round().astype(int), round(size_m / grid.voxel_m)
        assert counts[x : x + side, y : y + side, z : z + side].size == side**3
        counts[x : x + side, y : y + side, z : z + side] += 1
    np.testing.assert_array_equal(counts, voxels)


def test_diagnostics_name_faults_and_never_show_an_expired_verdict():
    crashed = messages.diagnostics(cycle(faults=CRASHED).occupancy, 1.0).status
    assert (crashed[0].level, crashed[-1].name, crashed[-1].level) == (2, "hullguard: room: crashed", 2)
    the_map, robot = messages.diagnostics(cycle().occupancy, 1.0, expired=True).status
    assert (the_map.level, robot.values[0].value, robot.values[1].value) == (2, "stop", "0.0")


def test_a_stamp_that_rounds_up_carries_into_the_seconds():
    stamp = messages.header(1.9999999999, "").stamp
    assert (stamp.sec, stamp.nanosec) == (2, 0)


@pytest.mark.parametrize(
    ("encoding", "even_row", "odd_row", "rgb"),
    [
        ("rgb8", [200, 100, 50] * 2, None, (200, 100, 50)),
        ("bgr8", [50, 100, 200] * 2, None, (200, 100, 50)),
        ("rgba8", [200, 100, 50, 9] * 2, None, (200, 100, 50)),
        ("bgra8", [50, 100, 200, 9] * 2, None, (200, 100, 50)),
        ("mono8", [70, 70], None, (70, 70, 70)),
        ("mono16", [9, 70] * 2, None, (70, 70, 70)),
        ("yuv422", [90, 81, 240, 81], None, (255, 0, 0)),
        ("yuv422_yuy2", [81, 90, 81, 240], None, (255, 0, 0)),
        ("bayer_rggb8", [200, 100], [100, 50], (200, 100, 50)),
        ("bayer_bggr8", [50, 100], [100, 200], (200, 100, 50)),
        ("bayer_gbrg8", [100, 50], [200, 100], (200, 100, 50)),
        ("bayer_grbg8", [100, 200], [50, 100], (200, 100, 50)),
    ],
)
def test_raw_pictures_with_padded_rows(encoding, even_row, odd_row, rgb):
    rows = np.pad(np.tile([even_row, odd_row or even_row], (3, 4)), ((0, 0), (0, 3)))
    picture = pictures.from_raw(
        new(pictures.IMAGE, height=6, width=8, encoding=encoding, step=rows.shape[1], data=rows)
    )
    assert (picture.shape, picture.dtype) == ((6, 8, 3), np.uint8)
    assert np.abs(picture.astype(int) - rgb).max() <= 2


def test_damaged_pictures_are_refused():
    for fields in (
        {"encoding": "32FC1"},
        {"data": bytes(11)},
        {"step": 3, "data": bytes(6)},
        {"height": 0, "data": b""},
    ):
        sound = {"height": 2, "width": 2, "encoding": "rgb8", "step": 6, "data": bytes(12)}
        with pytest.raises(FootageError):
            pictures.from_raw(new(pictures.IMAGE, **sound | fields))
    jpeg = cv2.imencode(".jpg", np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))[1].tobytes()
    for data in (b"", b"no picture", jpeg[: len(jpeg) // 2]):
        with pytest.raises(FootageError, match="JPEG or PNG"):
            pictures.from_compressed(new(pictures.COMPRESSED_IMAGE, format="jpeg", data=data))


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        ({"namespace": "hull guard"}, "no ROS name"),
        ({"peers": ["127.0.0.1"]}, "both interface and peers"),
        ({"interface": 'lo"/>', "peers": ["127.0.0.1"]}, "neither a name"),
        ({"publish": ["peple"]}, "'people'"),
        ({"domain": 300}, "232"),
    ],
)
def test_bad_settings_say_what_to_mend(table, advice):
    with pytest.raises(RoomError, match=advice):
        validate(RosSettings, table, Path("room.toml"))


def test_any_robots_name_makes_a_topic():
    assert RosSettings().topic("6-axis arm", "permit") == "/hullguard/_6_axis_arm/permit"
