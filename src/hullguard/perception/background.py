"""Whether each part of a picture looks as it did when nobody was there.

This never finds people. It only lets the map give up on someone whom the network has lost,
so it errs towards "changed".
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from hullguard.core.arrays import Array, Floats, Mask, Picture, Size
from hullguard.core.compute import kernel
from hullguard.geometry.resize import resized
from hullguard.room.camera import Camera

TOLERANCE, RELATIVE_TOLERANCE = 8.0, 0.1  # grey levels, and the share of the brightness, that a soft shadow takes
QUIET_FRAMES = 3  # in a row, before a pixel counts as unchanged
LEARNING_S = 3.0
LIMB_PX, GAP_PX, LIMB_LEVEL = 9, 4, 100
_SQUARE = np.ones((3, 3), np.uint8)
_PADDING_M = 0.15
_CORNERS, _LATTICE = (np.indices((n, n, n)).reshape(3, -1).T.copy() / (n - 1) for n in (2, 7))


class BackgroundModel:
    def __init__(self, camera: Camera, size_wh: Size, empty: Picture | None = None) -> None:
        self._camera, self._size_wh = camera, size_wh
        self._reference = np.full((size_wh[1], size_wh[0], 3), np.nan, np.float32)  # NaN: never seen empty
        self._quiet = np.full(self._reference.shape[:2], QUIET_FRAMES, np.uint8)
        self._last_s: float | None = None
        if empty is not None:
            self._reference[:] = self._small(empty)
        self._relearning = False

    def relearn(self) -> None:
        """Take the next picture as that of the empty room, apart from the people who show in it."""
        self._relearning = True

    def compare(self, picture: Picture, time_s: float, mask: Mask, occupied_m: Sequence[Floats]) -> tuple[Mask, Mask]:
        """Where the picture is not known to be unchanged, and the mask with the limbs that it may have missed."""
        small = self._small(picture)
        people = resized(mask, self._size_wh)
        held = cv2.dilate((people > 40).view(np.uint8), np.ones((5, 5), np.uint8))
        if len(occupied_m) and not self._relearning:
            self._hold(np.array(occupied_m), held)
        elapsed_s = 0.0 if self._last_s is None else abs(time_s - self._last_s)
        rate = 1.0 if self._relearning else 1 - math.exp(-min(elapsed_s, 0.5) / LEARNING_S)
        # When the lights change, so must the memory of the places that are taken.
        small = np.ascontiguousarray(small)
        if np.abs((gain := _gain(small, held, self._reference)) - 1).max() > 0.02:
            self._reference *= gain
        stark = _compare(small, held, rate, self._reference, self._quiet)
        self._last_s, self._relearning = time_s, False
        # Networks miss thin arms, often in all views at once. A stark change beside a person is marked faintly.
        sure = (people >= 128).view(np.uint8)
        reached = cv2.dilate(sure, _SQUARE, iterations=GAP_PX) & stark  # a table's edge may cut a foot off
        for _ in range(LIMB_PX - GAP_PX):
            reached = cv2.dilate(reached, _SQUARE) & stark
        limbs = (reached > cv2.dilate(sure, _SQUARE)) * np.uint8(LIMB_LEVEL)
        return (self._quiet < QUIET_FRAMES) * np.uint8(255), cv2.max(mask, cv2.resize(limbs, mask.shape[::-1]))

    def _small(self, picture: Picture) -> Picture:
        # Sixteen samples a pixel calm the noise, at a fraction of the cost of reading them all.
        return resized(cv2.resize(picture, (2 * self._size_wh[0], 2 * self._size_wh[1])), self._size_wh)

    def _hold(self, boxes_m: Floats, held: Mask) -> None:
        # Corners will do, unless part of a box is behind the lens or past its fold.
        for shares in (_CORNERS, _LATTICE):
            pixels = self._camera.project(_points_in(boxes_m, shares))
            if not math.isnan(pixels.sum()):
                break
        scale = self._size_wh[0] / self._camera.size_wh[0], self._size_wh[1] / self._camera.size_wh[1]
        for outline in pixels.reshape(len(boxes_m), -1, 2):
            if len(outline := _whole_pixels(outline, scale)):
                cv2.fillConvexPoly(held, cv2.convexHull(outline), 1)


@kernel
def _points_in(boxes_m: Floats, shares: Floats) -> Floats:
    points_m = np.empty((len(boxes_m) * len(shares), 3))
    for n in range(len(points_m)):
        box, point = divmod(n, len(shares))
        for axis in range(3):
            low, high = boxes_m[box, 0, axis] - _PADDING_M, boxes_m[box, 1, axis] + _PADDING_M
            points_m[n, axis] = low + shares[point, axis] * (high - low)
    return points_m


@kernel
def _whole_pixels(pixels: Floats, scale: tuple[float, float]) -> Array:
    """Those that are not NaN, scaled, and near enough to be drawn."""
    whole, count = np.empty(pixels.shape, np.int32), 0
    for n in range(len(pixels)):
        if pixels[n, 0] == pixels[n, 0]:
            for axis in range(2):
                whole[count, axis] = min(max((pixels[n, axis] + 0.5) * scale[axis], -2000), 2000)
            count += 1
    return whole[:count]


@kernel
def _gain(picture: Picture, held: Mask, reference: Floats) -> Floats:
    """For each colour, the median ratio of now to before."""
    counts, total, gain = np.zeros((3, 1024), np.int32), 0, np.ones(3, np.float32)
    for y in range(0, len(picture), 4):
        for x in range(0, picture.shape[1], 4):
            if not held[y, x] and reference[y, x, 0] >= 0:
                total += 1
                for c in range(3):
                    counts[c, min(int(128 * (picture[y, x, c] + 1) / (reference[y, x, c] + 1) + 0.5), 1023)] += 1
    for c in range(3 if total > 20 else 0):
        step, below = 0, counts[c, 0]
        while 2 * below < total:
            step += 1
            below += counts[c, step]
        gain[c] = max(step, 1) / 128
    return gain


@kernel
def _compare(picture: Picture, held: Mask, rate: float, reference: Floats, quiet: Array) -> Mask:
    """Updates `reference` and `quiet`, and returns 1 where the picture differs by more than a shadow does."""
    stark, colours = np.empty_like(quiet), np.empty(3 * quiet.size, np.uint8)
    for n, taken in enumerate(held.ravel()):
        colours[3 * n] = colours[3 * n + 1] = colours[3 * n + 2] = taken
    _compare_colours(picture.ravel(), colours, np.float32(rate), reference.ravel())
    quiets, starks = quiet.ravel(), stark.ravel()
    for n in range(len(quiets)):
        worst = max(colours[3 * n], colours[3 * n + 1], colours[3 * n + 2])
        quiets[n], starks[n] = 0 if worst else min(quiets[n] + 1, QUIET_FRAMES), worst == 2
    return stark


@kernel
def _compare_colours(levels: Array, states: Array, rate: np.float32, reference: Floats) -> None:
    """`states` comes as whether each is held, and leaves as 0 for alike, 1 for changed and 2 for starkly changed."""
    for n in range(len(levels)):
        now, held, before = np.float32(levels[n]), states[n] != 0, reference[n]
        before = now if (not held) & ((before != before) | (rate == 1)) else before
        gap, shade = abs(now - before), np.float32(RELATIVE_TOLERANCE) * before
        # In the dark everything looks alike, so the tolerance shrinks with the light.
        alike = gap <= min(np.float32(TOLERANCE), np.float32(2) + before * np.float32(1 / 8)) + shade
        states[n] = (not alike) + (gap > np.float32(1.5) * (np.float32(TOLERANCE) + shade))
        reference[n] = before if held else before + rate * (now - before)
