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

ROBOT_SHOWN = 5  # it differs from the empty view, as a robot does
ROBOT_MISSING = 6  # it shows the empty room
ROBOT_STIRRED = 7  # it has changed, though the joints have not

# A robot is missing where all within this many pixels is as in the empty view, to this ratio. Safer: lower, higher.
_NEAR_PX, _ALIKE = 1, 0.045
# A robot at rest is compared with a picture that is at most this old, and has stirred from this ratio. It is at rest
# while it moves by less than this. Safer: higher, lower, higher.
_RESTING_S, _STIRRED, _RESTING_M = 6.0, 0.15, 0.005


class RobotPixels:
    def __init__(self) -> None:
        self._rest: tuple[float, Mesh, Picture] | None = None

    def levels(self, now: EmptyView, empty: EmptyView, robots: Mesh, time_s: float, relit_s: float) -> Mask:
        """`now.known` is where a robot must show, and the light last changed at `relit_s`. 0 where nothing is told."""
        since_s, before, picture = self._rest or (-math.inf, robots, now.picture)
        resting = before.vertices.shape == robots.vertices.shape and (
            np.abs(before.vertices - robots.vertices).max(initial=0) < _RESTING_M
        )
        resting &= since_s > relit_s
        if not (resting and 0 <= time_s - since_s <= _RESTING_S):
            self._rest, picture = (time_s, robots, now.picture), picture if resting else now.picture
        gains = [exposure_gain(now.picture, its, empty.known) for its in (empty.picture, picture)]
        return _levels(now.picture, now.known, empty.picture, empty.known, picture, np.log(gains), LOGARITHMS)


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
