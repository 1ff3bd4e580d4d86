"""Tells a frozen picture from a quiet room, in which a compressed stream repeats its pictures exactly."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask
from hullguard.core.compute import kernel
from hullguard.core.observation import Observation
from hullguard.perception import parameters
from hullguard.perception.health.agreement import shown_share
from hullguard.perception.health.thumbnail import TILE_PX
from hullguard.perception.health.view import View
from hullguard.perception.regions import Candidate, RegionsOfInterest
from hullguard.perception.witnesses import either_witness
from hullguard.room.camera import Camera

_STRIDES_M = parameters.LIMB_SWING_M * np.concatenate([np.eye(3), -np.eye(3)])


class FreezeDetector:
    def __init__(self, camera: Camera, view: View, robots_show: bool) -> None:
        self._camera, self._view, self._robots_show = camera, view, robots_show
        self._last: Mask | None = None
        self._changed_s = self._quiet_s = -math.inf  # when the picture last changed at all, and last without noise
        self._noisy_frames = 0
        self._reference: Mask | None = None  # the thumbnail since which nothing has visibly changed
        self._first_map: RegionsOfInterest | None = None  # the first map since then
        self._due_s = math.inf  # from when a picture must differ from the reference
        self._recent: deque[tuple[float, Mask]] = deque()  # thumbnails, the oldest first

    def frozen(self, grey: Mask, small: Mask, seen: Observation, regions: RegionsOfInterest) -> bool:
        """`grey` is fine enough to keep the sensor's noise, and `small` is not."""
        self._recent.append((seen.capture_time_s, small))
        while len(self._recent) > 2 and abs(seen.capture_time_s - self._recent[1][0]) >= parameters.STIRRING_S:
            self._recent.popleft()
        return self._lost_its_noise(grey, seen.capture_time_s) | self._missed_a_movement(small, seen, regions)

    @property
    def stands_still(self) -> bool:
        return self._first_map is not None

    def shows_at_rest(self, candidate: Candidate, time_s: float) -> bool:
        """Whether its pictures up to that time show that nothing has stirred where the candidate is."""
        if len(self._recent) < 2 or abs(time_s - self._recent[-1][0]) > parameters.STIRRING_S:
            return False
        before, now = self._recent[0][1], self._recent[-1][1]
        limit = np.minimum(
            parameters.STIRRED_LEVELS + parameters.STIRRED_LEVEL_SHARE * now, parameters.KEY_FRAME_LEVELS
        )
        stirred = (cv2.absdiff(before, now) > limit) * np.uint8(255)
        return shown_share(candidate, self._camera, stirred) < parameters.STIRRED_SHARE

    def marking(self, mask: Mask, points_m: Floats) -> Mask:
        """The mask, filled in wherever these points could be by the next map."""
        shares = self._camera.shares((points_m[:, None] + _STRIDES_M).reshape(-1, 3))
        pixels = (shares[(np.abs(shares - 0.5) < 1).all(axis=1)] * mask.shape[::-1]).astype(np.int32)
        return cv2.fillConvexPoly(mask.copy(), cv2.convexHull(pixels), 255) if len(pixels) else mask

    def _lost_its_noise(self, grey: Mask, time_s: float) -> bool:
        last, self._last = self._last, grey
        if last is not None and np.array_equal(last, grey):
            noisy = (
                self._noisy_frames >= parameters.NOISY_FRAMES and self._changed_s - self._quiet_s >= parameters.NOISY_S
            )
            return noisy and time_s - self._changed_s >= parameters.REPEATING_S
        self._changed_s = time_s
        if last is not None and _noisy_share(last, grey) >= parameters.NOISY_SHARE:
            self._noisy_frames += 1
        else:
            self._noisy_frames, self._quiet_s = 0, time_s
        return False

    def _missed_a_movement(self, small: Mask, seen: Observation, regions: RegionsOfInterest) -> bool:
        if self._reference is None or cv2.norm(small, self._reference, cv2.NORM_INF) > parameters.KEY_FRAME_LEVELS:
            self._reference, self._first_map, self._due_s = small, None, math.inf
        elif self._first_map is None or not self._first_map.posed:  # joints that come back are no movement
            self._first_map = regions
        elif self._due_s == math.inf and (
            self._somebody_walked(self._first_map, regions, seen) or self._a_robot_moved(self._first_map, regions)
        ):
            self._due_s = regions.time_s  # joint values are ahead of the pictures, which need time to arrive
        return seen.capture_time_s >= self._due_s

    def _somebody_walked(self, before: RegionsOfInterest, now: RegionsOfInterest, seen: Observation) -> bool:
        """Out of their silhouette in this picture: a still body's hull also shifts, when another camera drops out."""
        places_m = [candidate.points_m.mean(axis=0) for candidate in before.candidates]
        return any(
            candidate.walks
            and candidate.visible_share.get(self._camera.name, 0) >= parameters.WALKER_VISIBLE_SHARE
            and all(math.dist(candidate.points_m.mean(axis=0), place_m) >= parameters.WALKED_M for place_m in places_m)
            and shown_share(candidate, self._camera, either_witness(seen.mask, seen.changed))
            < parameters.WALKER_SHOWN_SHARE
            for candidate in now.candidates
        )

    def _a_robot_moved(self, before: RegionsOfInterest, now: RegionsOfInterest) -> bool:
        old_m, new_m = before.robots.vertices, now.robots.vertices
        if not (self._robots_show and len(new_m) and old_m.shape == new_m.shape and _apart(old_m, new_m)):
            return False
        old, new = self._view.footprints.of_robots(before.robots), self._view.footprints.of_robots(now.robots)
        return bool(np.count_nonzero(old != new) >= parameters.ROBOT_MOVED_PX)


def without_jitter(regions: RegionsOfInterest, cameras: Mapping[str, FreezeDetector]) -> RegionsOfInterest:
    """A still body's hull jumps about in noisy pictures. It is at rest if every camera that sees it shows so."""

    def checked(candidate: Candidate) -> Candidate:
        shares = candidate.visible_share
        jitters = (
            candidate.walks
            and sum(share >= parameters.WALKER_VISIBLE_SHARE for share in shares.values()) >= parameters.MIN_CAMERAS
            and all(cameras[name].shows_at_rest(candidate, regions.time_s) for name in shares if shares[name])
        )
        return replace(candidate, velocity_m_per_s=np.zeros(3)) if jitters else candidate

    return replace(regions, candidates=tuple(map(checked, regions.candidates))) if cameras else regions


def with_walkers(
    observations: Sequence[Observation], cameras: Mapping[str, FreezeDetector], regions: RegionsOfInterest
) -> list[Observation]:
    """A picture that stands still may be frozen long before that is certain, so it clears no walker's place.

    Two cameras whose pictures move must see the walker. Else these marks would make a hull of their own, which walks.
    """
    still = {name: freeze_detector for name, freeze_detector in cameras.items() if freeze_detector.stands_still}
    walkers = [
        candidate
        for candidate in (regions.candidates if still else ())
        if candidate.walks
        and sum(
            candidate.visible_share.get(name, 0) >= parameters.WALKER_VISIBLE_SHARE for name in cameras.keys() - still
        )
        >= 2
    ]

    def marked(seen: Observation) -> Observation:
        for walker in walkers if seen.camera in still and seen.changed is not None else ():
            assert seen.changed is not None
            points_m = walker.points_m + walker.velocity_m_per_s * min(
                seen.capture_time_s - regions.time_s, parameters.MAX_PREDICTION_S
            )
            seen = replace(seen, changed=still[seen.camera].marking(seen.changed, points_m))
        return seen

    return [marked(seen) for seen in observations]


def _apart(old_m: Floats, new_m: Floats) -> bool:
    return bool(np.abs(new_m - old_m).max() >= parameters.ROBOT_MOVED_M)


@kernel
def _noisy_share(before: Mask, now: Mask) -> float:
    """Of the tiles in which some pixels rose and others fell, as they do not when the light changes."""
    rows, columns, noisy = len(now) // TILE_PX, now.shape[1] // TILE_PX, 0
    for row in range(0, rows, 2):
        for column in range(0, columns, 2):
            rose, fell = 0, 0
            for y in range(row * TILE_PX, (row + 1) * TILE_PX):
                for x in range(column * TILE_PX, (column + 1) * TILE_PX):
                    rose += now[y, x] > before[y, x]
                    fell += now[y, x] < before[y, x]
            noisy += min(rose, fell) >= 4
    return noisy / (((rows + 1) // 2) * ((columns + 1) // 2))
