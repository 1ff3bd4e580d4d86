"""Tells a frozen picture from a quiet room, in which a compressed stream repeats its pictures exactly."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Floats, Mask
from hullguard.core.compute import kernel
from hullguard.core.observation import Observation
from hullguard.geometry.resize import resized
from hullguard.perception import parameters
from hullguard.perception.health.agreement import shown_share
from hullguard.perception.health.thumbnail import TILE_PX, pixels_of
from hullguard.perception.health.view import View
from hullguard.perception.regions import Candidate, RegionsOfInterest
from hullguard.perception.witnesses import either_witness, silhouettes
from hullguard.room.camera import Camera


class FreezeDetector:
    """A sign of life is what neither a key frame nor an overlay can give: lasting noise, a large change, or a change
    in the shape of someone or of a robot's movement."""

    def __init__(self, camera: Camera, view: View, robots_show: bool) -> None:
        self._camera, self._view, self._robots_show = camera, view, robots_show
        self._last: Mask | None = None
        self._changed_s = self._quiet_s = -math.inf  # when the picture last changed, and last without noise
        self._noisy_frames = self._repeats = 0
        self._counts = ~pixels_of(view.ignored)
        self._reference: Mask | None = None  # the thumbnail since which nothing that matters has changed
        self._stirred = np.zeros_like(self._counts)  # the pixels that have differed from it
        self._first_map: RegionsOfInterest | None = None  # the first map since then
        self._due_s = math.inf  # from when a picture must differ from the reference
        self._recent: deque[tuple[float, Mask]] = deque()  # thumbnails, the oldest first
        self.alive = False  # whether the last picture gave a sign of life

    def frozen(self, grey: Mask, small: Mask, seen: Observation, regions: RegionsOfInterest) -> bool:
        """`grey` is fine enough to keep the sensor's noise, and `small` is not."""
        time_s = seen.capture_time_s
        self._recent.append((time_s, small))
        while len(self._recent) > 2 and abs(time_s - self._recent[1][0]) >= parameters.STIRRING_S:
            self._recent.popleft()
        moved, lost_its_noise = self._moved(small, seen, regions), self._lost_its_noise(grey, time_s)
        self.alive = moved or (self._noisy_frames >= parameters.LIVING_NOISE_FRAMES and not self._repeats)
        return (lost_its_noise and not moved) or time_s >= self._due_s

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

    def _lost_its_noise(self, grey: Mask, time_s: float) -> bool:
        last, self._last = self._last, grey
        differing = grey.size if last is None else np.count_nonzero(last != grey)
        if differing <= parameters.OVERLAY_SHARE * grey.size:
            self._repeats += 1
            # An encoder may skip most of one frame, and keep what moves in it.
            repeating = not differing or self._repeats >= parameters.NEAR_REPEATS
            noisy = (
                self._noisy_frames >= parameters.NOISY_FRAMES and self._changed_s - self._quiet_s >= parameters.NOISY_S
            )
            return noisy and repeating and time_s - self._changed_s >= parameters.REPEATING_S
        self._changed_s, self._repeats = time_s, 0
        if last is not None and _noisy_share(last, grey) >= parameters.NOISY_SHARE:
            self._noisy_frames += 1
        else:
            self._noisy_frames, self._quiet_s = 0, time_s
        return False

    def _moved(self, small: Mask, seen: Observation, regions: RegionsOfInterest) -> bool:
        """Whether the picture shows a movement. It falls due for one when the map has a movement in its view."""
        self._reference = small if self._reference is None else self._reference
        new = (cv2.absdiff(small, self._reference) > parameters.KEY_FRAME_LEVELS) & self._counts > self._stirred
        self._stirred |= new
        if self._first_map is None or not self._first_map.posed:  # joints that come back are no movement
            self._first_map = regions
        overlay_px, swept = parameters.OVERLAY_SHARE * small.size, self._swept(self._first_map, regions)
        # For each movement that the map has had since the reference, the share of its pixels that have stirred.
        shares = [] if swept is None else [float(self._stirred[swept].mean())]
        moved = bool(new.any()) and (
            np.count_nonzero(new) > overlay_px
            or (swept is not None and new[swept].any() and self._is_tall(self._stirred & swept))
            or self._somebody_stirred(seen)
        )
        walkers = [] if moved else self._missed_walkers(self._first_map, regions, seen)
        shares += [shown_share(walker, self._camera, self._stirred * np.uint8(255)) for walker in walkers]
        if moved or np.count_nonzero(self._stirred) > overlay_px or max(shares, default=0) >= parameters.STIRRED_SHARE:
            self._reference, self._first_map, self._due_s = small, None, math.inf
            self._stirred[:] = False
        elif walkers or (swept is not None and self._robots_show):
            # Joint values are ahead of the pictures, which need time to arrive.
            self._due_s = min(self._due_s, regions.time_s)
        return bool(moved)

    def _somebody_stirred(self, seen: Observation) -> bool:
        """An overlay that lies on a silhouette changes only a corner of it."""
        person = resized(seen.mask, self._view.size_wh)
        for window, inside in silhouettes(person, person):
            stirred = self._stirred[window] & inside
            spread = min(stirred.any(axis=0).mean(), stirred.any(axis=1).mean()) >= parameters.SPREAD_SHARE
            if spread and np.count_nonzero(stirred) >= parameters.MIN_STIRRED_PX:
                return True
        either = resized(either_witness(seen.mask, seen.changed), self._view.size_wh)
        return any(self._is_tall(self._stirred[window] & inside) for window, inside in silhouettes(person, either))

    def _is_tall(self, pixels: Bools) -> bool:
        """More so than an overlay."""
        return bool(np.count_nonzero(pixels.any(axis=1)) >= parameters.ICON_SHARE * min(self._view.size_wh))

    def _missed_walkers(self, before: RegionsOfInterest, now: RegionsOfInterest, seen: Observation) -> list[Candidate]:
        """Out of their silhouette in this picture: a still body's hull also shifts, when another camera drops out."""
        places_m = [candidate.points_m.mean(axis=0) for candidate in before.candidates]
        return [
            candidate
            for candidate in now.candidates
            if candidate.walks
            and candidate.visible_share.get(self._camera.name, 0) >= parameters.WALKER_VISIBLE_SHARE
            and all(math.dist(candidate.points_m.mean(axis=0), place_m) >= parameters.WALKED_M for place_m in places_m)
            and shown_share(candidate, self._camera, either_witness(seen.mask, seen.changed))
            < parameters.WALKER_SHOWN_SHARE
        ]

    def _swept(self, before: RegionsOfInterest, now: RegionsOfInterest) -> Bools | None:
        """The pixels that a robot has entered or left, if it has moved far enough to show."""
        old_m, new_m = before.robots.vertices, now.robots.vertices
        if not (len(new_m) and old_m.shape == new_m.shape and _apart(old_m, new_m)):
            return None
        old, new = self._view.footprints.of_robots(before.robots), self._view.footprints.of_robots(now.robots)
        swept = (old != new) & self._counts
        return swept if np.count_nonzero(swept) >= parameters.ROBOT_MOVED_PX else None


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
