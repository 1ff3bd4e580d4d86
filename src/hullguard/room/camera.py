"""A lens at a place in the room."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Bools, Floats, Size
from hullguard.geometry.lens import Lens
from hullguard.geometry.mesh import transformed
from hullguard.room.parameters import ASPECT_TOLERANCE


@dataclass(frozen=True, eq=False)
class Camera:
    """x_camera = rotation @ x_world + translation_m, with x right, y down and z forward."""

    name: str
    lens: Lens
    rotation: Floats  # (3, 3)
    translation_m: Floats  # (3,)

    @classmethod
    def looking_at(
        cls, name: str, lens: Lens, position_m: ArrayLike, target_m: ArrayLike, roll_deg: float = 0.0
    ) -> "Camera":
        position = np.asarray(position_m, float)
        forward = np.asarray(target_m, float) - position
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, (0.0, 0.0, 1.0) if abs(forward[2]) < 0.9999 else (0.0, 1.0, 0.0))
        right /= np.linalg.norm(right)
        cos, sin = math.cos(math.radians(roll_deg)), math.sin(math.radians(roll_deg))
        rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ [right, np.cross(forward, right), forward]
        return cls(name, lens, rotation, -rotation @ position)

    @property
    def size_wh(self) -> Size:
        return self.lens.size_wh

    @property
    def position_m(self) -> Floats:
        return -self.rotation.T @ self.translation_m

    @property
    def upright_turns(self) -> int:
        """Counter-clockwise quarter turns that bring the room's ceiling nearest to the top of the picture."""
        right, down, _ = self.rotation[:, 2]
        # A camera that looks straight down has no top.
        return round(math.atan2(right, -down) / (math.pi / 2)) % 4 if math.hypot(right, down) > 0.25 else 0

    def inverted(self) -> "Camera":
        """The camera that results from reading its pose as camera-to-world."""
        return replace(self, rotation=self.rotation.T, translation_m=self.position_m)

    def to_camera(self, points_m: Floats) -> Floats:
        return transformed(points_m, self.rotation, self.translation_m)

    def project(self, points_m: Floats) -> Floats:
        """(n, 3) room points to (n, 2) pixels of the calibrated size; NaN where the lens model has no answer."""
        return self.lens.project(self.to_camera(points_m))

    def shares(self, points_m: Floats) -> Floats:
        """Like `project`, as shares of the width and height: the picture spans 0 to 1 at any size."""
        return (self.project(points_m) + 0.5) / self.size_wh

    def sees(self, points_m: Floats) -> Bools:
        across, down = self.shares(points_m).T
        return (across >= 0) & (across < 1) & (down >= 0) & (down < 1)

    def fits(self, size_wh: Size) -> bool:
        """Whether a picture of this size is the calibrated one, scaled."""
        (width, height), (own_width, own_height) = size_wh, self.size_wh
        return min(size_wh) > 0 and abs(math.log(width * own_height / (height * own_width))) <= ASPECT_TOLERANCE
