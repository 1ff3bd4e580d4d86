from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import BOUNDS, corner_rig, make_room, random_rig, write_calibration

from hullguard import HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.room.camera import Camera


def folder_with(tmp_path, names, files):
    cameras = [replace(camera, name=name) for camera, name in zip(corner_rig(len(names)), names, strict=True)]
    write_calibration(tmp_path / "calibration.toml", cameras)
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    return tmp_path


def test_the_demo_room_has_the_papers_size():
    room = Room.load(DEMO_ROOM)
    assert (room.grid.shape, room.grid.origin_m) == ((120, 100, 50), (-3.0, -2.5, 0.0))
    assert room.settings.robots[0].name == "scanner"


@pytest.mark.parametrize(
    ("names", "files"),
    [
        (["cam10", "cam9", "cam1"], ["cam10.mp4", "cam9.mp4", "cam1.mp4", "result.mp4", "._cam1.mp4"]),
        (["cam_01", "cam_02"], ["videos/Cam1.MP4", "videos/cam02.avi"]),
        (["A", "B"], ["take1-camA.avi", "take1-camB.avi"]),
        (["cam1", "cam10"], ["day1_cam1.mp4", "day1_cam10.mp4"]),
        (["int_cam01_img", "int_cam02_img"], ["videos/cam01.mp4", "videos/cam02.mp4"]),
    ],
)
def test_footage_pairs_by_name(tmp_path, names, files):
    room = Room.load(folder_with(tmp_path, names, files))
    assert {name: c.source for name, c in room.settings.cameras.items()} == {
        name: tmp_path / file for name, file in zip(names, files, strict=False)
    }


def test_cam10_follows_cam9(tmp_path):
    assert Room.load(folder_with(tmp_path, ["cam10", "cam9", "cam1"], [])).camera_names == ["cam1", "cam9", "cam10"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["cam1.mp4"], "no video or image folder for camera 'cam2'"),
        (["cam1.mp4", "cam2.mp4", "cam3.mp4"], "cam3.mp4: calibration.toml has no camera"),
        (["cam1.mp4", "cam1.avi", "cam2.mp4"], "can't tell"),
    ],
)
def test_footage_that_does_not_pair_is_refused(tmp_path, files, message):
    with pytest.raises(HullguardError, match=message):
        Room.load(folder_with(tmp_path, ["cam1", "cam2"], files))


def test_bounds_default_to_the_shared_space(tmp_path):
    write_calibration(tmp_path / "calibration.toml", corner_rig())
    low, high = Room.load(tmp_path).grid.bounds_m
    assert (low[2], high[2]) == (0, 2.5)
    assert (high[:2] >= 2.4).all() and (high[:2] < 5).all() and (low[:2] <= -2.4).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("voxel = 0.05", "unknown key 'voxel'. Did you mean 'voxel_m'"),
        ("voxel_m = nan", "voxel_m: is NaN"),
        ("voxel_m = 50", "unit is metres"),
        ("voxel_m = 0,05", "not valid TOML"),
        ("voxel_m = 0.01\nbounds_m = [[-3, -3, 0], [3, 3, 3]]", "over the limit of 20,000,000"),
        ("bounds_m = [[-3000, -2500, 0], [3000, 2500, 2500]]", "millimetres"),
        ("bounds_m = [[3, 2, 2], [-3, -2, 0]]", "lowest corner first"),
        ("bounds_m = [[30, 30, 0], [33, 33, 2]]", "faces away"),
        ('obstacles = ["table.stl"]', "table.stl does not exist"),
        ('[cameras]\ncam1 = "cam1.mp4"\ncam2 = "gone.mp4"', "gone.mp4 does not exist"),
        ('[cameras]\ncam1 = "cam1.mp4"\ndoor = "cam2.mp4"', "camera 'door' has no calibration"),
        ('[cameras]\ncam1 = "cam1.mp4"\ncam2 = "cam1.mp4"', "same source"),
        ('[cameras]\ncam1 = "cam1.mp4"', "2 to 16 cameras"),
        ('[cameras]\ncam1 = {sorce = "cam1.mp4"}', "Did you mean 'source'"),
        ("[vote]\nmin_cameras = 3", "more than the room's 2"),
    ],
)
def test_a_wrong_room_file_names_the_cause(tmp_path, text, message):
    (folder_with(tmp_path, ["cam1", "cam2"], ["cam1.mp4", "cam2.mp4"]) / "room.toml").write_text(text)
    with pytest.raises(HullguardError, match=message) as error:
        Room.load(tmp_path)
    assert str(tmp_path) in str(error.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    folder_with(tmp_path, ["cam1", "cam2"], ["clips/a.mp4", "clips/b.mp4"])
    (tmp_path / "room.toml").write_bytes(b"\xef\xbb\xbf[cameras]\r\ncam1 = 'clips\\a.mp4'\r\ncam2 = 'clips\\b.mp4'\r\n")
    assert Room.load(tmp_path).settings.cameras["cam2"].source == tmp_path / "clips" / "b.mp4"


def moved(camera, position=None, target=(0, 0, 1)):
    return Camera.looking_at(camera.name, camera.lens, camera.position_m if position is None else position, target)


@pytest.mark.parametrize("bounds", [None, BOUNDS])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rig: [replace(c, translation_m=c.translation_m * 1000) for c in rig], "millimetres"),
        (lambda rig: [replace(c, translation_m=c.translation_m * 100) for c in rig], "centimetres"),
        (lambda rig: [c.inverted() for c in rig], "inverted"),
        (lambda rig: [*rig[:3], replace(rig[3], translation_m=np.full(3, np.nan))], "NaN"),
        (lambda rig: [*rig[:3], moved(rig[3], (2, -2, -2))], "'cam4' lies 2.00 m under the floor"),
        (lambda rig: [*rig[:3], moved(rig[3], target=rig[3].position_m * (2, 2, 1))], "'cam4' (faces away|shares no)"),
        (lambda rig: [moved(c, target=c.position_m * (2, 2, 1)) for c in rig[::2]], "face.? away"),
        (lambda rig: [moved(c, rig[0].position_m) for c in rig], "stand in one place"),
    ],
)
def test_an_impossible_rig_is_refused(tmp_path, change, message, bounds):
    with pytest.raises(HullguardError, match=f"calibration.toml.*{message}"):
        make_room(tmp_path, change(corner_rig()), bounds_m=bounds)


@pytest.mark.parametrize("seed", range(8))
def test_sound_rigs_pass_and_their_inverses_do_not(tmp_path, seed):
    cameras = random_rig(seed, 2 + 2 * seed)
    assert len(make_room(tmp_path, cameras).cameras) == len(cameras)
    with pytest.raises(HullguardError):
        make_room(tmp_path, [camera.inverted() for camera in cameras])


@pytest.mark.parametrize("bounded", [True, False])
def test_real_rigs_pass_and_their_inverses_do_not(real_rooms, tmp_path, bounded):
    for folder in real_rooms.iterdir():
        room = Room.load(folder)
        bounds = room.settings.bounds_m if bounded else None
        assert make_room(tmp_path, room.cameras, bounds_m=bounds).grid.contains(room.grid.bounds_m.mean(axis=0))
        with pytest.raises(HullguardError):
            make_room(tmp_path, [camera.inverted() for camera in room.cameras], bounds_m=bounds)


@given(st.integers(0, 10_000), st.sampled_from(["", "nan", "true", '"x"', "[]", "[[1]]", "-1", "1e308", "{a=1}", "0"]))
def test_a_damaged_calibration_loads_or_gives_a_clear_error(tmp_path_factory, seed, value):
    path = tmp_path_factory.mktemp("room") / "calibration.toml"
    write_calibration(path, corner_rig(2))
    lines = path.read_text().splitlines()
    key = lines[seed % len(lines)].partition(" = ")[0]
    lines[seed % len(lines)] = f"{key} = {value}" if value else ""
    path.write_text("\n".join(lines))
    try:
        assert len(Room.load(path.parent, bounds_m=BOUNDS).cameras) == 2
    except HullguardError as error:
        assert str(path.parent) in str(error)
