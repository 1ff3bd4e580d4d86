"""Where in the room a body can be, and where it can come in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Shape, Voxels, union
from hullguard.mapping import parameters
from hullguard.room.grid import Grid
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Layout:
    surfaces: Voxels  # that an obstacle's surface touches; a body may touch them too
    enclosed: Voxels  # inside obstacles
    passable: Voxels
    supported: Voxels  # just over the floor or an obstacle
    entrances: Voxels  # the sides of the grid that are not walls, and doors
    beds: Voxels  # the space over them
    never_seen: Voxels  # by any camera, even with no robot in the way
    grid: Grid

    @classmethod
    def of(cls, room: Room, ever_seen: Voxels) -> "Layout":
        grid = room.grid
        shape, (nx, ny, nz) = grid.shape, grid.shape
        solid = Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.bars])
        doors = union(
            (_surface(o.mesh, grid, parameters.WALL_GAP_M) for o in room.obstacles if o.kind == "door"), shape
        )
        doors = doors.dilate((grid.steps(parameters.WALL_GAP_M), grid.steps(parameters.WALL_GAP_M), 0))
        surfaces = _surface(solid, grid, 0.0)
        walls = Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.kind in ("wall", "glass")])
        walled = _surface(walls, grid, parameters.WALL_GAP_M).dilate(
            (grid.steps(parameters.WALL_GAP_M), grid.steps(parameters.WALL_GAP_M), 0)
        )
        sides = grid.sides()
        entrances = (sides - walled) | doors
        # What no camera and no doorway leads to is the inside of something. This needs no watertight mesh.
        open_space = ~(surfaces - doors)
        known = (ever_seen.erode((0, 0, 1)) | doors) & open_space
        outside = _beyond(room) & sides & open_space
        passable = (known | outside).dilate(nx + ny + nz, open_space)
        supported = (surfaces | Voxels.box(shape, (0, 0, 0), (nx, ny, 1))).extrude(grid.steps(parameters.STEP_M))
        beds = [obstacle.mesh.bounds for obstacle in room.obstacles if obstacle.kind == "bed"]
        over_beds = [
            np.array(
                [[*low[:2], max(high[2] - parameters.STEP_M, low[2])], [*high[:2], high[2] + parameters.BEDDING_M]]
            )
            for low, high in beds
        ]
        bedding = union((grid.voxels_in(*box_m) for box_m in over_beds), shape)
        return cls(
            surfaces, open_space - passable, passable, supported, entrances & passable, bedding, ~ever_seen, grid
        )

    @cached_property
    def crouch(self) -> Shape:
        return half_sides(parameters.CROUCH_M, self.grid)

    @cached_property
    def doorsteps(self) -> Voxels:
        """Where the middle of someone who has just come in can be."""
        return self.entrances.dilate(self.crouch, self.passable)

    @cached_property
    def reachable(self) -> Voxels:
        """By a limb. A bed that is declared as a box still has room for feet under it."""
        steps = self.grid.steps(parameters.TOE_SPACE_M)
        floor = Voxels.box(self.grid.shape, (0, 0, 0), (*self.grid.shape[:2], steps))
        return self.passable | self.passable.dilate(steps) & floor

    @cached_property
    def skin(self) -> Voxels:
        """Where something flat lies: on the floor, or on an obstacle."""
        return self.surfaces.dilate_cross(1) | Voxels.box(self.grid.shape, (0, 0, 0), (*self.grid.shape[:2], 1))

    def crouch_middles(self, space: Voxels) -> Voxels:
        """Where in it a whole person fits. They need something to stand on, which air near the ceiling lacks."""
        fits = (space & self.passable).erode(self.crouch)
        return (fits & self._grounded).dilate((0, 0, self.grid.steps(parameters.STANDING_M)), fits)

    def trunk_middles(self, space: Voxels) -> Voxels:
        return space.erode(half_sides(parameters.TRUNK_M, self.grid)) & self.passable

    @cached_property
    def _grounded(self) -> Voxels:
        return self.supported.extrude(self.crouch[2])


def half_sides(size_m: tuple[float, float, float], grid: Grid) -> Shape:
    """The radius in voxels of the largest box that is no larger."""
    x, y, z = (max(int(side / grid.voxel_m + 1e-6) - 1, 0) // 2 for side in size_m)
    return x, y, z


def _surface(mesh: Mesh, grid: Grid, reach_m: float) -> Voxels:
    """Parts that lie up to `reach_m` outside the grid count for its outermost voxels."""
    low, high = grid.bounds_m
    points = mesh.surface_points(grid.voxel_m / 2, low - reach_m - 1e-6, high + reach_m + 1e-6)
    return grid.voxels_at(points.clip(low + 1e-6, high - 1e-6))


def _beyond(room: Room) -> Voxels:
    """Away from the obstacles' boxes. Where the grid cuts through a cabinet, the cut is no way in."""
    return ~union((room.grid.voxels_in(*o.mesh.bounds) for o in room.obstacles if o.bars), room.grid.shape)
