"""Panoptic's real calibration and skeletons, and a sequence written in its layout from a simulated room."""

import json
import shutil
from itertools import islice

import cv2
import numpy as np
import pytest
from rigs import hullguard, write_video

from hullguard import HullguardError, Room
from hullguard.geometry.lens import Lens
from hullguard.geometry.mesh import voxel_surface
from hullguard.geometry.raster import Raster
from hullguard.geometry.voxels import Voxels
from hullguard.io.sources.playback import Playback
from hullguard.room.calibration.formats import CalibrationFile, read_calibration
from hullguard.room.camera import Camera
from hullguard.room.grid import Grid
from hullguard.tools.evaluate.panoptic.protocol import BOUNDS_M, RING, Protocol
from hullguard.tools.evaluate.panoptic.truth import read_skeletons, true_voxels
from hullguard.tools.evaluate.plan import Plan

NAME, FRAMES = "171026_pose1", 4
GRID = Grid.covering(*BOUNDS_M, 0.05)


def to_dome(points_m):
    return np.stack([points_m[..., 0], -points_m[..., 2], points_m[..., 1]], -1) * 100


def camera_record(name, camera):
    return {
        "name": name,
        "resolution": camera.size_wh,
        "K": camera.lens.matrix.tolist(),
        "distCoef": [0] * 5,
        "R": (camera.rotation @ [[1, 0, 0], [0, 0, 1], [0, -1, 0]]).tolist(),
        "t": (camera.translation_m[:, None] * 100).tolist(),
    }


def stick_figure(points_m):
    """Nineteen joints, up the middle of an upright body."""
    heights = [1.45, 1.6, 0.95, 1.4, 1.15, 0.9, 0.95, 0.5, 0.1, 1.4, 1.15, 0.9, 0.95, 0.5, 0.1, 1.65, 1.65, 1.65, 1.65]
    return np.array([points_m[np.abs(points_m[:, 2] - height) < 0.06].mean(axis=0) for height in heights])


@pytest.fixture(scope="module")
def download(simulated_rooms, tmp_path_factory):
    """With videos and depth files, as downloaded. Also gives the true people, on the dome's grid."""
    room, folder = Room.load(simulated_rooms / "single-a"), tmp_path_factory.mktemp("panoptic") / NAME
    truth = np.load(simulated_rooms / "single-a" / "truth.npz")
    for part in ("hdVideos", "hdPose3d_stage1_coco19"):
        (folder / part).mkdir(parents=True)
    frame_sets, records, sensors = list(islice(Playback(room), FRAMES)), [], []
    for number, name in enumerate(RING):
        records.append(camera_record(name, room.cameras[number % 4]))
        write_video(folder / "hdVideos" / f"hd_{name}.mp4", [s.frames[number % 4].picture for s in frame_sets], 30)
    for number in range(FRAMES):
        joints = np.column_stack([to_dome(stick_figure(room.grid.points_m(truth["people"][number]))), np.ones(19)])
        bodies = {"bodies": [{"id": 0, "joints19": joints.ravel().tolist()}]}
        (folder / "hdPose3d_stage1_coco19" / f"body3DScene_{number:08d}.json").write_text(json.dumps(bodies))
    lens, colour = Lens.ideal((512, 424), 80), Lens.ideal((1920, 1080), 110)
    raster = Raster(lens, lens.size_wh)
    for number, place in enumerate([(1.5, 0, 1.5), (-2.2, 1.6, 1.5), (-1.8, -2.4, 1.5)], 1):
        kinect = Camera.looking_at("", colour, place, (-1.2, -0.3, 0.9))
        records.append(camera_record(f"50_{number:02d}", kinect))
        sensor = {"K_depth": lens.matrix.tolist(), "K_color": colour.matrix.tolist(), "M_depth": np.eye(4).tolist()}
        sensor |= {"M_color": np.eye(4).tolist(), "distCoeffs_depth": [0] * 8, "distCoeffs_color": [0] * 8}
        sensors.append(sensor | {"domeCenter": kinect.to_camera(np.array([0, 0, 1.0])).tolist()})
        depths = [np.zeros(raster.shape)]  # the Kinects start one frame early
        for frame in range(FRAMES):
            mesh = voxel_surface(Voxels.of((truth["people_centres"][frame] > 0) | truth["obstacles"][frame]))[0]
            depth_m, labels = raster.blank()
            raster.draw(
                kinect.to_camera(room.grid.centres_m(mesh.vertices - 0.5)),
                mesh.faces,
                mesh.faces[:, 0],
                depth_m,
                labels,
            )
            depths.append(np.where(labels >= 0, depth_m * 1000 + 5, 0)[:, ::-1])
        (folder / f"kinect_shared_depth/KINECTNODE{number}").mkdir(parents=True)
        np.array(depths, "<u2").tofile(folder / f"kinect_shared_depth/KINECTNODE{number}/depthdata.dat")
    times = {"univ_time": [1000 + 33.4 * n for n in range(FRAMES + 1)]}
    nodes = {f"KINECTNODE{number}": times for number in (1, 2, 3)}
    files = {
        "calibration": {"cameras": records},
        "kcalibration": {"sensors": sensors},
        "synctables": {"hd": times},
        "ksynctables": {"kinect": {"depth": nodes, "color": nodes}},
    }
    for kind, content in files.items():
        (folder / f"{kind}_{NAME}.json").write_text(json.dumps(content))
    return folder, np.pad(truth["people"][:FRAMES, 10:110] > 0, ((0, 0), (0, 0), (0, 0), (0, 10)))


def samples_of(folder):
    return list(Plan([folder], protocol=Protocol(every=1)).trials()[0].dataset.samples())


def test_truth_from_depth_files_is_the_person_without_the_furniture(download):
    folder, people = download
    for (_, truth), true in zip(samples_of(folder), people, strict=True):
        assert true.ravel()[truth.voxels].mean() > 0.95
        assert len(truth.voxels) > 0.3 * true.sum()


def test_truth_from_ready_clouds(download, tmp_path):
    folder, people = shutil.copytree(download[0], tmp_path / NAME), download[1]
    (folder / "kinoptic_ptclouds").mkdir()
    points = to_dome(np.vstack([GRID.points_m(people[2]), [[2, 0, 1]]]))
    fields = [f"property float {a}" for a in "xyz"] + [f"property uchar {c}" for c in ("red", "green", "blue")]
    lines = ["ply", "format ascii 1.0", f"element vertex {len(points)}", *fields, "end_header"]
    lines += [f"{x:.2f} {y:.2f} {z:.2f} 9 9 9" for x, y, z in points]
    (folder / "kinoptic_ptclouds" / "ptcloud_hd00000002.ply").write_text("\n".join(lines) + "\n")
    ((frame_set, truth),) = samples_of(folder)
    assert frame_set.time_s == pytest.approx(2 / 29.97)
    assert people[2].ravel()[truth.voxels].mean() > 0.99
    assert len(truth.voxels) > 0.6 * people[2].sum()


def test_one_command_runs_the_papers_protocol(download, tmp_path):
    result = hullguard("evaluate", download[0].parent, "--out", tmp_path, "--json", "--dilate-2d", 4, "--dilate-3d", 1)
    record = json.loads(result.stdout)
    (dataset,) = record["datasets"]
    assert (dataset["set"], dataset["frame_sets"], len(dataset["rigs"])) == ("single", 1, 10)
    assert {row["min_cameras"] for row in record["all"] if row["method"] == "vote"} == {2, 3, 4}
    assert record["all"][0]["cover"] > 0.98


def test_a_missing_download_is_named(download, tmp_path):
    folder = shutil.copytree(download[0], tmp_path / NAME)
    (folder / "hdVideos" / "hd_00_28.mp4").unlink()
    with pytest.raises(HullguardError, match=r"hdVideos/hd_00_28\.mp4"):
        samples_of(folder)


def test_the_real_ring_gives_ten_sets_round_the_dome(shared):
    cameras = list(
        map(CalibrationFile(shared / "panoptic/samples/160906_band1/calibration_160906_band1.json").camera, RING)
    )
    rigs, at = Protocol().rigs(cameras), {camera.name: camera.position_m for camera in cameras}
    assert len({frozenset(rig) for rig in rigs}) == 10
    assert all(position[2] > 1.5 for position in at.values())
    assert all(np.hypot(*np.mean([at[name] for name in rig], axis=0)[:2]) < 0.9 for rig in rigs)


def test_real_skeletons_are_upright_and_fill_a_torso(shared):
    skeletons = read_skeletons(
        shared / "panoptic/samples/160906_band1/hdPose3d_stage1_coco19/body3DScene_00000168.json"
    )
    assert (skeletons[:, 0, 2] > skeletons[:, 2, 2] + 0.2).all()
    torsos = true_voxels(np.empty((0, 3)), skeletons, GRID, 0.2)
    assert 80 < len(torsos) / len(skeletons) < 250


def test_real_pictures_in_the_download_layout(real_rooms, shared, tmp_path):
    """The five real views, under the ring's names. The room holds three people and has no clouds."""
    source, folder = real_rooms / "panoptic-haggling", tmp_path / "haggling"
    originals = json.loads((source / "original" / "camera_parameters.json").read_text())["cameras"]
    by_name, views, records = {c["name"]: c for c in originals}, ["00_03", "00_06", "00_12", "00_13", "00_23"], []
    for number, name in enumerate(RING):
        (folder / "hdImgs" / name).mkdir(parents=True)
        shutil.copy(source / f"cam{number % 5 + 1}" / "00005514.jpg", folder / "hdImgs" / name / f"{name}_00005514.jpg")
        records.append(by_name[views[number % 5]] | {"name": name})
    (folder / "calibration_haggling.json").write_text(json.dumps({"cameras": records}))
    (folder / "hdPose3d_stage1_coco19").mkdir()
    (folder / "hdPose3d_stage1_coco19" / "body3DScene_00005514.json").write_text('{"bodies": []}')
    ((frame_set, truth),) = samples_of(folder)
    assert truth.voxels is None
    np.testing.assert_array_equal(frame_set.frames[0].picture[..., ::-1], cv2.imread(str(source / "cam1/00005514.jpg")))
    converted = {c.name: c for c in read_calibration(folder / "calibration_haggling.json")}
    for name, twin in zip(RING, Room.load(source).cameras, strict=False):
        point = np.array([[0.3, -0.2, 1.0]])
        np.testing.assert_allclose(converted[name].shares(point), twin.shares(point), atol=1e-3)
