"""One downloaded sequence as a dataset."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hullguard.core.arrays import Picture
from hullguard.core.observation import Frame
from hullguard.errors import FootageError, RoomError
from hullguard.io.sources.playback import FrameSet
from hullguard.room.calibration.formats import CalibrationFile
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.footage import Video, read_image
from hullguard.room.recordings import check_size
from hullguard.room.room import Room
from hullguard.tools.evaluate.dataset import Dataset, Truth
from hullguard.tools.evaluate.panoptic.kinect import open_clouds
from hullguard.tools.evaluate.panoptic.protocol import BOUNDS_M, FPS, RING, SETS, Protocol
from hullguard.tools.evaluate.panoptic.truth import read_skeletons, true_voxels

POSES = "hdPose3d_stage1_coco19"


def calibration_of(folder: Path) -> Path | None:
    """The file that marks a folder as a Panoptic sequence."""
    return None if (folder / "room.toml").exists() else next(iter(sorted(folder.glob("calibration_*.json"))), None)


def sequence_dataset(calibration: Path, protocol: Protocol, overrides: Mapping[str, Any]) -> Dataset:
    folder, name = calibration.parent, calibration.stem.removeprefix("calibration_")
    file = CalibrationFile(calibration)
    if missing := set(RING) - set(file.names):
        raise RoomError(f"{calibration}: lacks the paper's cameras {', '.join(sorted(missing))}.")
    room = Room.of(folder, [file.camera(camera) for camera in RING], **{"bounds_m": BOUNDS_M, **overrides})
    poses = {int(path.stem[-8:]): path for path in (folder / POSES).glob("**/body3DScene_" + "[0-9]" * 8 + ".json")}
    if not poses:
        raise RoomError(f"{folder / POSES}: no skeletons. Download {POSES}.tar and unpack it there.")
    footage = {camera.name: _footage(folder, camera.name) for camera in room.cameras}
    clouds = open_clouds(folder, name)
    numbers = protocol.subsample(name, [n for n in sorted(poses) if clouds is None or clouds.has(n)])
    if not numbers:
        raise RoomError(f"{folder}: no frame has both skeletons and a Kinect cloud.")

    def samples() -> Iterator[tuple[FrameSet, Truth]]:
        streams = {camera.name: _pictures(camera, footage[camera.name], numbers) for camera in room.cameras}
        for number in numbers:
            skeletons_m = read_skeletons(poses[number])
            voxels = (
                None
                if clouds is None
                else true_voxels(clouds.cloud_m(number), skeletons_m, room.grid, protocol.body_radius_m)
            )
            frames = [Frame(camera, number / FPS, next(stream)) for camera, stream in streams.items()]
            yield FrameSet(number / FPS, frames), Truth(voxels, skeletons_m[np.isfinite(skeletons_m).all(axis=2)])

    inputs: list[Path | str] = [calibration, folder / POSES, *(clouds.files if clouds else ()), repr(protocol)]
    rigs = protocol.rigs(room.cameras)
    return Dataset(name, SETS.get(name, name), room, rigs, len(numbers), samples, list(footage.values()), inputs)


def _footage(folder: Path, camera: str) -> Path:
    for path in (folder / "hdImgs" / camera, folder / "hdVideos" / f"hd_{camera}.mp4"):
        if path.exists():
            return path
    raise FootageError(f"{folder}: camera {camera} has neither hdVideos/hd_{camera}.mp4 nor hdImgs/{camera}.")


def _pictures(camera: Camera, path: Path, numbers: list[int]) -> Iterator[Picture]:
    video = None if path.is_dir() else Video(path, CameraSettings())
    shots = ((round(shot.time_s / video.period_s), shot) for shot in video.shots()) if video else None
    for number in numbers:
        if shots is None:
            picture = read_image(path / f"{camera.name}_{number:08d}.jpg")
        elif shot := next((shot for count, shot in shots if count == number), None):
            picture = shot.read()
        else:
            raise FootageError(f"{path}: ends before frame {number}, which has skeletons. Download it again.")
        check_size(camera, (picture.shape[1], picture.shape[0]), str(path))
        yield picture
