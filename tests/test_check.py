import json
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from rigs import BOUNDS, corner_rig, hullguard, write_calibration
from streaming import PASSWORD, USERNAME, mjpeg_server
from walks import own_masks, write_walk

from hullguard import Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.geometry.lens import Lens
from hullguard.io.links import Links
from hullguard.room.camera import Camera
from hullguard.tools.check.agreement import Agreement
from hullguard.tools.check.examination import Examination
from hullguard.tools.check.findings import Status, findings_of, is_unfit
from hullguard.tools.check.page import check_page
from hullguard.tools.simulation.camera import SyntheticCamera

PLACES = [(2.6, 2.4, 2.6), (-2.5, 2.7, 2.9), (-2.8, -2.3, 2.4), (2.3, -2.6, 2.7)]
RIG = [Camera.looking_at(f"cam{n + 1}", Lens.ideal((384, 216), 95), at, (0, 0, 0.7)) for n, at in enumerate(PLACES)]


def turned(camera, axis, degrees=2.0):
    turn = cv2.Rodrigues(np.radians(degrees) * np.eye(3)[axis])[0]
    return replace(camera, rotation=turn @ camera.rotation, translation_m=turn @ camera.translation_m)


def examine(folder, seconds=20):
    return Examination.of(Room.load(folder), seconds)


def texts(examined, status):
    return {finding.topic: finding.text for finding in findings_of(examined) if finding.status is status}


def repairs(views, stills=False):
    return [(repair.kind, repair.cameras) for repair in Agreement.of(views, stills).repairs]


def test_a_true_room_passes_and_opens_no_link(tmp_path, monkeypatch):
    monkeypatch.setattr(Links, "__init__", lambda *_: pytest.fail("a link was made"))
    room = write_walk(tmp_path, RIG, extra='record = { folder = "log" }')
    examined = examine(room)
    assert not texts(examined, Status.FAILED) and not texts(examined, Status.UNCHECKED)
    assert {"Agreement", "Time offsets", "Coverage"} <= set(texts(examined, Status.PASSED))
    assert not (room / "log").exists()


@pytest.mark.parametrize(("number", "axis"), [(0, 0), (2, 1), (3, 2)])
def test_a_camera_turned_by_two_degrees_is_named(tmp_path, number, axis):
    filming = [turned(camera, axis) if n == number else camera for n, camera in enumerate(RIG)]
    examined = examine(write_walk(tmp_path, filming, RIG))
    assert texts(examined, Status.FAILED)["Agreement"].startswith(f"cam{number + 1} is turned")
    assert [repair.amount for repair in examined.agreement.repairs] == [pytest.approx(2, abs=0.5)]


def test_the_command_names_swapped_streams_and_exits_with_1(tmp_path):
    room = write_walk(tmp_path / "room", [RIG[2], RIG[1], RIG[0], RIG[3]], RIG)
    result = hullguard("check", room, cwd=tmp_path)
    assert result.returncode == 1
    assert "cam1 and cam3 are swapped" in result.stdout
    assert "cam1 and cam3 are swapped" in (tmp_path / "hullguard-check.html").read_text()
    assert "--overwrite" in hullguard("check", room, "--out", "hullguard-check.html", cwd=tmp_path).stderr


def test_a_late_camera_is_named_with_the_offset_that_mends_it(tmp_path):
    room = write_walk(tmp_path, RIG, lags_s={1: 0.2})
    expected = "cam2 is 0.20 s behind the others. Set its offset_s to -0.20."
    assert texts(examine(room), Status.FAILED) == {"Time offsets": expected}
    mended = Room.load(room, cameras={"cam2": {"source": "view1", "offset_s": -0.2}})
    assert not texts(Examination.of(mended, 20), Status.FAILED)


def test_a_camera_that_films_something_else_fails(tmp_path):
    elsewhere = Camera.looking_at("cam2", RIG[1].lens, (0.5, 3.5, 1.2), (0.8, 0, 1.6), 20)
    failed = texts(examine(write_walk(tmp_path, [RIG[0], elsewhere, *RIG[2:]], RIG)), Status.FAILED)
    assert "cam2" in failed["Agreement"] and "cam1" not in failed["Agreement"]


def test_too_little_of_a_person_is_unchecked_and_not_passed(tmp_path):
    assert {"Agreement", "Time offsets"} <= set(texts(examine(write_walk(tmp_path, RIG, frames=2)), Status.UNCHECKED))


def planned(cameras, **keys):
    return Examination.of(Room.of(Path(), cameras, **{"bounds_m": BOUNDS, "voxel_m": 0.1, **keys}), 20)


def test_the_suggested_camera_opens_the_place_behind_a_screen(tmp_path):
    screen = [{"box_m": [[-2.0, -0.6, 0.0], [0.5, -0.5, 2.2]]}]
    examined = planned(RIG[:2], obstacles=screen)
    assert {"Pictures", "Agreement", "Time offsets", "Latency"} == set(texts(examined, Status.UNCHECKED))
    x, y = examined.blind_spots.centres_m[0]
    assert x < 0 and y < -0.6
    tables = [f"[cam{n}]\nposition_m = {list(PLACES[n])}\nlook_at_m = [0, 0, 0.7]\nfov_deg = 95\n" for n in (0, 1)]
    (tmp_path / "plan.toml").write_text("".join(tables) + examined.suggestion.toml)
    better = Room.load(tmp_path, calibration="plan.toml", bounds_m=BOUNDS, voxel_m=0.1, obstacles=screen)
    area_m2 = Examination.of(better, 20).blind_spots.area_m2
    assert area_m2 == pytest.approx(examined.suggestion.blind_spots.area_m2, abs=0.2)
    assert area_m2 < examined.blind_spots.area_m2 / 2


def test_losing_a_camera_is_the_same_as_never_having_had_it():
    screen = [{"box_m": [[-2.0, -0.6, 0.0], [0.5, -0.5, 2.2]]}]
    three, two = planned(RIG[:3], obstacles=screen), planned(RIG[:2], obstacles=screen)
    assert three.blind_spots_without["cam3"].area_m2 == two.blind_spots.area_m2 > three.blind_spots.area_m2
    assert "cam3" in texts(three, Status.WARNING)["One camera lost"]


def test_a_robot_that_can_lower_a_screen_makes_a_blind_spot(tmp_path):
    (tmp_path / "gate.urdf").write_text(
        '<robot name="gate"><link name="base"/><link name="screen"><collision><origin xyz="0 -0.5 5"/>'
        '<geometry><box size="4 0.1 2.4"/></geometry></collision></link><joint name="drop" type="prismatic">'
        '<parent link="base"/><child link="screen"/><axis xyz="0 0 -1"/><limit lower="0" upper="3.8"/></joint></robot>'
    )
    examined = planned(RIG[:2], robots=[{"urdf": str(tmp_path / "gate.urdf")}])
    assert examined.blind_spots_over_travel.area_m2 > examined.blind_spots.area_m2 + 3
    assert "Robot's travel" in texts(examined, Status.WARNING)


def test_narrow_lenses_are_unfit_and_show_a_larger_hand():
    narrow = planned([replace(camera, lens=Lens.ideal((384, 216), 25)) for camera in RIG])
    assert "Coverage" in texts(narrow, Status.FAILED)
    visibility = narrow.coverage.visibilities[0]
    expected_px = (
        0.1 * visibility.size_wh[0] / 2 / np.tan(np.radians(12.5)) / np.linalg.norm(np.subtract(PLACES[0], (0, 0, 0.7)))
    )
    assert narrow.coverage.hand_px(visibility)[0] == pytest.approx(expected_px, rel=0.15)


def test_pictures_can_be_left_out(tmp_path):
    examined = examine(write_walk(tmp_path, RIG, frames=3))
    other = replace(examined, footage=replace(examined.footage, shown={}))
    findings = findings_of(examined)

    def images(of, pictures):
        return [part.split(b'"')[0] for part in check_page(of, findings, pictures).split(b"data:image/jpeg")[1:]]

    assert images(examined, False) == images(other, True) != images(examined, True)


def test_a_live_room_keeps_no_baseline_and_shows_no_password(tmp_path):
    cameras, noise = corner_rig(3), np.random.default_rng(0)
    walls = {camera.name: SyntheticCamera(camera, camera.size_wh).picture([]) for camera in cameras}
    write_calibration(tmp_path / "calibration.toml", cameras)

    def picture(name):
        return (
            np.zeros_like(walls[name])
            if name == "cam3"
            else walls[name] + noise.integers(0, 6, walls[name].shape, np.uint8)
        )

    with mjpeg_server(picture, 10) as port:
        login = f"username = {json.dumps(USERNAME)}, password = {json.dumps(PASSWORD)}"
        sources = "".join(f'{name} = {{ source = "http://127.0.0.1:{port}/{name}", {login} }}\n' for name in walls)
        (tmp_path / "room.toml").write_text(
            f"bounds_m = {BOUNDS}\nvoxel_m = 0.1\n{own_masks(tmp_path)}\n[cameras]\n{sources}"
        )
        examined = Examination.of(Room.load(tmp_path), 2)
    assert examined.footage.sets > 2
    assert texts(examined, Status.FAILED)["Pictures"].startswith("cam3: dark")
    assert not (tmp_path / "baselines").exists()
    page = check_page(examined, findings_of(examined), True).decode()
    assert PASSWORD not in page and "127.0.0.1" not in page


def assert_faults_are_named(examined):
    views = examined.footage.outlines
    assert not is_unfit(findings_of(examined)), texts(examined, Status.FAILED)
    for number, axis in ((0, 0), (2, 1)):
        knocked = [view.through(turned(view.camera, axis)) if n == number else view for n, view in enumerate(views)]
        assert repairs(knocked) == [("turned", (number,))]
    swapped = [views[1].through(views[0].camera), views[0].through(views[1].camera), *views[2:]]
    assert repairs(swapped) == [("swapped", (0, 1))]


def test_the_demo_passes_and_its_faults_are_named_through_the_network():
    assert_faults_are_named(examine(DEMO_ROOM, 5))


@pytest.mark.parametrize("name", ["single-a", "multi-a", "lying-a"])
def test_simulated_rooms_pass_and_their_faults_are_named(simulated_rooms, name):
    assert_faults_are_named(examine(simulated_rooms / name))


def test_a_real_room_passes_and_its_faults_are_named(real_rooms):
    assert_faults_are_named(examine(real_rooms / "pose2sim-one-person"))
