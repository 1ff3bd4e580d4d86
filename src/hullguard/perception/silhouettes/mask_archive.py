"""Ready-made masks in an .npz file."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.files import natural_order
from hullguard.core.observation import Frame
from hullguard.errors import ModelError
from hullguard.perception.failures import check_finite, reported
from hullguard.perception.silhouettes.detectors.instances import mask_values
from hullguard.perception.silhouettes.mask_footage import check_length, no_mask
from hullguard.room.calibration.formats import CalibrationFile
from hullguard.room.discovery import same_name
from hullguard.room.recordings import frame_rates
from hullguard.room.room import Room


class MaskArchive:
    """`masks` is [frame, camera, row, column]: person numbers or booleans, or else confidences as floats."""

    def __init__(self, path: Path, room: Room) -> None:
        self._path, self._cameras, self._rates = path, room.settings.cameras, frame_rates(room)
        if not zipfile.is_zipfile(path):
            raise ModelError(f"{path}: neither a whole .npz archive nor a folder of masks.")
        with reported(path, "not an .npz archive with an array `masks`"), np.load(path) as archive:
            self._masks = archive["masks"]
            config = [str(name) for name in archive.get("cameras", ())]
        if self._masks.ndim != 4 or not self._masks.size or self._masks.dtype.kind not in "buif":
            raise ModelError(
                f"{path}: `masks` must be numbers in [frames, cameras, height, width], "
                f"not {self._masks.dtype} in {list(self._masks.shape)}."
            )
        self._columns = self._pair(config, room)
        check_length(path, room, {name: len(self._masks) / rate for name, rate in self._rates.items()})

    def _pair(self, names: list[str], room: Room) -> dict[str, int]:
        count = self._masks.shape[1]
        if not names:
            names = room.camera_names
            if len(names) != count and room.settings.calibration:  # the room uses only some of its cameras
                names = sorted(CalibrationFile(room.settings.calibration).names, key=natural_order)
        matches = {
            name: same_name(room.settings.cameras[name].calibrated_as or name, names) or same_name(name, names)
            for name in room.camera_names
        }
        if len(names) != count or any(len(found) != 1 for found in matches.values()):
            raise ModelError(
                f"{self._path}: can't pair its {count} cameras with {', '.join(room.camera_names)}. "
                "Name them in an array `cameras`."
            )
        return {name: names.index(found[0]) for name, found in matches.items()}

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        return [self._mask(frame) for frame in frames]

    def _mask(self, frame: Frame) -> Mask:
        number = round((frame.capture_time_s - self._cameras[frame.camera].offset_s) * self._rates[frame.camera])
        if not 0 <= number < len(self._masks):
            raise no_mask(self._path, frame)
        stored = self._masks[number, self._columns[frame.camera]]
        if stored.dtype.kind != "f":
            return (stored != 0) * np.uint8(255)
        check_finite([stored], self._path)
        return mask_values(stored)
