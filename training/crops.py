"""Training crops: people at any angle and size, pasted into rooms, partly hidden, in bad light."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import psutil
import torch
from torch import Tensor

from training.covers import Crop, cross_with_lines, drape, flat_crop, hide_behind_bar
from training.lighting import degrade, recolour
from training.photos import PERSON, RENDERS, UNKNOWN, Photo, Picture

# Renders stay a minority, since a gain on them says little about real footage.
POOL_SHARES = {"labelled": 0.26, "model-labelled": 0.36, RENDERS: 0.26, "background": 0.12}
CACHED_PHOTOS = int(0.4 * psutil.virtual_memory().total / 650_000)  # a decoded photo takes about 650 kB


@dataclass(frozen=True, eq=False)
class Batch:
    rgb: Tensor  # (N, 3, side, side), 0..255
    person: Tensor  # (N, 1, side / 2, side / 2), 0..1
    known: Tensor  # the same shape; the weight of each pixel


@lru_cache(maxsize=CACHED_PHOTOS)
def _load(photo: Photo) -> tuple[Picture, Picture, np.ndarray]:
    """RGB, mask, and rows of (x, y, size) in pixels: points on people, and the root of the area each belongs to."""
    rgb, mask = photo.read()
    _, blobs, statistics, _ = cv2.connectedComponentsWithStats((mask[::4, ::4] == PERSON).astype(np.uint8))
    rows, columns = np.nonzero(blobs)
    aims = 4 * np.column_stack([columns, rows, np.sqrt(statistics[blobs[rows, columns], cv2.CC_STAT_AREA])])
    return rgb, mask, aims[:: len(aims) // 200 + 1]


class Crops:
    """Draws batches from photos. `source_weights` makes the photos of some sources more or less likely."""

    def __init__(self, photos: Sequence[Photo], seed: int, source_weights: Mapping[str, float] | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._pools: dict[str, list[Photo]] = defaultdict(list)
        for photo in photos:
            self._pools[RENDERS if photo.source == RENDERS else photo.role].append(photo)
        self._cumulative = {
            name: np.cumsum([(source_weights or {}).get(photo.source, 1.0) for photo in pool])
            for name, pool in self._pools.items()
        }

    def batch(self, count: int, side: int, device: str = "cpu") -> Batch:
        names = list(self._pools)
        shares = np.cumsum([POOL_SHARES[name] for name in names])
        # Evenly spaced lots give every batch the same mix, which steadies the norms' statistics in small batches.
        lots = (np.arange(count) + self._rng.random()) / count * shares[-1]
        crops = [self._crop(names[index], side) for index in np.searchsorted(shares, lots)]
        rgb = torch.from_numpy(np.stack([crop.rgb for crop in crops])).to(device).permute(0, 3, 1, 2).float()
        halves = [
            [
                cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
                for plane in (crop.person, crop.known)
            ]
            for crop in crops
        ]
        truth = torch.from_numpy(np.array(halves)).to(device) / 255
        return Batch(rgb, truth[:, :1], truth[:, 1:])

    def _crop(self, pool: str, side: int) -> Crop:
        rng = self._rng
        if pool == RENDERS:
            crop, _ = self._view(self._pick(pool), side, (18, 60), (0.6, 1.4), turned=0.12)
            drapes = 0.03  # renders bring their own blankets
        else:
            crop, inside = self._view(self._pick(pool), side, (26, 0.85 * side), (0.42, 1.5), turned=0.45)
            if not inside.all() and (lot := rng.random()) < 0.65:  # the rest keep the mirrored border
                behind = np.zeros_like(crop.rgb) if lot < 0.2 else self._scenery(side)
                crop = flat_crop(behind).under(crop, inside)
            drapes = 0.18
        if rng.random() < drapes:
            crop = drape(rng, crop)
        if "labelled" in self._pools and rng.random() < (0.5 if pool == "background" else 0.25):
            crop = self._paste_person(crop)
        if rng.random() < 0.3:
            crop = hide_behind_bar(rng, crop, self._scenery(side))
        rgb = cross_with_lines(rng, crop.rgb) if rng.random() < 0.15 else crop.rgb
        return Crop(degrade(rng, recolour(rng, rgb)), crop.person, crop.known)

    def _pick(self, pool: str) -> Photo:
        cumulative = self._cumulative[pool]
        return self._pools[pool][np.searchsorted(cumulative, self._rng.random() * cumulative[-1])]

    def _scenery(self, side: int) -> Picture:
        if "background" not in self._pools:
            return np.full((side, side, 3), self._rng.integers(256, size=3), np.uint8)
        return self._view(self._pick("background"), side, (1, 1), (0.6, 1.5), turned=0.3)[0].rgb

    def _paste_person(self, crop: Crop) -> Crop:
        side = len(crop.rgb)
        cutout, inside = self._view(self._pick("labelled"), side, (20, 75), (0.15, 1.2), turned=0.5)
        opacity = cv2.min(cv2.erode(cutout.person, np.ones((2, 2), np.uint8)), inside)
        # Some cut-outs are filled with scenery, so that a pasted edge alone does not mean a person.
        if self._rng.random() < 0.2:
            return crop.under(flat_crop(self._scenery(side)), opacity)
        return crop.under(flat_crop(recolour(self._rng, cutout.rgb, 0.4), person=255), opacity)

    def _view(
        self, photo: Photo, side: int, sizes_px: tuple[float, float], scales: tuple[float, float], turned: float
    ) -> tuple[Crop, Picture]:
        """A crop round someone scaled into `sizes_px`, mirrored past the photo's edge, and where the photo lies."""
        rng = self._rng
        rgb, mask, aims = _load(photo)
        size_wh = np.array(mask.shape[::-1])
        if len(aims):
            odds = 1 / aims[:, 2]  # or small people would seldom be aimed at
            *centre, size_px = aims[rng.choice(len(aims), p=odds / odds.sum())]
            scale = np.exp(rng.uniform(*np.log(np.clip(np.divide(sizes_px, size_px), *scales))))
        else:
            centre, scale = size_wh * rng.random(2), rng.uniform(max(scales[0], 0.6), scales[1])
        margin = np.minimum(0.42 * side / scale, size_wh / 2)
        centre = np.clip(centre + rng.uniform(-0.3, 0.3, 2) * side / scale, margin, size_wh - margin)

        angle = rng.uniform(-np.pi, np.pi) if rng.random() < turned else rng.normal(0, 0.15)
        squash = np.exp(rng.uniform(-0.15, 0.15))
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = rotation @ np.diag([rng.choice([-1, 1]) * squash, 1 / squash]) * scale
        matrix = np.column_stack([linear, side / 2 - linear @ centre])
        if scale < 0.6:
            rgb = cv2.blur(rgb, (3, 3) if scale > 0.25 else (5, 5))
        planes = (rgb, cv2.compare(mask, PERSON, cv2.CMP_EQ), cv2.compare(mask, UNKNOWN, cv2.CMP_NE))
        crop = Crop(*(cv2.warpAffine(plane, matrix, (side, side), borderMode=cv2.BORDER_REFLECT) for plane in planes))
        return crop, cv2.warpAffine(np.full_like(mask, 255), matrix, (side, side))
