"""Looks again, closely and upright, where the map says that someone may be."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask, Picture, Size
from hullguard.core.compute import kernel
from hullguard.core.observation import Frame
from hullguard.geometry.resize import resized
from hullguard.perception.inference import Network, read_model
from hullguard.perception.regions import Candidate, RegionsOfInterest
from hullguard.perception.silhouettes.builtin import WEIGHTS, to_mask
from hullguard.room.camera import Camera

CROP_WH = 128, 160
MIN_FIELD_M = 1.6  # the height of a crop at the body; a part of someone is not recognised without its surroundings
# What a view's first crop must promise, and each further one. Someone who is partly missed, or lies, promises more than
# someone who is merely small.
MIN_WORTH, URGENT_WORTH = 0.3, 0.45


@dataclass(frozen=True, eq=False)
class _Crop:
    worth: float
    to_calibrated: Floats  # (2, 3): from the crop's pixels to those of the calibrated picture


class SecondLook:
    def __init__(self, cameras: Sequence[Camera], weights: Path | None = None) -> None:
        self._cameras: Mapping[str, Camera] = {camera.name: camera for camera in cameras}
        self._network = Network(read_model(weights or WEIGHTS), (1, CROP_WH[1], CROP_WH[0], 3), len(cameras))
        self._fade = np.minimum.outer(*(np.minimum(np.arange(n // 2), np.arange(n // 2)[::-1]) for n in CROP_WH[::-1]))
        self._fade = (np.minimum(self._fade / 5, 1) * 255).astype(np.uint8)

    def improve(self, frame: Frame, mask: Mask, regions: RegionsOfInterest, thorough: bool) -> Mask:
        """The mask, corrected by the crops that promise most. They may add a person, but may only halve one."""
        crops = [self._crop(candidate, frame, mask, regions.time_s) for candidate in regions.candidates]
        bars = (MIN_WORTH / 3,) * 4 if thorough else (MIN_WORTH, URGENT_WORTH)
        for crop, bar in zip(sorted(filter(None, crops), key=lambda crop: -crop.worth), bars, strict=False):
            if crop.worth < bar:
                break
            second, weight = self._look(frame, mask, crop)
            lowered = cv2.subtract(mask, cv2.multiply(cv2.subtract(mask, second), weight, scale=0.5 / 255))
            mask = cv2.max(lowered, cv2.multiply(second, weight, scale=1 / 255))
        return mask

    def _crop(self, candidate: Candidate, frame: Frame, mask: Mask, since_s: float) -> _Crop | None:
        camera, visible_share = self._cameras[frame.camera], candidate.visible_share.get(frame.camera, 0.0)
        if visible_share < 0.08:
            return None
        points_m, lying = _posed(candidate)
        points = camera.to_camera(
            points_m + candidate.velocity_m_per_s * min(max(frame.capture_time_s - since_s, 0), 0.4)
        )
        px_per_m = camera.lens.matrix[0, 0] / max(math.hypot(*points[-2]), 0.1)
        to_calibrated, scale, found = _framed(camera.lens.project(points), camera.size_wh, px_per_m, mask)
        if not scale > 0:
            return None
        missed, zoom = max(0.8 - found / visible_share, 0.0), math.log2(camera.size_wh[0] / (2 * mask.shape[1]) / scale)
        promise = missed + 0.25 * min(max(zoom, 0), 1.2) + 0.2 * lying + 0.1 * candidate.doubtful
        return _Crop(math.sqrt(visible_share) * promise, to_calibrated)

    def _look(self, frame: Frame, first: Mask, crop: _Crop) -> tuple[Mask, Mask]:
        """The crop's mask, and its weight, both laid over the first mask."""
        calibrated_wh = self._cameras[frame.camera].size_wh
        (logits,) = self._network(
            _cut(frame.picture, _rescaled(crop.to_calibrated, calibrated_wh, frame.picture.shape))[None]
        )
        from_half = crop.to_calibrated @ [[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]
        onto, size_wh = _rescaled(from_half, calibrated_wh, first.shape), (first.shape[1], first.shape[0])
        return cv2.warpAffine(to_mask(logits[0, 0]), onto, size_wh), cv2.warpAffine(self._fade, onto, size_wh)


@lru_cache(maxsize=32)  # every camera asks
def _posed(candidate: Candidate) -> tuple[Floats, bool]:
    """Their points, then their middle and a point towards their head; and whether they lie."""
    middle = candidate.points_m.mean(axis=0)
    offsets = candidate.points_m - middle
    spreads, directions = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    axis, length_m = directions[:, 2], 3.5 * math.sqrt(max(spreads[2], 0))
    lying = abs(axis[2]) <= 0.4 and length_m >= 0.9
    # The legs are the thin end, so the points trail off towards the feet.
    headward = axis * (-1 if ((offsets @ axis) ** 3).sum() > 0 else 1) if lying else np.array([0.0, 0.0, 1.0])
    return np.vstack([candidate.points_m, middle, middle + 0.1 * headward]), bool(lying)


@kernel
def _framed(pixels: Floats, size_wh: Size, px_per_m: float, mask: Mask) -> tuple[Floats, float, float]:
    """The upright crop round a body, its pixel's size (0 if there is none), and the mask's mean on the body."""
    x, y = pixels[-2, 0] - pixels[-1, 0], pixels[-2, 1] - pixels[-1, 1]
    sin, cos = x / math.hypot(x, y), y / math.hypot(x, y)  # the crop's "down" is (sin, cos), its "right" (cos, -sin)
    left, right, top, bottom, count, found = np.inf, -np.inf, np.inf, -np.inf, 0, 0.0
    for n in range(len(pixels)):
        u, v = pixels[n, 0], pixels[n, 1]
        if 0 <= u < size_wh[0] - 1 and 0 <= v < size_wh[1] - 1:
            left, right = min(left, u * cos - v * sin), max(right, u * cos - v * sin)
            top, bottom = min(top, u * sin + v * cos), max(bottom, u * sin + v * cos)
            count, found = (
                count + 1,
                found + mask[int(v * mask.shape[0] / size_wh[1]), int(u * mask.shape[1] / size_wh[0])],
            )
    crop = np.zeros((2, 3))
    if count < 5 or sin != sin:
        return crop, 0.0, 0.0
    border = 0.5 * px_per_m
    scale = max((right - left + border) / CROP_WH[0], max(bottom - top + border, MIN_FIELD_M * px_per_m) / CROP_WH[1])
    across, down = (left + right - scale * (CROP_WH[0] - 1)) / 2, (top + bottom - scale * (CROP_WH[1] - 1)) / 2
    crop[0, 0], crop[0, 1], crop[0, 2] = scale * cos, scale * sin, across * cos + down * sin
    crop[1, 0], crop[1, 1], crop[1, 2] = -scale * sin, scale * cos, down * cos - across * sin
    return crop, scale, found / count / 255


def _rescaled(to_calibrated: Floats, calibrated_wh: tuple[int, int], shape: tuple[int, ...]) -> Floats:
    scale = np.array([[shape[1] / calibrated_wh[0]], [shape[0] / calibrated_wh[1]]])
    return to_calibrated * scale + (scale - 1) / 2 * (0, 0, 1)


def _cut(picture: Picture, to_picture: Floats) -> Picture:
    """Sampled finely and then halved where the picture has much more detail than the crop, which would alias."""
    times = 2 if math.hypot(*to_picture[0, :2]) > 1.8 else 1
    finer = to_picture @ [[1 / times, 0, (1 / times - 1) / 2], [0, 1 / times, (1 / times - 1) / 2], [0, 0, 1]]
    size_wh, flags = (CROP_WH[0] * times, CROP_WH[1] * times), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return resized(cv2.warpAffine(picture, finer, size_wh, flags=flags, borderValue=(114, 114, 114)), CROP_WH)
