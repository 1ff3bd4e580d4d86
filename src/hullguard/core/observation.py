"""What cameras deliver, before and after their silhouettes are found."""

from dataclasses import dataclass

from hullguard.core.arrays import Mask, Picture
from hullguard.faults import FaultKind


@dataclass(frozen=True, eq=False)
class Frame:
    camera: str
    capture_time_s: float
    picture: Picture


@dataclass(frozen=True, eq=False)
class Observation:
    """All that the map needs from one camera at one instant."""

    camera: str
    capture_time_s: float
    mask: Mask
    # Not 0 where the picture is not known to look as it did when empty. None: nowhere is it known to.
    changed: Mask | None = None
    faults: tuple[FaultKind, ...] = ()  # of the picture
