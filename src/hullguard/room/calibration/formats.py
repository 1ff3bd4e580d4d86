"""Reads a calibration in any supported format, into metres with z up."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from hullguard.core.arrays import Size, read_only
from hullguard.core.files import expecting, read_text, read_toml
from hullguard.errors import CalibrationError
from hullguard.room.calibration.anipose import anipose_fields
from hullguard.room.calibration.opencv import EASYMOCAP, SUFFIXES, easymocap_fields, storage_fields
from hullguard.room.calibration.panoptic import panoptic_fields
from hullguard.room.calibration.planned import is_plan, planned_fields
from hullguard.room.calibration.record import Fields, camera_from
from hullguard.room.camera import Camera
from hullguard.room.validation import METRES, Unit

Up = Literal["z", "-z", "y", "-y"]
_ROOM_FROM_FILE = {
    "z": np.eye(3),
    "-z": np.diag([1.0, -1, -1]),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
}
_FORMATS = "Anipose, FreeMoCap, Pose2Sim or Caliscope TOML, Panoptic JSON, EasyMocap, OpenCV FileStorage, or Kalibr"


@dataclass(frozen=True)
class Conventions:
    """What the room file says of a calibration that does not say it itself."""

    unit: Unit | None = None
    up: Up | None = None
    size: Size | None = None


class CalibrationFile:
    """A camera is checked only when it is asked for: a file may hold hundreds, and some that were never posed."""

    def __init__(self, path: Path, config: Conventions = Conventions()) -> None:
        self._path, self._stated = path, config
        found, fixed = _fields_in(path)
        for key in ("unit", "up"):
            if getattr(fixed, key) and getattr(config, key) not in (None, getattr(fixed, key)):
                raise CalibrationError(
                    f"{path}: its format fixes the {key} as {getattr(fixed, key)!r}. Remove calibration_{key}."
                )
        self._scale = METRES[fixed.unit or config.unit or "m"]
        self._turn = _ROOM_FROM_FILE[fixed.up or config.up or "z"]
        with expecting(path, "a calibration"):  # a name may be a number with too many digits to print
            self._fields: Mapping[str, Fields] = {str(fields["name"]).strip(): fields for fields in found}
        if not found:
            raise CalibrationError(
                f"{path}: no cameras. Each needs size, matrix, distortions, rotation and translation."
            )
        if len(self._fields) < len(found):
            raise CalibrationError(f"{path}: two cameras have the same name.")
        self.names = list(self._fields)

    def camera(self, name: str) -> Camera:
        fields = {"size": self._stated.size, **self._fields[name]}
        if fields["size"] is None:
            raise CalibrationError(
                f"{self._path}: does not say at which picture size {name!r} was calibrated. "
                "Write it in the room file: calibration_size = [WIDTH, HEIGHT]."
            )
        if isinstance(fields.get("rotation"), str):
            raise CalibrationError(f"{self._path}: camera {name!r} has no pose yet. Finish calibrating it.")
        camera = camera_from(fields, self._path, name)
        rotation, translation_m = camera.rotation @ self._turn.T, camera.translation_m * self._scale
        return replace(camera, rotation=read_only(rotation), translation_m=read_only(translation_m))


def read_calibration(path: Path, config: Conventions = Conventions()) -> list[Camera]:
    """Every camera. Whether together they make a room, with a floor and a scale, is not checked here."""
    file = CalibrationFile(path, config)
    return [file.camera(name) for name in file.names]


def _fields_in(path: Path) -> tuple[list[Fields], Conventions]:
    """With the conventions that the format itself fixes."""
    suffix, folder = path.suffix.lower(), path if path.is_dir() else path.parent
    if path.name in EASYMOCAP or (path.is_dir() and (path / EASYMOCAP[0]).exists()):
        return easymocap_fields(folder), Conventions("m")
    if path.is_dir() and (found := storage_fields(path)):
        return found, Conventions()
    if suffix == ".toml":
        document = read_toml(path)
        return (
            (planned_fields(document, path), Conventions("m", "z"))
            if is_plan(document)
            else (anipose_fields(document, path), Conventions())
        )
    if suffix == ".json":
        return panoptic_fields(path), Conventions("cm", "-y")
    if suffix not in SUFFIXES:
        raise CalibrationError(f"{path}: not a calibration that can be read. Give {_FORMATS}.")
    text = read_text(path)
    if "opencv-matrix" in text:
        return storage_fields(path), Conventions()
    if "camera_matrix" in text:
        raise CalibrationError(f'{path}: holds a lens but no pose. Name it for its camera: lens = "{path.name}".')
    from hullguard.room.calibration.ros_yaml import kalibr_fields

    return kalibr_fields(path), Conventions("m")
