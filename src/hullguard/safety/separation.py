"""The protective separation distance of ISO/TS 15066, in its form for constant speeds."""

import math
from dataclasses import dataclass

from hullguard.room.safety_settings import WALKING_M_PER_S, SeparationSettings
from hullguard.safety import parameters


@dataclass(frozen=True)
class Separation:
    """S = v_h (T_r + T_s) + v_r T_r + S_s + C + Z_d + Z_r, with T_s = v_r / a and S_s = v_r^2 / 2a."""

    human_m_per_s: float
    reaction_s: float
    deceleration_m_per_s2: float
    margin_m: float  # C + Z_d + Z_r

    @classmethod
    def of(cls, settings: SeparationSettings, delay_s: float) -> "Separation":
        """`delay_s` runs from the pictures' exposure to the end of the verdict's validity."""
        margin_m = settings.intrusion_m + settings.map_error_m + settings.robot_error_m
        deceleration = settings.speed_m_per_s / settings.braking_s
        return cls(settings.human_speed_m_per_s, delay_s + settings.reaction_s, deceleration, margin_m)

    def distance_m(self, speed_m_per_s: float) -> float:
        braking_s = speed_m_per_s / self.deceleration_m_per_s2
        fixed_m = speed_m_per_s * (self.reaction_s + braking_s / 2) + self.margin_m
        walked_m, reached_m = (fixed_m + speed * (self.reaction_s + braking_s) for speed in self._human_speeds())
        return max(walked_m, min(reached_m, parameters.HAND_REACH_M))

    def speed_m_per_s(self, distance_m: float) -> float:
        """The fastest speed whose separation is at most this distance; 0 for NaN."""
        human = self._human_speeds()[not distance_m >= parameters.HAND_REACH_M]
        spare_m, a = distance_m - human * self.reaction_s - self.margin_m, self.deceleration_m_per_s2
        closing = human + a * self.reaction_s
        return math.sqrt(closing**2 + 2 * a * spare_m) - closing if spare_m > 0 else 0.0

    def _human_speeds(self) -> tuple[float, float]:
        """Walking and reaching. A speed under a walk is the user's statement about someone who does neither."""
        speed = self.human_m_per_s
        return speed, max(speed, parameters.HAND_M_PER_S) if speed >= WALKING_M_PER_S else speed
