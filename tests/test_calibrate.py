"""Board calibration, on rendered footage whose truth is known."""

import re
from dataclasses import replace

import board_footage
import cv2
import numpy as np
import pytest
from board_footage import Renderer, pose_errors
from rigs import write_calibration
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from hullguard import HullguardError, Room
from hullguard.cli.calibrate import app
from hullguard.room.calibration.formats import read_calibration
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.capture import BoardCapture
from hullguard.tools.calibrate.finder import Finder, Sighting
from hullguard.tools.calibrate.pattern import Board
from hullguard.tools.calibrate.solve import solve_floor, solve_one, solve_room

BOARD, RIG = Board(), board_footage.rig()
FLOOR = np.eye(3), np.zeros(3)


def calibrate(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    board_footage.write_board_footage(folder, RIG)
    return folder


@pytest.fixture
def walk_only(footage, tmp_path):
    for camera in RIG:
        (tmp_path / camera.name).symlink_to(footage / camera.name)
    return tmp_path


def projected(cameras, rotation, position, rng):
    """The corners without pictures, for the cameras that the board faces squarely enough."""
    views, points = {}, BOARD.corners_m @ rotation.T + position
    for camera in cameras:
        towards, ids = camera.position_m - position, np.flatnonzero(camera.sees(points))
        if rotation[:, 2] @ towards > 0.5 * np.linalg.norm(towards) and len(ids) >= 12:
            views[camera.name] = Sighting(ids, camera.project(points[ids]) + rng.normal(0, 0.1, (len(ids), 2)))
    return views


def take_of(cameras=RIG, rest=FLOOR, close_ups=True, seen_by=lambda number, names: names):
    rng = np.random.default_rng(1)
    take = BoardCapture([c.name for c in cameras], {c.name: c.size_wh for c in cameras})
    for number, pose in enumerate([*board_footage.walk(cameras, rng, 48), *[rest] * 10 * bool(rest)]):
        views = projected(cameras, *pose, rng)
        take.add(number / 5, {name: views[name] for name in seen_by(min(number, 48), list(views)) if name in views})
    for camera in cameras * close_ups:
        take.close_ups += filter(None, (projected([camera], *p, rng) for p in board_footage.close_ups(camera, rng)))
    return take


def turned(camera, degrees):
    turn = Rotation.from_euler("y", degrees, degrees=True).as_matrix()
    return replace(camera, rotation=turn @ camera.rotation, translation_m=turn @ camera.translation_m)


def assert_true(found, truth=RIG):
    distance_m, turn_deg = pose_errors(found, truth)
    assert distance_m < 0.01 and turn_deg < 0.2


def test_rendered_footage_gives_the_true_room_and_is_not_overwritten(footage):
    assert calibrate("cameras", footage).exit_code == 0
    assert_true(Room.load(footage).cameras)
    before = (footage / "calibration.toml").read_bytes()
    with pytest.raises(HullguardError, match="already exists"):
        calibrate("cameras", footage)
    assert (footage / "calibration.toml").read_bytes() == before


def test_a_low_error_alone_is_no_pass(walk_only):
    with pytest.raises(HullguardError, match=r"cam1: the board covered \d+% of the picture") as refusal:
        calibrate("cameras", walk_only)
    assert "corners miss" not in str(refusal.value)
    assert not (walk_only / "calibration.toml").exists()


def test_a_knocked_camera_is_redone_alone(walk_only):
    write_calibration(walk_only / "old.toml", [RIG[0], turned(RIG[1], 5), *RIG[2:]])
    calibrate("redo", walk_only, "cam2", "--calibration", walk_only / "old.toml")
    found = read_calibration(walk_only / "calibration.toml")
    assert_true(found)
    assert max(pose_errors([found[0], *found[2:]], [RIG[0], *RIG[2:]])) < 1e-9


def test_a_second_knocked_camera_is_no_reference():
    knocked = {c.name: turned(c, 2) if c.name in ("cam2", "cam3") else c for c in RIG}
    assert any("corners miss" in problem for problem in solve_one(BOARD, take_of(), knocked, "cam2").problems())


def test_floor_and_scale_are_given_to_a_calibration_without(walk_only):
    first = RIG[0]
    adrift = [
        Camera(c.name, c.lens, c.rotation @ first.rotation.T, 0.37 * c.to_camera(first.position_m[None])[0])
        for c in RIG
    ]
    write_calibration(walk_only / "old.toml", adrift)
    calibrate("floor", walk_only, "--calibration", walk_only / "old.toml")
    assert_true(read_calibration(walk_only / "calibration.toml"))


def test_a_calibration_that_does_not_fit_the_footage_gets_no_floor():
    knocked = {c.name: turned(c, 2) if c.name == "cam3" else c for c in RIG}
    assert any("cam3: corners miss" in problem for problem in solve_floor(BOARD, take_of(), knocked, 0.0).problems())


def test_cameras_in_a_chain_never_see_the_board_all_at_once():
    take = take_of(seen_by=lambda number, _: [f"cam{number % 4 + 1}", f"cam{number % 4 + 2}"])
    result = solve_room(BOARD, take, {}, (), 0.0)
    assert_true(result.cameras.values())
    assert not result.problems()


def test_fisheye_lenses_and_the_boards_thickness():
    cameras = [replace(c, lens=replace(c.lens, distortion=np.array([0.03, -0.01, 0, 0]), fisheye=True)) for c in RIG]
    take = take_of(cameras, rest=(np.eye(3), np.array([0, 0, 0.03])))
    assert_true(solve_room(BOARD, take, {}, take.names, 0.03).cameras.values(), cameras)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seen_by": lambda n, _: ["cam1", "cam2"] if n % 4 < 2 else ["cam3", "cam4"]}, "nothing links cam3, cam4"),
        ({"rest": None}, "never lay still"),
        ({"rest": (np.eye(3), np.array([0, 0, 0.8]))}, "is not the floor"),
        ({"seen_by": lambda *_: ["cam1", "cam2", "cam3"], "close_ups": False}, "'cam4' saw the board in 0 places"),
    ],
)
def test_what_is_missing_is_named(options, message):
    with pytest.raises(HullguardError, match=message):
        solve_room(BOARD, take_of(**options), {c.name: c.lens for c in RIG}, (), 0.0)


@pytest.mark.parametrize(("legacy", "negative"), [(False, False), (True, False), (False, True)])
def test_old_new_and_negative_patterns_are_told_apart(legacy, negative):
    board, camera = Board(7, 6), Camera.looking_at("cam", RIG[0].lens, (0.5, -0.8, 1.5), (0, 0, 0))
    grey = Renderer(camera, board, np.random.default_rng(0), legacy).picture(*FLOOR)
    sighting = Finder(board).find(cv2.cvtColor(255 - grey if negative else grey, cv2.COLOR_GRAY2RGB))
    np.testing.assert_allclose(sighting.pixels, camera.project(board.corners_m), atol=0.3)


def test_the_board_prints_at_true_size(tmp_path):
    calibrate("board", tmp_path / "board.pdf", "--square-mm", 35)
    box = re.search(rb"/MediaBox \[([^]]+)]", (tmp_path / "board.pdf").read_bytes())[1].split()
    np.testing.assert_allclose(np.array(box[2:], float) / 72 * 25.4, [7 * 35 + 40, 5 * 35 + 40], atol=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [((), "needs 2 to 16 cameras"), (("--squares", "7"), "such as 7x5"), (("--square-mm", 0.11), "in millimetres")],
)
def test_bad_input_is_explained(tmp_path, options, message):
    with pytest.raises(HullguardError, match=message):
        calibrate("cameras", tmp_path, *options)
