"""What the last map tells the cameras."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from hullguard.core.arrays import Floats
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels
from hullguard.perception import parameters


@dataclass(frozen=True, eq=False)
class Candidate:
    """A body of the last map, or one that it remembers, on which the cameras' health is judged."""

    points_m: Floats  # (n, 3), spread over the body
    velocity_m_per_s: Floats
    visible_share: Mapping[str, float]  # by camera, the share of the points that it could see

    @property
    def walks(self) -> bool:
        return math.hypot(*self.velocity_m_per_s[:2]) >= parameters.SLOWEST_WALK_M_PER_S


@dataclass(frozen=True, eq=False)
class Confirmation:
    """An operator's word that the room is empty."""

    time_s: float
    occupied: Voxels  # whoever was plainly there all the same


@dataclass(frozen=True, eq=False)
class RegionsOfInterest:
    time_s: float
    candidates: tuple[Candidate, ...] = ()
    robots: Mesh = field(default_factory=lambda: Mesh.joined([]))
    cameras: tuple[str, ...] = ()  # that the map believed
    posed: bool = True  # whether every robot stands as in `robots`
    occupied: Voxels | None = None  # the rest is known to be free. None: nothing is
    confirmation: Confirmation | None = None  # the latest, so that a camera computer that misses a message still hears
