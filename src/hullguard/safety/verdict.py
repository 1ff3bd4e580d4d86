"""What one robot may do."""

import math
from dataclasses import dataclass
from enum import StrEnum

from hullguard.core.arrays import Point


class Action(StrEnum):
    RUN = "run"
    SLOW = "slow"
    STOP = "stop"


@dataclass(frozen=True)
class Verdict:
    action: Action
    speed_scale: float  # of the robot's stated speed
    reason: str
    valid_until_s: float  # after this, on the room's clock, it means stop
    distance_m: float = 0.0  # from the robot to `keep_out`; infinite if that is empty, 0 if the robot's pose is unknown
    separation_m: float = math.inf  # the distance that full speed needs
    link: str | None = None  # the nearest
    point_m: Point | None = None  # the nearest of `keep_out`
    # While stopped only for a patient, the robot may back off along `away` at this share of its speed.
    retreat_scale: float = 0.0
    away: Point | None = None
