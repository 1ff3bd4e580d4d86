"""Which voxels one camera can see, past the furniture and the robots."""

from collections.abc import Sequence

import cv2
import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.memo import LastResult
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.parameters import VISIBLE_DEPTH_SHARE
from hullguard.mapping.projection import Projection
from hullguard.room.camera import Camera
from hullguard.room.coverage import mask_size
from hullguard.room.obstacle import Obstacle
from hullguard.room.room import Room

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Visibility:
    def __init__(self, camera: Camera, room: Room, margin_m: float = 0.0) -> None:
        self.camera, self.size_wh = camera, mask_size(camera, room.grid)
        self.projection = Projection(camera, room.grid, self.size_wh, margin_m)
        self.raster = Raster(camera.lens, self.size_wh)
        self.ignored = room.ignored_pixels(camera, self.size_wh)
        self.furnish(room.obstacles)

    def furnish(self, obstacles: Sequence[Obstacle]) -> None:
        self.furniture_m = self.depth_m(Mesh.joined([obstacle.mesh for obstacle in obstacles if obstacle.hides]))
        self.furniture_m[self.ignored > 0] = -1.0
        self.unobstructed = self.projection.in_view - self._behind(self.furniture_m)
        self._visible = LastResult(self._past, Mesh.equals)

    def visible(self, robots: Mesh) -> Voxels:
        return self._visible(robots)

    def _past(self, robots: Mesh) -> Voxels:
        return self.unobstructed - self._behind(self.depth_m(robots)) if len(robots.faces) else self.unobstructed

    def m_per_px(self, points_m: Floats) -> Floats:
        """Roughly: the width of a mask's pixel at these points."""
        focal_px = self.camera.lens.matrix[0, 0] * self.size_wh[0] / self.camera.size_wh[0]
        return np.linalg.norm(points_m - self.camera.position_m, axis=1) / focal_px

    def depth_m(self, mesh: Mesh) -> Floats:
        return self.raster.depth_m(self.camera.to_camera(mesh.vertices), mesh.faces)

    def _behind(self, depth_m: Floats) -> Voxels:
        # A pixel that an edge crosses shows a mixture, and a mask fades there: its neighbour's nearer depth counts.
        # The slack leaves in sight a voxel that reaches out in front of a surface.
        return self.projection.behind(
            cv2.erode(depth_m, _NEIGHBOURS), self.projection.grid.voxel_m * VISIBLE_DEPTH_SHARE
        )
