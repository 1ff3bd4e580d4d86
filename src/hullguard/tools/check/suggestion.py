"""Where one more camera helps most."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.geometry.lens import Lens
from hullguard.geometry.voxels import Voxels, at_least
from hullguard.mapping.visibility import Visibility
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.tools.check.coverage import BlindSpots, Coverage

FOV_DEG = 90.0
_INSET_M = 0.1
_HIDING_WEIGHT = 4  # how much more a voxel counts if a person can hide in it


@dataclass(frozen=True, eq=False)
class Suggestion:
    camera: Camera
    look_at_m: Floats
    share_seen_twice: float  # with it
    blind_spots: BlindSpots

    @property
    def toml(self) -> str:
        position, target = ((point.round(2) + 0.0).tolist() for point in (self.camera.position_m, self.look_at_m))
        return f"[extra]\nposition_m = {position}\nlook_at_m = {target}\nfov_deg = {FOV_DEG:g}"


def suggest(coverage: Coverage) -> Suggestion | None:
    """The best of some places round the bounds and over their middle. None if none of them adds anything."""
    room, grid = coverage.room, coverage.room.grid
    _, once, twice = at_least(coverage.seen, 2, grid.shape)
    weak, unseen = coverage.body_space - twice, coverage.body_space - once
    if not weak:
        return None
    occluded = coverage.blind_spots(coverage.seen).voxels
    cameras = {**room.settings.cameras, "extra": CameraSettings()}
    with_extra = replace(room, settings=room.settings.model_copy(update={"cameras": cameras}))
    lens, best, most = Lens.ideal((1280, 720), FOV_DEG), None, 0
    for position_m, target_m in _placings(coverage, occluded or weak):
        camera = Camera.looking_at("extra", lens, position_m, target_m)
        seen = Visibility(camera, with_extra).visible(coverage.robots)
        if (gain := len(seen & weak) + len(seen & unseen) + _HIDING_WEIGHT * len(seen & occluded)) > most:
            best, most = (camera, target_m, [*coverage.seen, seen]), gain
    if best is None:
        return None
    return Suggestion(best[0], best[1], coverage.share_seen_twice(best[2]), coverage.blind_spots(best[2]))


def _placings(coverage: Coverage, wanted: Voxels) -> Iterator[tuple[Floats, Floats]]:
    grid = coverage.room.grid
    low_m, high_m = grid.bounds_m[:, :2] + [[_INSET_M], [-_INSET_M]]
    height_m = max(camera.position_m[2] for camera in coverage.room.cameras)
    points_m = grid.centres_m(wanted.indices())
    for shares in np.indices((3, 3)).reshape(2, -1).T / 2:
        position_m = np.append(low_m + shares * (high_m - low_m), height_m)
        # All that is wanted, and its farther half: what lies under a camera is out of its view.
        ranges_m = np.linalg.norm(points_m - position_m, axis=1)
        for target_m in (points_m.mean(axis=0), points_m[ranges_m >= np.median(ranges_m)].mean(axis=0)):
            if np.linalg.norm(target_m - position_m) > _INSET_M:
                yield position_m, target_m
