"""The ways in at which someone would be seen too late."""

import numpy as np

from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping.parameters import WALL_GAP_M
from hullguard.room.room import Room
from hullguard.safety import parameters
from hullguard.safety.separation import Separation


def unguarded(room: Room, entrances: Voxels) -> Voxels:
    """The doors and open sides that the room file does not declare as guarded."""
    grid, settings = room.grid, room.settings
    (low_m, high_m), guarded = grid.bounds_m, []
    for side in settings.guarded_sides:
        box_m, axis, end = grid.bounds_m.copy(), "xy".index(side[0]), side.endswith("max")
        box_m[1 - end, axis] = box_m[int(end), axis] + (-1.5 if end else 1.5) * grid.voxel_m
        guarded.append(grid.voxels_in(*box_m))
    for obstacle in room.obstacles:
        if obstacle.guarded:
            guarded.append(grid.voxels_in(*obstacle.mesh.bounds + np.multiply([[-2], [2]], WALL_GAP_M + grid.voxel_m)))
    return entrances - union(guarded, grid.shape) & grid.voxels_in(
        low_m, (*high_m[:2], low_m[2] + parameters.WAY_IN_HEIGHT_M)
    )


def short_bounds(room: Room, entrances: Voxels) -> list[str]:
    """A warning for each robot that can come nearer than its separation to a way in that is not guarded."""
    ways_in = room.grid.centres_m(unguarded(room, entrances).indices())[:, :2]
    camera_s = max(camera.delay_s for camera in room.settings.cameras.values())
    outcome = "it is slowed as if someone stood there" if room.live else "someone who enters there is seen too late"
    warnings = []
    for robot, config in zip(room.robots, room.settings.robots, strict=True):
        separation = Separation.of(config.separation, camera_s + room.settings.valid_s + room.link_delay_s)
        needed_m = separation.distance_m(config.separation.speed_m_per_s)
        low, high = robot.swept_box_m[:, :2]
        gaps_m = np.linalg.norm(np.maximum(np.maximum(low - ways_in, ways_in - high), 0), axis=1)
        if len(gaps_m) and gaps_m.min() < needed_m:
            warnings.append(
                f"{robot.name} can come within {gaps_m.min():.1f} m of a door or an open side of the bounds, but needs "
                f"{needed_m:.1f} m at full speed: {outcome}. Widen bounds_m, declare walls, or interlock the door and "
                "declare it as guarded."
            )
    return warnings
