"""A robot's surface as points, for measuring distances that are never too long."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from hullguard.core.arrays import Floats, Ints, Point, as_point
from hullguard.geometry.distance import nearest_of_clusters, nearest_points
from hullguard.geometry.mesh import Mesh
from hullguard.room import parameters
from hullguard.room.grid import Grid
from hullguard.room.robot import Robot, to_room_frame

_CLUSTER_M = 0.3  # points are searched in groups of this size, which changes only the time taken
_MAX_LATTICE = 2e6  # points; a link that would need more gets a coarser lattice


@dataclass(frozen=True)
class Clearance:
    distance_m: float = math.inf
    link: str | None = None
    point_m: Point | None = None  # of the obstacle
    away: Point | None = None  # the unit vector from there to the link


class SurfaceSamples:
    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        clusters, links = [], []
        for number, link in enumerate(robot.links):
            if link.mesh:
                points = np.unique(link.mesh.surface_points(parameters.SURFACE_SPACING_M).round(6), axis=0)
                cells = np.unique(points // _CLUSTER_M, axis=0, return_inverse=True)[1].ravel()
                clusters += np.split(points[np.argsort(cells, kind="stable")], np.bincount(cells).cumsum()[:-1])
                links += [number] * (cells.max() + 1)
        sizes = [len(cluster) for cluster in clusters]
        self._points, self._starts = np.concatenate(clusters), np.cumsum([0, *sizes])
        self._links, self._point_links = np.array(links), np.repeat(links, sizes)
        self._centres = np.array([(cluster.min(axis=0) + cluster.max(axis=0)) / 2 for cluster in clusters])
        self._radii = np.array(
            [np.linalg.norm(c - at, axis=1).max() for c, at in zip(clusters, self._centres, strict=True)]
        )
        self._error_m = max(link.mesh_error_m for link in robot.links) + parameters.ROUNDING_M

    def points_m(self, values: Floats) -> Floats:
        return to_room_frame(self.robot.poses(values), self._point_links, self._points)

    def insides_m(self, values: Floats) -> Floats:
        """Points that lie well inside the links. A thin or open mesh has none."""
        return to_room_frame(self.robot.poses(values), *self._insides)

    @cached_property
    def _insides(self) -> tuple[Ints, Floats]:
        found = [_inside(link.mesh) if link.mesh else np.empty((0, 3)) for link in self.robot.links]
        return np.repeat(np.arange(len(found)), [len(points) for points in found]), np.concatenate(found)

    def travel_m(self, start: Floats, end: Floats) -> float:
        """How far the point that moves most lies from where it began."""
        return math.sqrt(np.square(self.points_m(end) - self.points_m(start)).sum(axis=1).max())

    def clearance(self, values: Floats, boxes: Floats, without: Collection[str] = ()) -> Clearance:
        poses = self.robot.poses(values)
        points, centres = (
            to_room_frame(poses, self._point_links, self._points),
            to_room_frame(poses, self._links, self._centres),
        )
        active = np.array([link.name not in without for link in self.robot.links])[self._links]
        winner = nearest_of_clusters(points, self._starts, centres, self._radii, active, boxes)
        if winner < 0:
            return Clearance()
        nearest = nearest_points(points[winner : winner + 1], boxes)[0]
        sampled_m = math.dist(points[winner], nearest)
        # Faces, edges and corners are all sampled, so the nearest sample lies square to the true shortest line.
        distance_m = max(math.sqrt(max(sampled_m**2 - parameters.SURFACE_SPACING_M**2, 0.0)) - self._error_m, 0.0)
        away = as_point((points[winner] - nearest) / sampled_m) if sampled_m > 1e-3 else None
        return Clearance(distance_m, self.robot.links[self._point_links[winner]].name, as_point(nearest), away)


def _inside(mesh: Mesh) -> Floats:
    low_m, high_m = mesh.bounds
    spacing_m = max(parameters.INSIDE_SPACING_M, float(np.prod(high_m - low_m) / _MAX_LATTICE) ** (1 / 3))
    grid = Grid.covering(low_m - 2 * spacing_m, high_m + 2 * spacing_m, spacing_m)
    hollow = ~grid.voxels_at(mesh.surface_points(grid.voxel_m / 2))
    outside = grid.sides()
    # Along the axes alone, so that it does not slip between diagonal neighbours.
    while len(grown := outside.dilate_cross(1) & hollow) > len(outside):
        outside = grown
    inside = (hollow - outside).indices()
    return grid.centres_m(inside[(inside % 2 == 0).all(axis=1)])


@lru_cache(maxsize=32)
def surface_of(robot: Robot) -> SurfaceSamples:
    return SurfaceSamples(robot)
