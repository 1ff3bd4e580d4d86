"""Keeps a live camera's baseline on disk, so that a knock while Hullguard was off is found."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Array
from hullguard.perception.camera_file import CameraFile
from hullguard.perception.health.baseline import Baseline
from hullguard.perception.health.thumbnail import TILE_PX, Thumbnail
from hullguard.room.camera import Camera

FORMAT, FOLDER = 1, "baselines"


class BaselineFile:
    def __init__(self, room_folder: Path, camera: Camera) -> None:
        self._file = CameraFile(room_folder / FOLDER, camera, FORMAT)

    def load(self) -> Baseline | None:
        return self._file.load("a camera's baseline (check the camera's aim, then delete the file)", _parsed)

    def save(self, baseline: Baseline) -> None:
        arrays = {"grey": baseline.thumbnail.grey, "known": baseline.known}
        self._file.save(arrays, "A knock while Hullguard is off will not be noticed.")


def _parsed(saved: Mapping[str, Array]) -> Baseline:
    grey, known = saved["grey"], saved["known"]
    if grey.dtype != np.uint8 or known.dtype != bool or grey.shape != tuple(TILE_PX * n for n in known.shape):
        raise ValueError("its arrays do not fit together")
    return Baseline(Thumbnail.of(grey), known)
