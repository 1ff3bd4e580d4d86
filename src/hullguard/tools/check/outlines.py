"""What one camera saw of the people over time, as the convex outline round all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask
from hullguard.geometry.mesh import Mesh
from hullguard.mapping.visibility import Visibility
from hullguard.room.camera import Camera

_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_FINER = 3  # a soft mask places an edge more finely than its pixels
_SPECK = 0.12  # of the largest blob's area
_NEARBY = np.ones((5, 5), np.uint8)


def outline(mask: Mask, visibility: Visibility, solids: Mesh) -> Floats:
    """(directions, 3): the farthest point in each direction, as shares of the picture, and the depth from which
    something may have cut the body off there. NaN without anybody."""
    size_wh = np.multiply(visibility.size_wh, _FINER)
    marked = cv2.resize(mask, size_wh.tolist()) >= 128
    blobs, _ = cv2.findContours(marked.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(blob) for blob in blobs]
    if max(areas, default=0) < 20 * _FINER**2:
        return np.full((len(_ANGLES), 3), np.nan)
    points = np.concatenate([blob[:, 0] for blob, area in zip(blobs, areas, strict=True) if area > _SPECK * max(areas)])
    farthest = points[(points @ _DIRECTIONS).argmax(axis=0)]
    depth_m = visibility.depth_m(solids)
    depth_m[visibility.ignored > 0] = depth_m[[0, -1]] = depth_m[:, [0, -1]] = 0
    columns, rows = (farthest // _FINER).T
    return np.column_stack([(farthest + 0.5) / size_wh, cv2.erode(depth_m, _NEARBY)[rows, columns].clip(0, 1e3)])


@dataclass(frozen=True, eq=False)
class Outlines:
    camera: Camera
    times_s: Floats  # rising
    points: Floats  # (times, directions, 3), each from `outline`

    @classmethod
    def of(cls, camera: Camera, times_s: Sequence[float], points: Sequence[Floats]) -> "Outlines":
        times, firsts = np.unique(times_s, return_index=True)
        return cls(camera, times, np.reshape(points, (-1, len(_ANGLES), 3))[firsts])

    @cached_property
    def rays(self) -> Floats:
        """(times, directions, 3): unit vectors in the camera's frame."""
        plane = self.camera.lens.unproject(self.points[..., :2].reshape(-1, 2) * self.camera.size_wh - 0.5)
        rays = np.column_stack([plane, np.ones(len(plane))])
        return (rays / np.linalg.norm(rays, axis=1, keepdims=True)).reshape(self.points.shape)

    def at(self, times_s: Floats, lag_s: float = 0.0) -> "Outlines":
        """Interpolated, for a camera whose pictures are `lag_s` older than their stamps say."""
        if not len(self.times_s):
            return Outlines(self.camera, times_s, np.full((len(times_s), *self.points.shape[1:]), np.nan))
        numbers = np.arange(len(self.times_s))
        places = np.interp((times_s + lag_s).round(5), self.times_s.round(5), numbers, np.nan, np.nan)
        known = np.nan_to_num(places)
        before, after = self.points[np.floor(known).astype(int)], self.points[np.ceil(known).astype(int)]
        points = before + (after - before) * (places % 1)[:, None, None]
        points[..., 2] = np.minimum(before, after)[..., 2]
        return Outlines(self.camera, times_s, points)

    def through(self, camera: Camera) -> "Outlines":
        return replace(self, camera=camera)
