"""Whether the bounds hold all the space from which someone could get to a robot in time."""

import numpy as np

from hullguard.geometry.voxels import Voxels
from hullguard.room.room import Room
from hullguard.safety.separation import Separation


def short_bounds(room: Room, entrances: Voxels) -> list[str]:
    """A warning for each robot that can come nearer than its separation to a side by which people may enter."""
    ways_in = room.grid.centres_m(entrances.indices())[:, :2]
    warnings = []
    for robot, config in zip(room.robots, room.settings.robots, strict=True):
        needed_m = Separation.of(config.separation, room.settings.valid_s + room.link_delay_s).distance_m(
            config.separation.speed_m_per_s
        )
        low, high = robot.swept_box_m[:, :2]
        gaps_m = np.linalg.norm(np.maximum(np.maximum(low - ways_in, ways_in - high), 0), axis=1)
        if len(gaps_m) and gaps_m.min() < needed_m:
            warnings.append(
                f"{robot.name} can come within {gaps_m.min():.1f} m of a door or an open side of the bounds, but needs "
                f"{needed_m:.1f} m at full speed: someone who enters there is seen too late. Widen bounds_m, declare "
                "walls, or interlock the door."
            )
    return warnings
