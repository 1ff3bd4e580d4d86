"""Other tools' real calibration files."""

import time
from dataclasses import replace

import numpy as np
import pytest
from rigs import BOUNDS, corner_rig, make_room

from hullguard import HullguardError, Room, run
from hullguard.room.calibration.formats import Conventions, read_calibration
from hullguard.room.camera import Camera

UTRECHT = {"calibration_unit": "mm", "calibration_up": "-z", "calibration_size": [644, 486]}


@pytest.fixture
def files(shared):
    return shared / "calibrations"


@pytest.mark.parametrize(
    ("name", "keys", "count"),
    [
        ("anipose-toml/pose2sim_Calib_qualisys.toml", {}, 4),
        ("anipose-toml/pose2sim_Calib_scene.toml", {}, 4),
        ("panoptic/calibration_160906_band1.json", {"cameras": {"00_03": {}, "00_12": {}, "50_01": {}}}, 3),
        ("easymocap/intri.yml", {"calibration_size": [1024, 1024], "cameras": {n: {} for n in ("1", "7", "13")}}, 3),
    ],
)
def test_rooms_load(files, tmp_path, name, keys, count):
    room = Room.load(tmp_path, calibration=files / name, **keys)
    assert len(room.cameras) == count
    assert all(0.3 < camera.position_m[2] < 4 for camera in room.cameras)


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("anipose-toml/freemocap_camera_calibration.toml", {}, 'calibration_unit = "mm"'),
        ("anipose-toml/freemocap_camera_calibration.toml", {"calibration_unit": "mm"}, "knows no floor"),
        ("anipose-toml/sleap_anipose_calibration.toml", {}, "calibration_unit"),
        ("caliscope/camera_array.toml", {}, "knows no floor"),
        ("caliscope/camera_array_unlinked_camera.toml", {}, "has no pose yet"),
        ("panoptic/hd_only_camera_parameters.json", {}, "List those to use"),
        ("panoptic/hd_only_camera_parameters.json", {"calibration_unit": "mm"}, "fixes the unit as 'cm'"),
        ("easymocap", {"cameras": {"1": {}, "7": {}}}, "calibration_size"),
        ("kalibr/stereo_radtan_camchain.yaml", {}, "knows no floor"),
        ("kalibr/stereo_equidistant_camchain.yaml", {}, "knows no floor"),
        ("ros/camera_info.yaml", {}, "a lens but no pose"),
        ("colmap/cameras.txt", {}, "not a calibration that can be read"),
        ("qualisys/Calib.qca.txt", {}, "not a calibration that can be read"),
        ("voxelpose/calibration_shelf.json", {}, "as a Panoptic calibration"),
    ],
)
def test_files_are_refused_for_the_right_reason(files, tmp_path, name, keys, message):
    with pytest.raises(HullguardError, match=message):
        Room.load(tmp_path, calibration=files / name, **keys)


def test_files_without_a_floor_still_give_their_cameras(files):
    left, right = read_calibration(files / "kalibr/stereo_equidistant_camchain.yaml")
    assert left.lens.fisheye
    np.testing.assert_allclose(right.position_m, [0.0796, 0, 0], atol=2e-3)
    assert read_calibration(files / "caliscope/config.toml")[0].name == "cam_0"
    for name, up in (("utrecht_cam1_config.xml", "-z"), ("utrecht_other_keys_cam1_config.xml", "z")):
        (camera,) = read_calibration(files / "opencv-filestorage" / name, Conventions("mm", up, (644, 486)))
        assert 1 < camera.position_m[2] < 2.5


def test_a_ros_lens(files, tmp_path):
    room = make_room(tmp_path, corner_rig(), cameras={"cam1": {"lens": files / "ros/camera_info.yaml"}, "cam2": {}})
    assert (room.cameras[0].size_wh, room.cameras[0].lens.matrix[0, 0]) == ((640, 480), 1168.68)


def renamed(*names):
    return {"cameras": {f"cam{n}": {"source": f"cam{n}", "calibrated_as": name} for n, name in enumerate(names, 1)}}


@pytest.mark.parametrize(
    ("name", "original", "keys", "overlap"),
    [
        ("utrecht-one-person", "", UTRECHT, 0.999),
        ("utrecht-four-people", "", UTRECHT, 0.999),
        ("panoptic-haggling", "camera_parameters.json", renamed("00_03", "00_06", "00_12", "00_13", "00_23"), 0.99),
        # Its distortion is a 64th of the twin's, and two of its cameras are 8 pixels wider.
        ("pose2sim-one-person", "Calib_qualisys.toml", {}, 0.85),
    ],
)
def test_originals_give_the_map_of_their_converted_twins(real_rooms, name, original, keys, overlap):
    twin = next(run(Room.load(real_rooms / name))).people
    found = next(run(Room.load(real_rooms / name, calibration=f"original/{original}", **keys))).people
    assert (twin & found).sum() / (twin | found).sum() > overlap


def test_a_wrong_axis_says_what_to_write(real_rooms):
    with pytest.raises(HullguardError, match="calibration_up"):
        Room.load(real_rooms / "utrecht-one-person", calibration="original", **UTRECHT | {"calibration_up": None})


def test_planned_cameras(tmp_path):
    tables = [f"[c{x}]\nposition_m = [{x}, 3, 2.5]\nlook_at_m = [0, 0, 1]\nfov_deg = 90\n" for x in (-2, 2)]
    (tmp_path / "plan.toml").write_text("".join(tables))
    camera = Room.load(tmp_path, bounds_m=BOUNDS, cameras={"c2": {}, "c-2": {}}).cameras[0]
    np.testing.assert_allclose(camera.shares(np.array([[0, 0, 1.0]])), [[0.5, 0.5]])
    assert camera.lens.matrix[0, 0] == pytest.approx(640)


@pytest.mark.parametrize(
    ("true_wh", "stated_wh"),
    [
        ((960, 540), (1920, 1080)),
        ((960, 540), (480, 270)),
        ((960, 540), (540, 960)),
        ((640, 480), (480, 640)),
        ((1280, 720), (1920, 1080)),
        ((960, 540), (1280, 720)),
        ((1280, 720), (960, 540)),
    ],
)
def test_a_size_that_contradicts_the_principal_point_is_refused(tmp_path, true_wh, stated_wh):
    rig = corner_rig(4, true_wh)
    with pytest.raises(HullguardError, match="principal point"):
        make_room(tmp_path, [replace(camera, lens=replace(camera.lens, size_wh=stated_wh)) for camera in rig])
    (tmp_path / "lens.yaml").write_text(
        f"image_width: {stated_wh[0]}\nimage_height: {stated_wh[1]}\ndistortion_coefficients: {{data: []}}\n"
        f"camera_matrix: {{data: {rig[0].lens.matrix.ravel().tolist()}}}\n"
    )
    with pytest.raises(HullguardError, match=r"lens\.yaml.*principal point"):
        make_room(tmp_path, rig, cameras={"cam1": {"lens": "lens.yaml"}, "cam2": {}})


def test_the_most_off_centre_of_real_lenses_load(files):
    assert len(read_calibration(files / "panoptic/calibration_160906_band1.json")) == 520


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ([[0.9, 0.8, -0.2], [0.8, -0.2, 0.4], [0.9, 0.7, 0.4], [0.8, 1.1, -0.1]], "^(?!.*inverted).*calibrate floor"),
        ([[3 + n / 1000, 2, 2.5] for n in range(4)], "^(?!.*inverted).*stand in one place"),
    ],
)
def test_a_rig_is_refused_for_what_is_wrong_with_it(tmp_path, places, message):
    lens = corner_rig()[0].lens
    rig = [Camera.looking_at(f"cam{n}", lens, place, (0, 0, 0)) for n, place in enumerate(places)]
    with pytest.raises(HullguardError, match=message):
        make_room(tmp_path, rig, bounds_m=None)


def test_a_folder_of_another_format_is_told_the_formats(tmp_path):
    (tmp_path / "sparse").mkdir()
    (tmp_path / "sparse/cameras.txt").write_text("1 SIMPLE_RADIAL 960 540 450 480 270 0\n")
    with pytest.raises(HullguardError, match=r"Give Anipose.*Kalibr"):
        Room.load(tmp_path, calibration="sparse")


STORAGE = "%YAML:1.0\n# opencv-matrix\n"
XML = '<?xml version="1.0"?>\n<!-- opencv-matrix -->\n<opencv_storage>{}</opencv_storage>'
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(50))
ABSURD = {
    "brackets.yaml": ("a: " + "[" * 100_000, "nested too deeply"),
    "dashes.yaml": ("- " * 100_000, "nested too deeply"),
    "aliases.yaml": (ALIASES, "10,000 values"),
    "itself.yaml": ("a: &a [*a]", "10,000 values"),
    "number.yaml": ("a: " + "9" * 5000, "too large a number"),
    "tab.yaml": ("a:\n\tb: 1", "not valid YAML at line 2"),
    "brackets.yml": (STORAGE + "a: " + "[" * 500_000, "nested too deeply"),
    "closed.yml": (STORAGE + "a: " + "[" * 50 + "1" + "]" * 50, "nested too deeply"),
    "keys.yml": (STORAGE + "a: " * 200_000, "nested too deeply"),
    "number.yml": (STORAGE + "image_width: " + "9" * 400, "too large a number"),
    "tags.xml": (XML.format("<a>" * 200_000), "nested too deeply"),
    "open.xml": (XML.format("<a>" * 9900), "not a whole"),
    "rows.toml": ("[a]\nsize = [99, 99]\nmatrix = " + "[" * 99 + "1" + "]" * 99, "nested too deeply"),
}


@pytest.mark.parametrize("name", ABSURD)
def test_an_absurd_file_is_refused_at_once(tmp_path, name):
    text, message = ABSURD[name]
    (tmp_path / name).write_text(text)
    start_s = time.process_time()
    with pytest.raises(HullguardError, match=message):
        read_calibration(tmp_path / name)
    assert time.process_time() - start_s < 2
