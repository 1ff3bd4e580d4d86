"""Tells occupied voxels apart into persons, as hills in the view from above."""

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Ints, as_point, read_only
from hullguard.core.compute import kernel
from hullguard.core.occupants import Person
from hullguard.mapping import parameters
from hullguard.room.grid import Grid

_DIRECTIONS = np.array([[1, 0, 0.5**0.5, 0.5**0.5], [0, 1, 0.5**0.5, -(0.5**0.5)]])


def split_bodies(indices: Ints, grid: Grid) -> list[Ints]:
    """The rows of the (n, 3) voxel `indices` that make up each person, largest first. Specks belong to nobody."""
    if len(indices) * grid.voxel_l < parameters.MIN_BODY_L:
        return []
    side = 2 * grid.steps(1.5 * parameters.PLAN_SMOOTHING_M) + 1
    cells, litres = _from_above(indices, grid.voxel_l, side // 2)
    hills = cv2.GaussianBlur(
        litres, (side, side), parameters.PLAN_SMOOTHING_M / grid.voxel_m, borderType=cv2.BORDER_CONSTANT
    )
    ground = np.flatnonzero(hills > 0)
    falling = ground[np.argsort(-hills.ravel()[ground], kind="stable")]
    labels = _watershed(hills, litres, falling, parameters.MAX_SADDLE_SHARE, parameters.MIN_NEIGHBOUR_L)[cells]
    counts = np.bincount(labels)
    tops = np.flatnonzero(counts * grid.voxel_l >= parameters.MIN_BODY_L)
    return [np.flatnonzero(labels == top) for top in tops[np.argsort(-counts[tops], kind="stable")]]


def describe(identity: int, indices: Ints, grid: Grid) -> Person:
    low, high, centre = grid.centres_m(_extent(indices)).tolist()
    volume_l = len(indices) * grid.voxel_l
    return Person(
        identity, as_point(centre), (as_point(low), as_point(high)), volume_l, (0.0, 0.0, 0.0), True, read_only(indices)
    )


def length_m(indices: Ints, grid: Grid, trim: float = 0.0) -> float:
    """Its longest extent in plan, to within 8%, as judged without the share `trim` of it at each end."""
    low, high = np.quantile(indices[:, :2] @ _DIRECTIONS, (trim, 1 - trim), axis=0)
    return float((high - low).max()) * grid.voxel_m / (1 - 2 * trim)


def find_persons(indices: Ints, grid: Grid) -> tuple[Person, ...]:
    return tuple(describe(number, indices[rows], grid) for number, rows in enumerate(split_bodies(indices, grid), 1))


@kernel
def _extent(indices: Ints) -> Floats:
    """The low corner, the high corner and the mean, in voxels."""
    result = np.empty((3, 3))
    for axis in range(3):
        low, high, total = indices[0, axis], indices[0, axis], 0
        for n in range(len(indices)):
            low, high, total = min(low, indices[n, axis]), max(high, indices[n, axis]), total + indices[n, axis]
        result[0, axis], result[1, axis], result[2, axis] = low - 0.5, high + 0.5, total / len(indices)
    return result


@kernel
def _from_above(indices: Ints, voxel_l: float, border: int) -> tuple[Ints, Floats]:
    """Each voxel's cell, and the litres in each cell, of a plan that just holds them and a border."""
    extent = _extent(indices)
    x, y = int(extent[0, 0] + 0.5) - border, int(extent[0, 1] + 0.5) - border
    litres = np.zeros((int(extent[1, 0] + 0.5) + border - x, int(extent[1, 1] + 0.5) + border - y), np.float32)
    cells, flat = np.empty(len(indices), np.int64), litres.ravel()
    for n in range(len(indices)):
        cells[n] = (indices[n, 0] - x) * litres.shape[1] + indices[n, 1] - y
        flat[cells[n]] += voxel_l
    return cells, litres


@kernel
def _top_of(parent: Ints, cell: int) -> int:
    while parent[cell] != cell:
        parent[cell] = parent[parent[cell]]
        cell = parent[cell]
    return cell


@kernel
def _watershed(hills: Floats, litres: Floats, falling: Ints, max_saddle: float, min_neighbour_l: float) -> Ints:
    """For each cell, the top of the hill that it belongs to. `falling` lists the cells from the highest down."""
    nx, ny = hills.shape
    height, own = hills.ravel(), litres.ravel()
    parent, mass = np.full(nx * ny, -1, np.int64), np.zeros(nx * ny)
    passes, count = np.empty((8 * len(falling), 2), np.int64), 0
    for cell in falling:
        x, y, uphill, first = cell // ny, cell % ny, cell, count
        for i in range(max(x - 1, 0), min(x + 2, nx)):
            for j in range(max(y - 1, 0), min(y + 2, ny)):
                if parent[i * ny + j] >= 0:
                    passes[count, 0], passes[count, 1] = cell, i * ny + j
                    count += 1
                    if count == first + 1 or hills[i, j] > height[uphill]:
                        uphill = i * ny + j
        parent[cell] = cell if uphill == cell else parent[uphill]
        mass[parent[cell]] += own[cell]
    # Shallow passes are closed first, so that a hill is whole by the time that it is weighed.
    for least_l in (0.0, min_neighbour_l):
        for n in range(count):
            high, low = _top_of(parent, passes[n, 0]), _top_of(parent, passes[n, 1])
            if height[low] > height[high]:
                high, low = low, high
            if high != low and (
                height[passes[n, 0]] > max_saddle * height[low] or min(mass[low], mass[high]) < least_l
            ):
                parent[low] = high
                mass[high] += mass[low]
    for cell in falling:
        parent[cell] = _top_of(parent, cell)
    return parent
