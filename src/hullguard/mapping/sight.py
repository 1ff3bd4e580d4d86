"""Which voxels one camera can see, past the furniture and the robots."""

import cv2
import numpy as np

from hullguard.arrays import Floats
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.projection import Projection
from hullguard.room.camera import Camera
from hullguard.room.coverage import mask_size
from hullguard.room.room import Room

_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Sight:
    def __init__(self, camera: Camera, room: Room, margin_m: float = 0.0) -> None:
        self.camera, self.size_wh = camera, mask_size(camera, room.grid)
        self.projection = Projection(camera, room.grid, self.size_wh, margin_m)
        self.raster = Raster(camera.lens, self.size_wh)
        depth_m = self.depth_m(Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.hides]))
        self.ignored = room.ignored_pixels(camera, self.size_wh)
        depth_m[self.ignored > 0] = -1.0
        self.unobstructed = self.projection.in_view - self._behind(depth_m)
        self._see(Mesh.joined([]), self.unobstructed)

    def knows(self, robots: Mesh) -> bool:
        """Whether `past` has its answer ready."""
        last = self._robots
        return np.array_equal(last.vertices, robots.vertices) and np.array_equal(last.faces, robots.faces)

    def past(self, robots: Mesh) -> Voxels:
        """Also sets `at_edge`."""
        if not self.knows(robots):
            self._see(robots, self.unobstructed - self._behind(self.depth_m(robots)))
        return self._seen

    def _see(self, robots: Mesh, seen: Voxels) -> None:
        # Beside an occluder's edge, a small error of calibration turns "hidden" into "clear".
        self.at_edge = (self.projection.in_view - seen).grown(self.projection.grid.steps(0.1))
        self._robots, self._seen = robots, seen

    def m_per_px(self, points_m: Floats) -> Floats:
        """Roughly: the width of a mask's pixel at these points."""
        focal_px = self.camera.lens.matrix[0, 0] * self.size_wh[0] / self.camera.size_wh[0]
        return np.linalg.norm(points_m - self.camera.position_m, axis=1) / focal_px

    def depth_m(self, mesh: Mesh) -> Floats:
        depth_m, labels = self.raster.blank()
        self.raster.draw(self.camera.to_camera(mesh.vertices), mesh.faces, mesh.faces[:, 0], depth_m, labels)
        return depth_m

    def _behind(self, depth_m: Floats) -> Voxels:
        # A pixel that an edge crosses shows a mixture, and a mask fades there: its neighbour's nearer depth counts.
        # The slack leaves in sight a voxel that reaches out in front of a surface.
        return self.projection.behind(cv2.erode(depth_m, _NEIGHBOURS), self.projection.grid.voxel_m / 4)
