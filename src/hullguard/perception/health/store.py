"""Keeps on disk a live camera's baseline, so that a knock while Hullguard was off is found, and whether its
calibration has shown agreement."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Array
from hullguard.perception.camera_file import CameraFile
from hullguard.perception.health.baseline import Baseline
from hullguard.perception.health.thumbnail import TILE_PX, Thumbnail
from hullguard.room.camera import Camera
from hullguard.room.room import Room

FORMAT, FOLDER = 1, "baselines"


class BaselineFile:
    def __init__(self, room_folder: Path, camera: Camera) -> None:
        self._file = CameraFile(room_folder / FOLDER, camera, FORMAT)

    def load(self) -> Baseline | None:
        return self._file.load("a camera's baseline (check the camera's aim, then delete the file)", _parsed)

    def save(self, baseline: Baseline) -> None:
        arrays = {"grey": baseline.thumbnail.grey, "known": baseline.known}
        self._file.save(arrays, "A knock while Hullguard is off will not be noticed.")


class VerifiedFiles:
    def __init__(self, room: Room) -> None:
        cameras = room.cameras if room.live and room.settings.calibration and not room.replayed else ()
        self._files = {camera.name: CameraFile(room.folder / "verified", camera, FORMAT) for camera in cameras}
        what = "a camera's record of agreement (delete the file, then walk through the room)"
        self.names = [name for name, file in self._files.items() if file.load(what, lambda its: bool(its["agrees"]))]

    def save(self, names: list[str]) -> None:
        for name in self._files.keys() & {*names} ^ self._files.keys() & {*self.names}:
            self._files[name].save({"agrees": np.array(name in names)}, "The next start will go by the last record.")
        self.names = names


def _parsed(saved: Mapping[str, Array]) -> Baseline:
    grey, known = saved["grey"], saved["known"]
    if grey.dtype != np.uint8 or known.dtype != bool or grey.shape != tuple(TILE_PX * n for n in known.shape):
        raise ValueError("its arrays do not fit together")
    return Baseline(Thumbnail.of(grey), known)
