"""What a picture shows where the robots' models say that they are."""

import math
from dataclasses import replace

import numpy as np

from hullguard.core.arrays import Floats, Mask, Picture
from hullguard.core.compute import kernel
from hullguard.core.observation import NO_EMPTY_VIEW, UNKNOWN, Observation
from hullguard.geometry.mesh import Mesh
from hullguard.perception.difference import LOGARITHMS, exposure_gain
from hullguard.perception.empty_view import EmptyView
from hullguard.room.camera import Camera

ROBOT_SHOWN = 5  # it differs from the empty view, as a robot does
ROBOT_MISSING = 6  # it shows the empty room
ROBOT_STIRRED = 7  # it has changed, though the joints have not

# A robot is missing where all within this many pixels is as in the empty view, to this ratio. Safer: lower, higher.
_NEAR_PX, _ALIKE = 1, 0.045
# A robot at rest is compared with a picture that is at most this old, and has stirred from this ratio. It is at rest
# while it moves by less than this. Safer: higher, lower, higher.
_RESTING_S, _STIRRED, _RESTING_M = 6.0, 0.15, 0.005


class RobotPixels:
    def __init__(self, camera: Camera) -> None:
        self._camera, self._since_s = camera, -math.inf
        self._vertices_m, self._rest = np.empty((0, 3)), np.empty((0, 0, 3), np.uint8)

    def levels(self, now: EmptyView, empty: EmptyView, robots: Mesh, time_s: float, relit_s: float) -> Mask:
        """`now.known` is where a robot must show, and the light last changed at `relit_s`. 0 where nothing is told."""
        same = self._vertices_m.shape == robots.vertices.shape
        if not (same and max(relit_s, time_s - _RESTING_S) < self._since_s <= time_s):
            self._since_s, self._vertices_m, self._rest = time_s, robots.vertices.copy(), now.picture.copy()
        if (moved := np.abs(self._vertices_m - robots.vertices).max(axis=1) >= _RESTING_M).any():
            moved[robots.faces[moved[robots.faces].any(axis=1)]] = True
            window = self._window(np.concatenate([self._vertices_m[moved], robots.vertices[moved]]))
            self._rest[window], self._vertices_m[moved] = now.picture[window], robots.vertices[moved]
        gains = [exposure_gain(now.picture, its, empty.known) for its in (empty.picture, self._rest)]
        return _levels(now.picture, now.known, empty.picture, empty.known, self._rest, np.log(gains), LOGARITHMS)

    def _window(self, points_m: Floats) -> tuple[slice, slice]:
        """Round these points. One behind the lens may be anywhere."""
        pixels = self._camera.shares(points_m) * self._rest.shape[1::-1]
        (left, top), (right, bottom) = (
            np.nan_to_num(pixels, nan=0).min(axis=0),
            np.nan_to_num(pixels, nan=1e6).max(axis=0),
        )
        return np.s_[max(int(top) - 2, 0) : max(int(bottom) + 3, 0), max(int(left) - 2, 0) : max(int(right) + 3, 0)]


def without_robot_levels(seen: Observation) -> Observation:
    """For the map, a pixel that should show a robot proves nothing, whatever it shows."""
    if seen.changed is None or not (judged := (seen.changed >= ROBOT_SHOWN) & (seen.changed <= ROBOT_STIRRED)).any():
        return seen
    return replace(
        seen, changed=np.where(judged, np.uint8(UNKNOWN if seen.has_empty_view else NO_EMPTY_VIEW), seen.changed)
    )


@kernel
def _unlike(a: Picture, b: Picture, y: int, x: int, gain: Floats, logarithms: Floats) -> float:
    most = 0.0
    for c in range(3):
        most = max(most, abs(logarithms[a[y, x, c]] - logarithms[b[y, x, c]] - gain[c]))
    return most


@kernel
def _levels(
    now: Picture, robots: Mask, empty: Picture, known: Mask, rest: Picture, gains: Floats, logs: Floats
) -> Mask:
    levels = np.zeros_like(robots)
    for y in range(_NEAR_PX, len(robots) - _NEAR_PX):
        for x in range(_NEAR_PX, robots.shape[1] - _NEAR_PX):
            if not robots[y, x]:
                continue
            level = ROBOT_MISSING
            for v in range(y - _NEAR_PX, y + _NEAR_PX + 1):
                for u in range(x - _NEAR_PX, x + _NEAR_PX + 1):
                    if not known[v, u]:
                        level = ROBOT_SHOWN * (level == ROBOT_SHOWN)
                    elif level != ROBOT_SHOWN and _unlike(now, empty, v, u, gains[0], logs) > _ALIKE:
                        level = ROBOT_SHOWN
            stirred = level != ROBOT_MISSING and _unlike(now, rest, y, x, gains[1], logs) > _STIRRED
            levels[y, x] = ROBOT_STIRRED if stirred else level
    return levels
