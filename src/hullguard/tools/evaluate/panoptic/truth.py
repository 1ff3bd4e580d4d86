"""The paper's ground truth: the Kinect cloud near the skeletons, with the hollow torsos filled."""

from pathlib import Path

import numpy as np

from hullguard.core.arrays import Floats, Ints
from hullguard.core.files import expecting, read_json
from hullguard.geometry.voxels import Voxels
from hullguard.room.grid import Grid

MIN_JOINT_CONFIDENCE = 0.1
NECK, MID_HIP = 0, 2
_LIMBS = [(NECK, 1, 15, 16), (1, 17, 18), (NECK, 3, 4, 5), (NECK, 9, 10, 11), (MID_HIP, 6, 7, 8), (MID_HIP, 12, 13, 14)]
BONES = [(NECK, MID_HIP), (3, 6), (9, 12), *((limb[n], limb[n + 1]) for limb in _LIMBS for n in range(len(limb) - 1))]


def from_dome(points_cm: Floats) -> Floats:
    return points_cm[..., [0, 2, 1]] * (0.01, 0.01, -0.01)


def read_skeletons(path: Path) -> Floats:
    """(people, 19, 3) in the room's frame; NaN for a joint that is not trusted."""
    with expecting(path, "Panoptic skeletons"):
        bodies = np.array([body["joints19"] for body in read_json(path)["bodies"]], float).reshape(-1, 19, 4)
    return np.where(bodies[..., 3:] >= MIN_JOINT_CONFIDENCE, from_dome(bodies[..., :3]), np.nan)


def true_voxels(cloud_m: Floats, skeletons_m: Floats, grid: Grid, radius_m: float) -> Ints:
    surface = grid.voxels_at(cloud_m).indices()
    centres_m, near = grid.centres_m(surface), np.zeros(len(surface), bool)
    for start, end in skeletons_m[:, BONES].reshape(-1, 2, 3):
        bone = end - start
        along = ((centres_m - start) @ bone / max(bone @ bone, 1e-12)).clip(0, 1)
        near |= np.linalg.norm(centres_m - start - along[:, None] * bone, axis=1) <= radius_m
    spines_m = np.linspace(skeletons_m[:, NECK], skeletons_m[:, MID_HIP], 200).reshape(-1, 3)
    return np.flatnonzero((Voxels.at(grid.shape, surface[near]) | grid.voxels_at(spines_m).dilate(1)).array())
