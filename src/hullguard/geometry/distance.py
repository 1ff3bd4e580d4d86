"""Distances to a set of voxels, taken as solid cubes."""

import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Ints
from hullguard.core.compute import kernel
from hullguard.geometry.voxels import Voxels

_ONE = np.uint64(1)


def column_boxes(voxels: Voxels, origin_m: tuple[float, float, float], voxel_m: float) -> Floats:
    """(6, n): the low and high corners of each upright run of voxels. There are a twentieth as many as voxels."""
    count = len(voxels - Voxels(voxels.words << _ONE, voxels.shape))
    return (_runs(voxels.words, count) * voxel_m + np.array(origin_m * 2)[:, None]).astype(np.float32)


@kernel
def _runs(words: Array, count: int) -> Floats:
    runs, n = np.empty((6, count)), 0
    for w in range(words.shape[0]):
        for x in range(words.shape[1]):
            for y in range(words.shape[2]):
                word, z = words[w, x, y], 64 * w
                while word:
                    start = z
                    while word & _ONE:
                        word, z = word >> _ONE, z + 1
                    if z > start:
                        runs[0, n], runs[1, n], runs[2, n] = x, y, start
                        runs[3, n], runs[4, n], runs[5, n] = x + 1, y + 1, z
                        n += 1
                    word, z = word >> _ONE, z + 1
    return runs


@kernel
def _squares(point: Floats, boxes: Floats, count: int, out: Floats) -> float:
    """The squared distance to each of the first `count` boxes, and the least of them."""
    x, y, z, zero = np.float32(point[0]), np.float32(point[1]), np.float32(point[2]), np.float32(0)
    for n in range(count):
        dx = max(boxes[0, n] - x, x - boxes[3, n], zero)
        dy = max(boxes[1, n] - y, y - boxes[4, n], zero)
        dz = max(boxes[2, n] - z, z - boxes[5, n], zero)
        out[n] = dx * dx + dy * dy + dz * dz
    # Floats that are not negative sort as their bits do, and whole numbers are compared many at a time.
    bits, least = out.view(np.int32), np.int32(0x7F800000)
    for n in range(count):
        least = min(least, bits[n])
    return float(np.int32(least).view(np.float32))


@kernel
def nearest_points(points: Floats, boxes: Floats) -> Floats:
    """For each of (n, 3) points, the nearest point of any box. There must be a box."""
    nearest, squares = np.empty_like(points), np.empty(boxes.shape[1], np.float32)
    for n in range(len(points)):
        least, box = _squares(points[n], boxes, len(squares), squares), 0
        while box < len(squares) - 1 and squares[box] != least:
            box += 1
        for axis in range(3):
            nearest[n, axis] = min(max(points[n, axis], boxes[axis, box]), boxes[3 + axis, box])
    return nearest


@kernel
def nearest_of_clusters(
    points: Floats, starts: Ints, centres: Floats, radii: Floats, active: Bools, boxes: Floats
) -> int:
    """The index of the point that is nearest to any box, among those of the active clusters; -1 if there is none."""
    count = boxes.shape[1]
    squares, close, bounds = np.empty(count, np.float32), np.empty_like(boxes), np.full(len(centres), np.inf)
    for cluster in range(len(centres)):
        if active[cluster]:
            bounds[cluster] = np.sqrt(_squares(centres[cluster], boxes, count, squares)) - radii[cluster]
    best, winner = np.inf, -1
    while best > 0 and bounds.min() < best:
        cluster = int(bounds.argmin())
        bounds[cluster], kept = np.inf, 0
        least = np.sqrt(_squares(centres[cluster], boxes, count, squares))
        limit = (min(least + radii[cluster], best) + radii[cluster] + 1e-4) ** 2
        for box in range(count):
            if squares[box] <= limit:
                for side in range(6):
                    close[side, kept] = boxes[side, box]
                kept += 1
        for n in range(starts[cluster], starts[cluster + 1]):
            distance = np.sqrt(_squares(points[n], close, kept, squares))
            if distance < best:
                best, winner = distance, n
    return winner
