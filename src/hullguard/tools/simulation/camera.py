"""What a camera sees of bodies and solids."""

from collections.abc import Sequence

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Ints, Mask, Picture, Size
from hullguard.core.compute import kernel
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.room.camera import Camera
from hullguard.tools.simulation.body import Body

NOBODY = -1
_CLOTHES = np.array([(170, 60, 50), (40, 70, 150), (40, 120, 70), (60, 50, 60), (190, 150, 40)], np.uint8)


class SyntheticCamera:
    def __init__(self, camera: Camera, size_wh: Size, solids: Mesh | None = None) -> None:
        self.camera, self._raster = camera, Raster(camera.lens, size_wh)
        self._fixed_m = self._depth_m(solids)
        walls = np.random.default_rng(list(camera.name.encode())).integers(120, 210, (9, 16, 3), np.uint8)
        self._walls = cv2.resize(walls, size_wh, interpolation=cv2.INTER_NEAREST)

    def _depth_m(self, solids: Mesh | None, before_m: Floats | None = None) -> Floats:
        solids = solids or Mesh.joined([])
        return self._raster.depth_m(self.camera.to_camera(solids.vertices), solids.faces, before_m)

    def owners(self, bodies: Sequence[Body], moving: Mesh | None = None) -> Ints:
        """For each pixel, the index of the body that it shows."""
        depth_m, owners = self._depth_m(moving, self._fixed_m), np.full(self._raster.shape, NOBODY, np.int32)
        for number, body in enumerate(bodies):
            centres = self.camera.to_camera(body.spheres[:, :3])
            _draw(
                self._raster.plane,
                self._raster.columns,
                self._raster.rows,
                centres,
                body.spheres[:, 3].copy(),
                number,
                depth_m,
                owners,
            )
        return owners

    def mask(self, bodies: Sequence[Body], moving: Mesh | None = None) -> Mask:
        return (self.owners(bodies, moving) != NOBODY) * np.uint8(255)

    def picture(self, bodies: Sequence[Body]) -> Picture:
        """Flat colours on patterned walls: enough to tell what has changed, not to fool a person network."""
        owners = self.owners(bodies)
        return np.where((owners != NOBODY)[..., None], _CLOTHES[owners % len(_CLOTHES)], self._walls)


@kernel
def _draw(
    plane: Floats,
    columns: Floats,
    rows: Floats,
    centres: Floats,
    radii: Floats,
    owner: int,
    depth_m: Floats,
    owners: Ints,
) -> None:
    for n in range(len(radii)):
        x, y, z, radius = centres[n, 0], centres[n, 1], centres[n, 2], radii[n]
        if z < radius + 0.02:
            continue
        span = radius / (z - radius) * np.sqrt(1 + (x * x + y * y) / (z * z))
        for row in range(np.searchsorted(rows[0], y / z - span), np.searchsorted(rows[1], y / z + span)):
            for column in range(np.searchsorted(columns[0], x / z - span), np.searchsorted(columns[1], x / z + span)):
                u, v = plane[0, row, column], plane[1, row, column]
                squared, along = u * u + v * v + 1, u * x + v * y + z
                inside = along * along - squared * (x * x + y * y + z * z - radius * radius)
                depth = (along - np.sqrt(inside)) / squared  # NaN where the ray misses
                if depth < depth_m[row, column]:
                    depth_m[row, column], owners[row, column] = depth, owner
