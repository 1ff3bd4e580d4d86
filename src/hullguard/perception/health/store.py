"""Keeps a live camera's baseline on disk, so that a knock while Hullguard was off is found."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import numpy as np

from hullguard.core.files import expecting
from hullguard.core.paths import whole_file
from hullguard.errors import OutputError, RoomError
from hullguard.perception.health.baseline import Baseline
from hullguard.perception.health.thumbnail import TILE_PX, Thumbnail
from hullguard.room.camera import Camera

FORMAT, FOLDER = 1, "baselines"
_log = logging.getLogger("hullguard")


class BaselineFile:
    def __init__(self, room_folder: Path, camera: Camera) -> None:
        self._path = room_folder / FOLDER / f"{quote(camera.name, safe='')}.npz"
        parts = camera.size_wh, camera.lens.matrix, camera.lens.distortion, camera.rotation, camera.translation_m
        self._calibration = np.concatenate([np.ravel(part) for part in parts]).astype(float)
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="hullguard-baseline")  # a map never waits for a disk

    def load(self) -> Baseline | None:
        """None where there is none for this calibration."""
        if not self._path.exists():
            return None
        with expecting(self._path, "a camera's baseline (check the camera's aim, then delete the file)"):
            with self._path.open("rb") as file, np.load(file) as saved:
                if saved["format"] != FORMAT:
                    raise RoomError(f"{self._path}: is of format {saved['format']}, and this release reads {FORMAT}.")
                calibration, grey, known = saved["calibration"], saved["grey"], saved["known"]
            if grey.dtype != np.uint8 or known.dtype != bool or grey.shape != tuple(TILE_PX * n for n in known.shape):
                raise ValueError("its arrays do not fit together")
            if calibration.shape != self._calibration.shape or not np.allclose(calibration, self._calibration):
                _log.warning("%s: belongs to another calibration, and will be taken again.", self._path)
                return None
            return Baseline(Thumbnail.of(grey), known)

    def save(self, baseline: Baseline) -> None:
        self._writer.submit(self._write, baseline)

    def _write(self, baseline: Baseline) -> None:
        try:
            with whole_file(self._path) as file:
                grey, known = baseline.thumbnail.grey, baseline.known
                np.savez(file, format=FORMAT, calibration=self._calibration, grey=grey, known=known)
        except OutputError as error:
            _log.warning("%s A knock while Hullguard is off will not be noticed.", error)
