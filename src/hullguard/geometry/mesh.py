"""Triangle meshes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Floats, Ints
from hullguard.core.compute import kernel
from hullguard.geometry.voxels import Voxels


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats  # (n, 3)
    faces: Ints  # (m, 3), counter-clockwise from outside

    @classmethod
    def joined(cls, meshes: Sequence["Mesh"]) -> "Mesh":
        starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
        faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
        vertices = np.concatenate([np.empty((0, 3)), *(mesh.vertices for mesh in meshes)])
        return cls(vertices, np.concatenate([np.empty((0, 3), np.int32), *faces], dtype=np.int32))

    @classmethod
    def box(cls, low: ArrayLike, high: ArrayLike) -> "Mesh":
        corners = np.indices((2, 2, 2)).reshape(3, -1).T
        quads = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]], np.int32)
        return cls(np.where(corners, high, low).astype(float), quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))

    @property
    def bounds(self) -> Floats:
        return np.array([self.vertices.min(axis=0), self.vertices.max(axis=0)])

    @property
    def size(self) -> float:
        """The longest side of the box round it."""
        return float(np.ptp(self.vertices, axis=0).max())

    @property
    def area(self) -> float:
        a, b, c = self.vertices[self.faces.T]
        return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)

    def equals(self, other: "Mesh") -> bool:
        return np.array_equal(self.vertices, other.vertices) and np.array_equal(self.faces, other.faces)

    def moved(self, transform: Floats) -> "Mesh":
        return Mesh(transformed(self.vertices, transform[:3, :3], transform[:3, 3]), self.faces)

    def simplified(self, tolerance: float) -> "Mesh":
        """Merges neighbouring vertices, none of which moves by more than `tolerance`."""
        cells = np.floor((self.vertices - self.bounds[0]) / (tolerance / np.sqrt(3))).astype(np.int64)
        _, first, merged = np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), True, True)
        # Long faces that collapse to a line stay: they may be all that is left of a thin rod.
        faces = merged[self.faces]
        corners = np.sort(faces, axis=1)
        flat = (corners[:, 0] == corners[:, 1]) | (corners[:, 1] == corners[:, 2])
        lengths = np.linalg.norm(self.vertices[first[corners[:, 0]]] - self.vertices[first[corners[:, 2]]], axis=1)
        faces, corners = (rows[~flat | (lengths > 2 * tolerance)] for rows in (faces, corners))
        return Mesh(self.vertices[first], faces[np.sort(np.unique(corners, True, axis=0)[1])].astype(np.int32))

    def surface_points(self, spacing: float, low: ArrayLike = -np.inf, high: ArrayLike = np.inf) -> Floats:
        """Points between `low` and `high` such that no part of the surface is farther than `spacing` from one."""
        box = np.array([np.broadcast_to(low, 3), np.broadcast_to(high, 3)], float)
        triangles = np.ascontiguousarray(self.vertices[self.faces], np.float64)
        points = np.empty((_sample(triangles, spacing, box, np.empty((0, 3))), 3))
        _sample(triangles, spacing, box, points)
        return points

    def normals(self) -> Floats:
        a, b, c = self.vertices[self.faces.T]
        normals = np.cross(b - a, c - a)
        return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-18)


def voxel_surface(voxels: Voxels) -> tuple[Mesh, Ints]:
    """The outer faces of a set, in voxel units, with the (m, 3) index of the voxel that owns each."""
    shell = (voxels - voxels.erode(1)).indices()
    quads, owners = [], []
    for axis, step in enumerate(np.eye(3, dtype=np.int32)):
        u, v = np.roll(step, 1), np.roll(step, 2)
        square = np.array([0 * u, u, u + v, v])
        for sign, corners in ((1, square + step), (-1, square[::-1])):
            beside = shell + sign * step
            in_grid = (beside[:, axis] >= 0) & (beside[:, axis] < voxels.shape[axis])
            beside[~in_grid] = 0
            owners.append(shell[~(in_grid & voxels.contains(beside))])
            quads.append(owners[-1][:, None] + corners)
    vertices = np.concatenate(quads).reshape(-1, 3).astype(np.float64)
    faces = (np.arange(0, len(vertices), 4)[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
    return Mesh(vertices, faces), np.concatenate(owners).repeat(2, axis=0)


def transformed(points: Floats, rotation: Floats, translation: Floats) -> Floats:
    """Of (..., 3) points. A matrix product would wake the BLAS library's threads, which then compete with ours."""
    flat = np.array(points, np.float64, order="C").reshape(-1, 3)
    _transform(flat, np.array(rotation, np.float64, order="C"), np.array(translation, np.float64))
    return flat.reshape(np.shape(points))


@kernel
def _transform(points: Floats, rotation: Floats, translation: Floats) -> None:
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        for axis in range(3):
            points[n, axis] = rotation[axis, 0] * x + rotation[axis, 1] * y + rotation[axis, 2] * z + translation[axis]


def pose_matrix(position: ArrayLike, rpy_deg: ArrayLike) -> Floats:
    """Roll about x, then pitch about y, then yaw about z, all fixed axes, as in URDF."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(np.radians(rpy_deg)), np.sin(np.radians(rpy_deg))
    pose = np.eye(4)
    pose[:3, :3] = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]]) @ [[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]]
    pose[:3, :3] = pose[:3, :3] @ [[1, 0, 0], [0, cr, -sr], [0, sr, cr]]
    pose[:3, 3] = position
    return pose


@kernel
def _gap(triangle: Floats, a: int, b: int) -> float:
    x, y, z = triangle[a, 0] - triangle[b, 0], triangle[a, 1] - triangle[b, 1], triangle[a, 2] - triangle[b, 2]
    return float(np.sqrt(x * x + y * y + z * z))


@kernel
def _sample(triangles: Floats, spacing: float, box: Floats, points: Floats) -> int:
    """Counts the points, and writes as many as fit. Rows run along the shortest edge, which suits slivers."""
    count, point = 0, np.empty(3)
    for t in triangles:
        tip = 0
        for corner in (1, 2):
            if _gap(t, (corner + 1) % 3, (corner + 2) % 3) < _gap(t, (tip + 1) % 3, (tip + 2) % 3):
                tip = corner
        left, right = (tip + 1) % 3, (tip + 2) % 3
        rows = int(max(_gap(t, tip, left), _gap(t, tip, right)) / spacing) + 1
        for row in range(rows + 1):
            down = row / rows
            columns = int(_gap(t, left, right) * down / spacing) + 1
            for column in range(columns + 1):
                inside = True
                for axis in range(3):
                    edge = t[left, axis] + (t[right, axis] - t[left, axis]) * column / columns
                    point[axis] = t[tip, axis] + (edge - t[tip, axis]) * down
                    inside &= box[0, axis] <= point[axis] < box[1, axis]
                if inside and count < len(points):
                    points[count, 0], points[count, 1], points[count, 2] = point[0], point[1], point[2]
                count += inside
    return count
