"""Draws triangles into a depth map, exactly, through any lens."""

import numpy as np

from hullguard.core.arrays import Floats, Ints, Size
from hullguard.core.compute import kernel
from hullguard.geometry.lens import Lens


class Raster:
    """The ray of each pixel. Triangles are tested against rays, so they need no clipping and no subdividing."""

    def __init__(self, lens: Lens, size_wh: Size) -> None:
        self.shape = size_wh[1], size_wh[0]
        shares = (np.indices(self.shape)[::-1].reshape(2, -1).T + 0.5) / size_wh
        plane = lens.unproject(shares * lens.size_wh - 0.5).T.reshape(2, *self.shape)
        self.plane = np.ascontiguousarray(plane, np.float32)  # (2, height, width): x/z and y/z
        self.columns, self.rows = _envelope(plane[0].T), _envelope(plane[1])

    def blank(self) -> tuple[Floats, Ints]:
        """A depth map in which nothing is drawn, and a map of labels."""
        return np.full(self.shape, np.inf, np.float32), np.full(self.shape, -1, np.int32)

    def draw(self, vertices_camera: Floats, faces: Ints, labels: Ints, depth_m: Floats, label_map: Ints) -> None:
        """Where a face is nearer along the optical axis than `depth_m`, write its depth and its label."""
        vertices = np.ascontiguousarray(vertices_camera, np.float64)
        faces, labels = np.ascontiguousarray(faces, np.int32), np.ascontiguousarray(labels, np.int32)
        _draw(self.plane, self.columns, self.rows, vertices, faces, labels, depth_m, label_map)

    def depth_m(self, vertices_camera: Floats, faces: Ints, before_m: Floats | None = None) -> Floats:
        """The depth map of a mesh, drawn over a copy of `before_m` if that is given."""
        depth_m, labels = self.blank()
        depth_m = depth_m if before_m is None else before_m.copy()
        self.draw(vertices_camera, faces, faces[:, 0], depth_m, labels)
        return depth_m


def _envelope(lines: Floats) -> Floats:
    """(2, n), both rising: the most that lines up to each reach, and the least that lines from each on reach."""
    highest, lowest = np.fmax.reduce(lines, axis=1, initial=-np.inf), np.fmin.reduce(lines, axis=1, initial=np.inf)
    return np.array([np.maximum.accumulate(highest), np.minimum.accumulate(lowest[::-1])[::-1]])


@kernel
def _count_below(rising: Floats, value: float) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rising[middle] < value else (low, middle)
    return low


@kernel
def _draw(
    plane: Floats, columns: Floats, rows: Floats, points: Floats, faces: Ints, labels: Ints, depth: Floats, out: Ints
) -> None:
    height, width = depth.shape
    spans = np.empty((len(points), 4), np.int32)
    for i in range(len(points)):
        if points[i, 2] > 1e-4:
            x, y = points[i, 0] / points[i, 2], points[i, 1] / points[i, 2]
            spans[i, 0], spans[i, 1] = _count_below(columns[0], x), _count_below(columns[1], x)
            spans[i, 2], spans[i, 3] = _count_below(rows[0], y), _count_below(rows[1], y)
        else:
            spans[i, 0], spans[i, 1], spans[i, 2], spans[i, 3] = 0, width, 0, height
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        left, right = min(spans[a, 0], spans[b, 0], spans[c, 0]), max(spans[a, 1], spans[b, 1], spans[c, 1])
        top, bottom = min(spans[a, 2], spans[b, 2], spans[c, 2]), max(spans[a, 3], spans[b, 3], spans[c, 3])
        if left >= right or top >= bottom or max(points[a, 2], points[b, 2], points[c, 2]) <= 0:
            continue
        # A ray meets the face where it lies on the inner side of the three planes through the lens and an edge.
        ax, ay, az, bx, by, bz = points[a, 0], points[a, 1], points[a, 2], points[b, 0], points[b, 1], points[b, 2]
        cx, cy, cz = points[c, 0], points[c, 1], points[c, 2]
        ux, uy, uz = by * cz - bz * cy, bz * cx - bx * cz, bx * cy - by * cx
        vx, vy, vz = cy * az - cz * ay, cz * ax - cx * az, cx * ay - cy * ax
        wx, wy, wz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        volume = ax * ux + ay * uy + az * uz
        if abs(volume) < 1e-15:
            continue
        sign, label = (1.0 if volume > 0 else -1.0), labels[face]
        for row in range(top, bottom):
            xs, ys = plane[0, row, left:right], plane[1, row, left:right]
            depths, marks = depth[row, left:right], out[row, left:right]
            for i in range(right - left):
                x, y = xs[i], ys[i]
                u, v, w = ux * x + uy * y + uz, vx * x + vy * y + vz, wx * x + wy * y + wz
                z = np.float32(volume / (u + v + w))
                nearer = (u * sign >= 0) & (v * sign >= 0) & (w * sign >= 0) & (z < depths[i])
                depths[i] = z if nearer else depths[i]
                marks[i] = label if nearer else marks[i]
