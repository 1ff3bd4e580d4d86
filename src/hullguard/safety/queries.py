"""A planner's questions about one map. Wherever the map has no answer, the answer is "not clear"."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Floats
from hullguard.core.compute import in_parallel, kernel
from hullguard.errors import HullguardError
from hullguard.geometry.distance import nearest_points
from hullguard.geometry.voxels import Voxels
from hullguard.room.grid import Grid
from hullguard.room.surface import SurfaceSamples
from hullguard.safety import parameters


def distances(points_m: ArrayLike, boxes: Floats, grid: Grid, fresh: bool) -> tuple[Floats, Floats]:
    points = np.array(points_m, np.float64)
    if points.shape[-1:] != (3,):
        raise HullguardError(f"Points must have the shape (..., 3), not {points.shape}.")
    flat = points.reshape(-1, 3)
    known, distance_m, away = grid.contains(flat) & fresh, np.zeros(len(flat)), np.zeros_like(flat)
    if boxes.size:
        parts = np.array_split(flat[known], int(known.sum()) // 1000 + 1)
        away[known] = flat[known] - np.concatenate(in_parallel(lambda part: nearest_points(part, boxes), parts))
        distance_m = np.linalg.norm(away, axis=1)
        away /= np.maximum(distance_m, 1e-12)[:, None]
    else:
        distance_m[known] = np.inf
    return distance_m.reshape(points.shape[:-1]), away.reshape(points.shape)


def distance_field(keep_out: Voxels, grid: Grid) -> Floats:
    """The least distance between each voxel and `keep_out`, as cubes: centre to centre from the set grown by one."""
    if not keep_out:
        return np.full(grid.shape, np.inf, np.float32)
    near, (nx, ny, nz) = keep_out.dilate(1).array(), grid.shape
    # Exact in each upright slice, then across the slices.
    empty, taken = np.ascontiguousarray(~near).view(np.uint8), np.flatnonzero(near.any(axis=(1, 2)))
    slices = np.array(in_parallel(lambda x: cv2.distanceTransform(empty[x], cv2.DIST_L2, cv2.DIST_MASK_PRECISE), taken))
    squares, field = np.square(slices).reshape(len(taken), -1), np.empty((nx, ny * nz), np.float32)
    in_parallel(lambda x: _across(squares, taken, x, grid.voxel_m, field[x]), range(nx))
    return field.reshape(grid.shape)


@kernel
def _across(squares: Floats, taken: Floats, x: int, voxel_m: float, out: Floats) -> None:
    out[:] = np.inf
    for row in range(len(taken)):
        rise = np.float32((taken[row] - x) ** 2)
        for n in range(len(out)):
            out[n] = min(out[n], squares[row, n] + rise)
    for n in range(len(out)):
        out[n] = np.sqrt(out[n]) * np.float32(voxel_m)


def stays_clear(
    surface: SurfaceSamples, waypoints: Sequence[Mapping[str, float]], margin_m: float, boxes: Floats, grid: Grid
) -> bool:
    names = [joint.name for joint in surface.robot.joints]
    if not len(waypoints) or any(name not in waypoint for waypoint in waypoints for name in names):
        raise HullguardError(
            f"A trajectory of {surface.robot.name!r} needs waypoints that each give {', '.join(names)}."
        )
    path = np.array([[waypoint[name] for name in names] for waypoint in waypoints], float).reshape(len(waypoints), -1)
    if not all(joint.allows(column).all() for joint, column in zip(surface.robot.joints, path.T, strict=True)):
        return False
    low, high = grid.bounds_m[:, :2]
    for start, end in pairwise([path[0], *path]):
        # Eight legs measure an arc well enough, even one that ends where it began.
        legs = np.linspace(start, end, 8 * math.ceil(np.abs(end - start).max(initial=0) / math.pi) + 1)
        length_m = (
            parameters.ARC_LENGTH_FACTOR
            * (len(legs) - 1)
            * max((surface.travel_m(a, b) for a, b in pairwise(legs)), default=0.0)
        )
        done_m = 0.0
        while True:
            values = start + (end - start) * (done_m / length_m if length_m else 1.0)
            # Above the bounds and under the floor there is nobody; beside them there may be.
            plan = surface.points_m(values)[:, :2]
            inside_m = min((plan.min(axis=0) - low).min(), (high - plan.max(axis=0)).min())
            spare_m = min(surface.clearance(values, boxes).distance_m - margin_m, inside_m)
            if not spare_m > parameters.TRAJECTORY_STEP_M:
                return False
            if done_m >= length_m:
                break
            done_m = min(done_m + spare_m, length_m)
    return True
