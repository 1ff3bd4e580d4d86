"""Measuring with a calibration: furniture by clicks, and a robot's base from points."""

import tomllib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from rigs import BOUNDS, corner_rig, write_calibration
from typer.testing import CliRunner
from viewer_browser import chromium, opened

from hullguard import HullguardError, Room
from hullguard.cli.calibrate import app
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.tools.calibrate.robot_base import COLUMNS, base_line

ODD_NAME = '<b>"x"</b>'
TABLE = Mesh.box((0, 0, 0), (1.2, 0.6, 0.8)).moved(pose_matrix((-0.5, -0.6, 0), (0, 0, 25)))
IN_ROBOT = np.array([[0.4, 0.1, 0], [0.9, -0.3, 0], [0.5, 0.6, 0.1], [0.2, -0.4, 0.7]])
BASE = pose_matrix((1.0, -2.0, 0.75), (3, -10, 140))
IN_ROOM = IN_ROBOT @ BASE[:3, :3].T + BASE[:3, 3]


def table_room(folder):
    barrel = np.array([-0.2, 0.05, 0, 0, 0])
    cameras = [replace(c, lens=replace(c.lens, distortion=barrel)) for c in corner_rig(size=(960, 540))]
    cameras[0] = replace(cameras[0], name=ODD_NAME)
    write_calibration(folder / "calibration.toml", cameras)
    for number, camera in enumerate(cameras):
        picture = np.full((540, 960, 3), 200, np.uint8)
        cv2.fillConvexPoly(picture, cv2.convexHull(camera.project(TABLE.vertices).astype(np.int32)), (90, 70, 50))
        (folder / f"view{number}").mkdir()
        cv2.imwrite(str(folder / f"view{number}" / "0.png"), picture)
    sources = "".join(f"'{camera.name}' = 'view{number}'\n" for number, camera in enumerate(cameras))
    (folder / "room.toml").write_text(f"bounds_m = {BOUNDS}\n[cameras]\n{sources}")
    return Room.load(folder).cameras


def test_three_clicked_corners_give_the_box(tmp_path):
    cameras = table_room(tmp_path)
    CliRunner().invoke(app, ["measure", str(tmp_path), str(tmp_path / "page.html")], catch_exceptions=False)
    top = TABLE.vertices[TABLE.vertices[:, 2] > 0.5]
    corners = top[np.argsort(np.linalg.norm(top - top[0], axis=1))][:3]
    with chromium() as browser, opened(browser, (tmp_path / "page.html").as_uri()) as page:
        page.set_viewport_size({"width": 1240, "height": 1400})

        def click(number, corner):
            view, (across, down) = page.locator(".view").nth(number).bounding_box(), cameras[number].shares(corner)[0]
            page.mouse.click(view["x"] + across * view["width"], view["y"] + down * view["height"])

        assert ODD_NAME in page.locator("figcaption").all_inner_texts() and not page.locator("b").count()
        click(0, corners[:1])
        click(1, corners[:1] - (0, 0, 0.8))
        assert "do not meet" in page.inner_text("#status")
        page.click("#undo")
        for corner in corners:
            click(0, corner[None])
            click(1, corner[None])
        page.locator("input").first.fill("0.1 0.2 0.3")
        header, pair = page.inner_text("#pairs").splitlines()
        page.screenshot(path=tmp_path / "page.png")
        page.click("#box")
        boxes = tomllib.loads(page.inner_text("#boxes"))
    assert header == COLUMNS
    np.testing.assert_allclose(np.array(pair.split(","), float), [0.1, 0.2, 0.3, *corners[0]], atol=0.01)
    found = Room.load(tmp_path, **boxes).obstacles[0].mesh.vertices
    assert np.linalg.norm(found[:, None] - TABLE.vertices, axis=2).min(axis=0).max() < 0.01


def points_file(folder, in_robot, in_room):
    np.savetxt(folder / "points.csv", np.hstack([in_robot, in_room]), delimiter=",", header=COLUMNS, comments="")
    return folder / "points.csv"


def test_touched_points_give_the_base(tmp_path):
    result = CliRunner().invoke(app, ["robot", str(points_file(tmp_path, IN_ROBOT, IN_ROOM))])
    base = tomllib.loads(result.stdout)["base"]
    np.testing.assert_allclose(pose_matrix(base["position_m"], base["rpy_deg"]), BASE, atol=1e-3)


@pytest.mark.parametrize(
    ("in_robot", "in_room", "message"),
    [
        (IN_ROBOT[:3], IN_ROOM[:3], "at least 4"),
        (IN_ROBOT * 1000, IN_ROOM, "both in metres"),
        (IN_ROBOT * (1, 0.01, 0.01), IN_ROOM, "near one line"),
        (IN_ROBOT * (1, -1, 1), IN_ROOM, "misses by"),
        (IN_ROBOT * np.nan, IN_ROOM, "line 2: robot_x is 'nan'"),
    ],
)
def test_points_that_fix_no_base_are_refused(tmp_path, in_robot, in_room, message):
    with pytest.raises(HullguardError, match=message):
        base_line(points_file(tmp_path, in_robot, in_room))
