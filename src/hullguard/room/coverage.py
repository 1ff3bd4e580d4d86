"""Which space a rig of cameras can map, by field of view alone."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from hullguard.core.arrays import Bools, Floats, Ints, Size
from hullguard.room.camera import Camera
from hullguard.room.grid import Grid
from hullguard.room.parameters import MAX_MASK_PX_PER_M, MIN_MASK_PX_PER_M, USUAL_MASK_PIXELS

HEAD_ROOM_M = 2.5  # a tall person's raised hand
MIN_PARALLAX_DEG = 10.0  # two rays that are nearer to parallel can't place a body


def sample_points(bounds_m: Floats, counts: tuple[int, int, int] = (24, 24, 8)) -> Floats:
    shares = (np.indices(counts).reshape(3, -1).T + 0.5) / counts
    return bounds_m[0] + shares * (bounds_m[1] - bounds_m[0])


def triangulated(cameras: Sequence[Camera], points_m: Floats) -> Bools:
    return crossing_pairs(cameras, points_m, MIN_PARALLAX_DEG) > 0


def crossing_pairs(cameras: Sequence[Camera], points_m: Floats, angle_deg: float) -> Ints:
    """For each point, the pairs of cameras that see it from directions at least this far apart."""
    rays = []
    for camera in cameras:
        ray = points_m - camera.position_m
        ray /= np.maximum(np.linalg.norm(ray, axis=1, keepdims=True), 1e-9)
        rays.append(np.where(camera.sees(points_m)[:, None], ray, np.nan))
    limit = math.cos(math.radians(angle_deg))
    return np.sum([np.einsum("ij,ij->i", a, b) < limit for a, b in itertools.combinations(rays, 2)], axis=0)


def search_bounds(cameras: Sequence[Camera]) -> Floats:
    """All the space over the floor in which the cameras may share a view."""
    positions = np.array([camera.position_m for camera in cameras])
    reach_m = max(float(np.ptp(positions[:, :2], axis=0).max()) * 0.75, 4.0)
    low, high = positions.min(axis=0) - reach_m, positions.max(axis=0) + reach_m
    return np.array([[*low[:2], 0.0], [*high[:2], HEAD_ROOM_M]])


def shared_bounds(cameras: Sequence[Camera]) -> Floats | None:
    """The box round all that two cameras see between them, and all that most cameras see anywhere."""
    search, counts = search_bounds(cameras), (72, 72, 5)
    points = sample_points(search, counts)
    shared = triangulated(cameras, points)
    if not shared.any():
        return None
    positions = np.array([camera.position_m[:2] for camera in cameras])
    between = ((points[:, :2] >= positions.min(axis=0)) & (points[:, :2] <= positions.max(axis=0))).all(axis=1)
    views = np.sum([camera.sees(points) for camera in cameras], axis=0)
    most = min(math.ceil(0.8 * len(cameras)), views[shared].max())
    kept = points[shared & (between | (views >= most))]
    half_cell = (search[1] - search[0]) / counts / 2
    # Whole decimetres keep the grid aligned with other tools' maps.
    low, high = np.floor((kept.min(axis=0) - half_cell) * 10) / 10, np.ceil((kept.max(axis=0) + half_cell) * 10) / 10
    return np.array([[*low[:2], 0.0], [*high[:2], HEAD_ROOM_M]])


def mask_size(camera: Camera, grid: Grid) -> Size:
    """The size at which this camera's silhouettes are found and mapped: finer where people are far."""
    width, height = camera.size_wh
    scale = math.sqrt(USUAL_MASK_PIXELS / (width * height))
    points = sample_points(grid.bounds_m)
    ranges_m = np.linalg.norm(points[camera.sees(points)] - camera.position_m, axis=1)
    if len(ranges_m):
        middle, far = np.quantile(ranges_m, (0.5, 0.8)) / camera.lens.matrix[0, 0]  # metres to a pixel
        scale = max(min(scale, MAX_MASK_PX_PER_M * middle), min(MIN_MASK_PX_PER_M * far, 3 * scale, 0.5), scale / 2)
    # The network halves a picture whose sides are multiples of 32.
    return max(round(width * scale / 16), 2) * 16, max(round(height * scale / 16), 2) * 16
