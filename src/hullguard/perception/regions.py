"""What the last map asks of the cameras."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from hullguard.core.arrays import Floats
from hullguard.geometry.mesh import Mesh
from hullguard.perception import parameters


@dataclass(frozen=True, eq=False)
class Candidate:
    """Somebody who is, was or may be there."""

    points_m: Floats  # (n, 3), spread over the body
    velocity_m_per_s: Floats
    visible_share: Mapping[str, float]  # by camera, the share of the points that nothing hides
    doubtful: bool  # not a person of the last map

    @property
    def walks(self) -> bool:
        return not self.doubtful and math.hypot(*self.velocity_m_per_s[:2]) >= parameters.SLOWEST_WALK_M_PER_S


@dataclass(frozen=True, eq=False)
class RegionsOfInterest:
    time_s: float
    candidates: tuple[Candidate, ...] = ()
    occupied_m: tuple[Floats, ...] = ()  # (2, 3) boxes whose looks must not be learnt as those of the empty room
    robots: Mesh = field(default_factory=lambda: Mesh.joined([]))
