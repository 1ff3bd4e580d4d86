"""Which pixels of one camera the robots and the occupied voxels cover."""

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask, Size
from hullguard.core.compute import kernel
from hullguard.core.memo import LastResult
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.geometry.voxels import Voxels
from hullguard.room.camera import Camera
from hullguard.room.grid import Grid
from hullguard.room.room import Room


class Footprints:
    """Its masks are 1 where something shows, past the furniture."""

    def __init__(self, camera: Camera, room: Room, size_wh: Size) -> None:
        self._camera, self._grid, self.raster = camera, room.grid, Raster(camera.lens, size_wh)
        furniture = Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.hides])
        self._furniture_m = self.raster.depth_m(camera.to_camera(furniture.vertices), furniture.faces)
        self._focal_px = camera.lens.matrix[0, 0] * size_wh[0] / camera.size_wh[0]
        self._robots = LastResult(self._of_mesh, Mesh.equals)

    def of_robots(self, robots: Mesh, margin_px: int = 0) -> Mask:
        return cv2.dilate(self._robots(robots), np.ones((2 * margin_px + 1,) * 2, np.uint8))

    def of_voxels(self, voxels: Voxels) -> Mask:
        """Every pixel whose ray passes through one of them, or near it."""
        points = self._camera.to_camera(_outline_m(voxels, self._grid))
        pixels = (self._camera.lens.project(points) + 0.5) * self.raster.shape[::-1] / self._camera.size_wh
        radius_m, covered = 2 * self._grid.voxel_radius_m, np.zeros(self.raster.shape, np.uint8)
        _splat(pixels, points, radius_m, radius_m * self._focal_px, self._furniture_m, covered)
        return covered

    def around(self, points_m: Floats, reach_m: float) -> Mask:
        """The convex outline of these points, had each moved that far along any axis. Furniture hides none of it."""
        strides_m = reach_m * np.concatenate([np.eye(3), -np.eye(3)])
        shares = self._camera.shares((points_m[:, None] + strides_m).reshape(-1, 3))
        pixels = (shares[(np.abs(shares - 0.5) < 2).all(axis=1)] * self.raster.shape[::-1]).astype(np.int32)
        covered = np.zeros(self.raster.shape, np.uint8)
        return cv2.fillConvexPoly(covered, cv2.convexHull(pixels), 1) if len(pixels) else covered

    def _of_mesh(self, mesh: Mesh) -> Mask:
        depth_m = self.raster.depth_m(self._camera.to_camera(mesh.vertices), mesh.faces, self._furniture_m)
        return (depth_m < self._furniture_m).view(np.uint8)


def _outline_m(voxels: Voxels, grid: Grid) -> Floats:
    """The centres of the cells of 2 x 2 x 2 voxels that hold the set's surface."""
    cells = Voxels.at(grid.shape, (voxels - voxels.erode(1)).indices() & ~1)
    return grid.centres_m(cells.indices() + 0.5)


@kernel
def _splat(pixels: Floats, points: Floats, radius_m: float, radius_px_m: float, depth_m: Floats, out: Mask) -> None:
    """Draws a square round each point, where it is nearer than `depth_m`."""
    height, width = out.shape
    for n in range(len(pixels)):
        u, v, z = pixels[n, 0], pixels[n, 1], points[n, 2]
        if not (abs(u) < 4 * width and abs(v) < 4 * height):
            continue
        # A ball looks larger off the axis, by the secant of its angle.
        radius = radius_px_m * np.sqrt(points[n, 0] ** 2 + points[n, 1] ** 2 + z * z) / max(z, radius_m) ** 2
        for y in range(max(int(v - radius), 0), min(int(v + radius) + 1, height)):
            for x in range(np.uint64(max(int(u - radius), 0)), np.uint64(min(max(int(u + radius) + 1, 0), width))):
                out[np.uint64(y), x] |= np.float32(z - radius_m) < depth_m[np.uint64(y), x]
