"""The voxels of a room."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Bools, Floats, Ints, Point, as_point
from hullguard.geometry.voxels import Voxels


@dataclass(frozen=True)
class Grid:
    origin_m: Point  # the lowest corner of voxel [0, 0, 0]
    voxel_m: float
    shape: tuple[int, int, int]

    @classmethod
    def covering(cls, low_m: ArrayLike, high_m: ArrayLike, voxel_m: float) -> "Grid":
        nx, ny, nz = (max(math.ceil(span / voxel_m - 1e-6), 1) for span in np.subtract(high_m, low_m))
        return cls(as_point(low_m), voxel_m, (nx, ny, nz))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def bounds_m(self) -> Floats:
        """(2, 3): the lowest and the highest corner."""
        return np.array([self.origin_m, np.add(self.origin_m, np.multiply(self.shape, self.voxel_m))])

    @property
    def voxel_l(self) -> float:
        return self.voxel_m**3 * 1000

    @property
    def voxel_radius_m(self) -> float:
        """How far a point of a voxel can be from its centre."""
        return self.voxel_m * math.sqrt(3) / 2

    def centres_m(self, indices: ArrayLike) -> Floats:
        """(..., 3) indices to the centres of those voxels."""
        return np.add(indices, 0.5) * self.voxel_m + self.origin_m

    def points_m(self, voxels: Bools) -> Floats:
        """The (n, 3) centres of the set voxels of a map."""
        return self.centres_m(np.column_stack(np.unravel_index(np.flatnonzero(voxels), self.shape)))

    def indices(self, points_m: ArrayLike) -> Ints:
        """(..., 3) points to the indices of their voxels, which may lie outside the grid."""
        return np.floor(np.subtract(points_m, self.origin_m) / self.voxel_m).astype(np.int64)

    def voxels_at(self, points_m: Floats) -> Voxels:
        """The voxels that hold any of (n, 3) points."""
        indices = self.indices(points_m[self.contains(points_m)])
        return Voxels.at(self.shape, np.minimum(indices, np.subtract(self.shape, 1)).astype(np.int32))

    def voxels_in(self, low_m: ArrayLike, high_m: ArrayLike) -> Voxels:
        """The voxels that a box touches."""
        inset_m = 1e-6
        return Voxels.box(
            self.shape, self.indices(np.add(low_m, inset_m)), self.indices(np.subtract(high_m, inset_m)) + 1
        )

    def sides(self) -> Voxels:
        """The outermost voxels in x and y."""
        nx, ny, nz = self.shape
        return ~Voxels.box(self.shape, (1, 1, 0), (nx - 1, ny - 1, nz))

    def box_m(self, voxels: Voxels) -> Floats:
        """(2, 3): the corners of the box round a set that is not empty."""
        return self.centres_m(voxels.extent() - 0.5)

    def contains(self, points_m: ArrayLike) -> Bools:
        low, high = self.bounds_m
        return (np.greater_equal(points_m, low) & np.less(points_m, high)).all(axis=-1)

    def steps(self, distance_m: float) -> int:
        """The least number of voxels that spans a distance."""
        return math.ceil(distance_m / self.voxel_m - 1e-6)
