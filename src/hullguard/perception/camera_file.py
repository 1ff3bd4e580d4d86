"""What a live camera has learnt, on disk beside the room file."""

import logging
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Array
from hullguard.core.files import expecting
from hullguard.core.paths import whole_file
from hullguard.errors import OutputError, RoomError
from hullguard.room.camera import Camera

Learnt = TypeVar("Learnt")
# A map never waits for a disk. Reads queue here too, so that they find what was written before them.
_disk = ThreadPoolExecutor(1, thread_name_prefix="hullguard-store")
_log = logging.getLogger("hullguard")


class CameraFile:
    """A NumPy archive with a format version, which holds for one calibration alone."""

    def __init__(self, folder: Path, camera: Camera, version: int, *also_tied_to: ArrayLike) -> None:
        self._path, self._version = folder / f"{quote(camera.name, safe='')}.npz", version
        parts = camera.size_wh, camera.lens.matrix, camera.lens.distortion, camera.rotation, camera.translation_m
        self._calibration = np.concatenate([np.ravel(part) for part in (*parts, *also_tied_to)]).astype(float)

    def load(self, what: str, parse: Callable[[Mapping[str, Array]], Learnt]) -> Learnt | None:
        """None where there is none for this calibration. `parse` raises ValueError for arrays that can't be right."""
        if not _disk.submit(self._path.exists).result():
            return None
        with expecting(self._path, what), self._path.open("rb") as file, np.load(file) as saved:
            if saved["format"] != self._version:
                raise RoomError(
                    f"{self._path}: is of format {saved['format']}, and this release reads {self._version}."
                )
            calibration = saved["calibration"]
            if calibration.shape != self._calibration.shape or not np.allclose(calibration, self._calibration):
                _log.warning("%s: belongs to another calibration or other bounds, and must be taken again.", self._path)
                return None
            return parse(saved)

    def save(self, arrays: Mapping[str, Array], if_it_fails: str) -> None:
        """The arrays must not change afterwards."""
        _disk.submit(self._write, arrays, if_it_fails)

    def _write(self, arrays: Mapping[str, Array], if_it_fails: str) -> None:
        try:
            with whole_file(self._path) as file:
                np.savez(file, allow_pickle=False, format=self._version, calibration=self._calibration, **arrays)
                file.flush()
                os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        except OutputError as error:
            _log.warning("%s %s", error, if_it_fails)


def wait_for_writes() -> None:
    _disk.submit(int).result()
