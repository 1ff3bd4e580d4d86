"""Whether a camera shows the people whom the others agree on."""

import math

import numpy as np

from hullguard.arrays import Mask
from hullguard.attention import Attention, Suspect
from hullguard.observation import Observation
from hullguard.room.camera import Camera

IN_SIGHT = 0.8
MISSED, SHOWN = 0.1, 0.4  # shares of a person's points that fall in the mask
DISAGREEING_S = 1.5
FORGETTING = 0.1  # seconds of doubt that lapse in each second without a walker in sight
MASK_LEVEL = 40


class Agreement:
    remembers = "_doubt_s", "_last_s"

    def __init__(self, camera: Camera) -> None:
        self._camera, self._doubt_s, self._last_s = camera, 0.0, math.nan

    def disagrees(self, observation: Observation, last: Attention | None) -> bool:
        elapsed_s, self._last_s = observation.capture_time_s - self._last_s, observation.capture_time_s
        if last and elapsed_s > 0:
            elapsed_s, name = min(elapsed_s, 0.25), self._camera.name
            # Only those who walk count: any camera may miss someone who lies, or stands behind an undeclared trolley.
            # The map does not say what a blind camera could see, so that one can only clear itself.
            judged = [s for s in last.suspects if s.walks and s.in_sight.get(name, 1.0) >= IN_SIGHT]
            shares = [shown_share(suspect, self._camera, observation.mask) for suspect in judged]
            if any(share >= SHOWN for share in shares):
                self._doubt_s = 0.0
            elif any(share < MISSED and name in s.in_sight for s, share in zip(judged, shares, strict=True)):
                self._doubt_s += elapsed_s
                self._doubt_s += DISAGREEING_S * (self._doubt_s >= DISAGREEING_S)  # so that it does not lapse at once
            else:
                self._doubt_s = max(self._doubt_s - FORGETTING * elapsed_s, 0.0)
        return self._doubt_s >= DISAGREEING_S


def shown_share(suspect: Suspect, camera: Camera, mask: Mask) -> float:
    """Of the suspect's points, how many lie on the mask."""
    shares = camera.shares(np.ascontiguousarray(suspect.points_m[::4]))
    inside = shares[((shares >= 0) & (shares < 1)).all(axis=1)]
    across, down = (inside * mask.shape[::-1]).astype(int).T
    return np.count_nonzero(mask[down, across] >= MASK_LEVEL) / len(shares)
