"""The experiment of Callemein et al., and our choices where their text leaves one open."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hullguard.errors import HullguardError
from hullguard.room.camera import Camera

FPS = 29.97
RING = ("00_01", "00_02", "00_04", "00_06", "00_07", "00_10", "00_13", "00_17", "00_19", "00_28")
BOUNDS_M = ((-2.5, -2.5, 0.0), (2.5, 2.5, 3.0))  # the dome, in the paper's 600,000 voxels
SETS = {
    "171026_pose1": "single",
    "171026_pose2": "single",
    "171204_pose1": "single",
    "171204_pose2": "single",
    "161029_piano1": "piano",
    "161029_piano2": "piano",
    "170407_haggling_a1": "multi",
}
_FRAMES_USED = {"161029_piano1": 278, "161029_piano2": 1295, "170407_haggling_a1": 2489}


@dataclass(frozen=True)
class Protocol:
    pattern: tuple[int, ...] = (0, 2, 5, 8)  # places in the ring: near a room's corners, and ten distinct sets
    body_radius_m: float = 0.2  # points this near to a bone are the person's
    every: int | None = None  # None: as the paper

    def __post_init__(self) -> None:
        if len({place % len(RING) for place in self.pattern}) != len(self.pattern) or len(self.pattern) < 2:
            raise HullguardError(f"The camera pattern must be two or more different places of 0 to {len(RING) - 1}.")
        if not 0 < self.body_radius_m <= 1:
            raise HullguardError(f"The body radius is in metres, over 0 and at most 1, not {self.body_radius_m}.")

    def rigs(self, cameras: Sequence[Camera]) -> list[list[str]]:
        """The pattern, turned round the ring one camera at a time."""
        ring = sorted(cameras, key=lambda camera: math.atan2(camera.position_m[1], camera.position_m[0]))
        return [[ring[(turn + place) % len(ring)].name for place in self.pattern] for turn in range(len(ring))]

    def subsample(self, sequence: str, numbers: list[int]) -> list[int]:
        """One frame in ten for the single set. For the others the paper gives only a count, which we spread evenly."""
        if self.every or sequence not in _FRAMES_USED:
            return numbers[:: self.every or 10]
        count = min(_FRAMES_USED[sequence], len(numbers))
        return [numbers[place] for place in np.linspace(0, len(numbers) - 1, count).round().astype(int)]
