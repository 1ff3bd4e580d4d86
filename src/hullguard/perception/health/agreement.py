"""Whether a camera shows the people whom the others agree on."""

import math
from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import Observation
from hullguard.perception import parameters
from hullguard.perception.regions import Candidate, RegionsOfInterest
from hullguard.perception.witnesses import either_witness
from hullguard.room.camera import Camera


@dataclass
class Agreement:
    doubt_s: float = 0.0  # for how long the camera has missed walkers
    last_s: float = math.nan

    def update(self, camera: Camera, observation: Observation, last: RegionsOfInterest | None) -> bool:
        """Takes in one more observation, and tells whether the camera disagrees."""
        elapsed_s, self.last_s = observation.capture_time_s - self.last_s, observation.capture_time_s
        if last and elapsed_s > 0:
            elapsed_s, name = min(elapsed_s, parameters.MAX_FRAME_WEIGHT_S), camera.name
            # Only those who walk count: any camera may miss someone who lies, or stands behind an undeclared trolley.
            # The map does not say what a blind camera could see, so that one can only clear itself.
            judged = [
                s
                for s in last.candidates
                if s.walks and s.visible_share.get(name, 1.0) >= parameters.JUDGED_VISIBLE_SHARE
            ]
            shares = [
                shown_share(candidate, camera, either_witness(observation.mask, observation.changed))
                for candidate in judged
            ]
            if any(share >= parameters.SHOWN_SHARE for share in shares):
                self.doubt_s = 0.0
            elif any(
                share < parameters.MISSED_SHARE and name in s.visible_share
                for s, share in zip(judged, shares, strict=True)
            ):
                self.doubt_s += elapsed_s
                self.doubt_s += parameters.DISAGREEING_S * (
                    self.doubt_s >= parameters.DISAGREEING_S
                )  # so that it does not lapse at once
            else:
                self.doubt_s = max(self.doubt_s - parameters.DOUBT_LAPSE_SHARE * elapsed_s, 0.0)
        return self.doubt_s >= parameters.DISAGREEING_S


def shown_share(candidate: Candidate, camera: Camera, mask: Mask) -> float:
    """Of the candidate's points, how many the mask marks."""
    shares = camera.shares(np.ascontiguousarray(candidate.points_m[::4]))
    inside = shares[((shares >= 0) & (shares < 1)).all(axis=1)]
    across, down = (inside * mask.shape[::-1]).astype(int).T
    return np.count_nonzero(mask[down, across] >= parameters.FAINT_LEVEL) / len(shares)
