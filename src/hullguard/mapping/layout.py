"""Where in the room a body can be, and where it can come in."""

from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, union
from hullguard.room.grid import Grid
from hullguard.room.room import Room

BEDDING_M = 0.45  # how high a patient and their covers rise over a bed
WALL_GAP_M = 0.25  # nobody fits between the grid and a wall that is this near
STEP_M = 0.3  # how far over a surface the lowest voxel of somebody on it may be


@dataclass(frozen=True, eq=False)
class Layout:
    surfaces: Voxels  # that an obstacle's surface touches; a body may touch them too
    enclosed: Voxels  # inside obstacles
    passable: Voxels
    supported: Voxels  # just over the floor or an obstacle
    entrances: Voxels  # the sides of the grid that are not walls, and doors
    beds: tuple[Floats, ...]  # the (2, 3) box over each

    @classmethod
    def of(cls, room: Room, ever_seen: Voxels) -> "Layout":
        grid = room.grid
        shape, (nx, ny, nz) = grid.shape, grid.shape
        solid = Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.bars])
        doors = union((_surface(o.mesh, grid, WALL_GAP_M) for o in room.obstacles if o.kind == "door"), shape)
        doors = doors.dilate((grid.steps(WALL_GAP_M), grid.steps(WALL_GAP_M), 0))
        surfaces = _surface(solid, grid, 0.0)
        walls = Mesh.joined([obstacle.mesh for obstacle in room.obstacles if obstacle.kind in ("wall", "glass")])
        walled = _surface(walls, grid, WALL_GAP_M).dilate((grid.steps(WALL_GAP_M), grid.steps(WALL_GAP_M), 0))
        sides = grid.sides()
        entrances = (sides - walled) | doors
        # What no camera and no doorway leads to is the inside of something. This needs no watertight mesh.
        open_space = ~(surfaces - doors)
        known = (ever_seen.erode((0, 0, 1)) | doors) & open_space
        outside = _beyond(room) & sides & open_space
        passable = (known | outside).dilate(nx + ny + nz, open_space)
        supported = (surfaces | Voxels.box(shape, (0, 0, 0), (nx, ny, 1))).extrude_up(grid.steps(STEP_M))
        beds = [obstacle.mesh.bounds for obstacle in room.obstacles if obstacle.kind == "bed"]
        over_beds = [
            np.array([[*low[:2], max(high[2] - STEP_M, low[2])], [*high[:2], high[2] + BEDDING_M]])
            for low, high in beds
        ]
        return cls(surfaces, open_space - passable, passable, supported, entrances & passable, tuple(over_beds))


def _surface(mesh: Mesh, grid: Grid, reach_m: float) -> Voxels:
    """Parts that lie up to `reach_m` outside the grid count for its outermost voxels."""
    low, high = grid.bounds_m
    points = mesh.surface_points(grid.voxel_m / 2, low - reach_m - 1e-6, high + reach_m + 1e-6)
    return grid.voxels_at(points.clip(low + 1e-6, high - 1e-6))


def _beyond(room: Room) -> Voxels:
    """Away from the obstacles' boxes. Where the grid cuts through a cabinet, the cut is no way in."""
    return ~union((room.grid.voxels_in(*o.mesh.bounds) for o in room.obstacles if o.bars), room.grid.shape)
