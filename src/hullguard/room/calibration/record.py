"""One camera as any file format states it, checked field by field."""

from pathlib import Path
from typing import Annotated, Any, Self

import cv2
import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator

from hullguard.core.arrays import read_only
from hullguard.errors import CalibrationError
from hullguard.geometry.lens import FISHEYE_COEFFICIENTS, PINHOLE_COEFFICIENTS, Lens
from hullguard.room.camera import Camera
from hullguard.room.validation import Number, validate

MAX_SIDE_PX = 16_384
# How far the principal point may lie from the middle, as a share of the side: along one axis, and along both at once,
# as a wrong size moves it. A size that is a third too large gives 0.125 on both.
MAX_OFF_CENTRE, MAX_OFF_CENTRE_BOTH = 0.2, 0.09
MAX_DEPTH, MAX_VALUES = 16, 10_000  # of a YAML or XML file
Fields = dict[str, Any]  # of a `CameraRecord`, not yet checked


def _flattened(value: Any) -> Any:
    """Tools write the same numbers as a row, a column or a matrix."""
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    if not isinstance(value, list | tuple):
        return value
    for _ in range(2):
        value = [number for row in value for number in (row if isinstance(row, list | tuple) else [row])]
    if any(isinstance(number, list | dict) for number in value):
        raise ValueError("is nested too deeply, and should be a list of numbers or of rows")
    return value


Numbers = Annotated[tuple[Number, ...], BeforeValidator(_flattened)]


class CameraRecord(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    size: tuple[Number, Number]
    matrix: Numbers
    distortions: Numbers
    rotation: Numbers  # a rotation vector or matrix, from the room to the camera
    translation: Numbers
    fisheye: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        counts = {
            "matrix": (9,),
            "distortions": (FISHEYE_COEFFICIENTS,) if self.fisheye else PINHOLE_COEFFICIENTS,
            "rotation": (3, 9),
            "translation": (3,),
        }
        for key, allowed in counts.items():
            if (count := len(getattr(self, key))) not in allowed:
                raise ValueError(f"{key} has {count} numbers, but needs {' or '.join(map(str, allowed))}")
        if not all(16 <= side <= MAX_SIDE_PX for side in self.size):
            raise ValueError(f"size must be a width and a height of 16 to {MAX_SIDE_PX} pixels")
        fx, _, cx, zero, fy, cy, *last_row = self.matrix
        if min(fx, fy) < 0.05 * min(self.size) or zero != 0 or last_row != [0, 0, 1]:
            raise ValueError("matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels. Is it transposed?")
        off_centre = abs(cx / self.size[0] - 0.5), abs(cy / self.size[1] - 0.5)
        if max(off_centre) > MAX_OFF_CENTRE or min(off_centre) > MAX_OFF_CENTRE_BOTH:
            raise ValueError(
                f"the principal point ({cx:.0f}, {cy:.0f}) is far from the middle of a picture of {self.size[0]:g} x "
                f"{self.size[1]:g}, and suggests one of about {2 * cx:.0f} x {2 * cy:.0f}. "
                "Is size [width, height], and the one at which matrix was measured?"
            )
        if len(self.rotation) == 9:
            rotation = np.reshape(self.rotation, (3, 3))
            if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) or np.linalg.det(rotation) < 0:
                raise ValueError("rotation is not a rotation matrix")
        elif np.linalg.norm(self.rotation) > 2 * np.pi + 0.01:
            raise ValueError("rotation must be a rotation vector in radians. Is it in degrees?")
        return self


def camera_from(fields: Fields, path: Path, where: str) -> Camera:
    record = validate(CameraRecord, fields, path, where, CalibrationError)
    size = round(record.size[0]), round(record.size[1])
    matrix, distortion = np.reshape(record.matrix, (3, 3)), np.array(record.distortions)
    turn = np.array(record.rotation)
    rotation = cv2.Rodrigues(turn)[0] if len(turn) == 3 else turn.reshape(3, 3)
    lens = Lens(size, read_only(matrix), read_only(distortion), record.fisheye)
    return Camera(record.name.strip(), lens, read_only(rotation), read_only(np.array(record.translation)))
