"""A small grey picture, and how like another it is, tile by tile and whatever the light."""

from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Mask
from hullguard.core.compute import kernel
from hullguard.perception import parameters

TILE_PX = 8


@dataclass(frozen=True, eq=False)
class Thumbnail:
    grey: Mask  # its sides are multiples of TILE_PX
    slopes: Array  # int16 (2, height, width): across and down, eight times the grey levels a pixel

    @classmethod
    def of(cls, grey: Mask) -> "Thumbnail":
        slopes = np.array(cv2.spatialGradient(grey))
        _remove_bands(slopes[1], cv2.blur(grey, (3, 3)), cv2.erode(grey, np.ones((3, 3), np.uint8)))
        return cls(grey, slopes)

    def textured(self, within: Mask) -> Bools:
        slope = np.sqrt(tile_means(np.square(self.slopes * within, dtype=np.float32).sum(axis=0))) / 8
        return slope >= np.maximum(
            parameters.MIN_SLOPE_LEVELS, parameters.MIN_SLOPE_SHARE * tile_means(self.grey.astype(np.float32))
        )

    def similarity(self, other: "Thumbnail", within: Mask) -> Floats:
        """For each tile, the correlation of the slopes, and the ratio of its fine detail to the other's."""
        return _similarity(self.slopes, other.slopes, within)


def tile_means(image: Array) -> Array:
    return cv2.resize(image, None, fx=1 / TILE_PX, fy=1 / TILE_PX, interpolation=cv2.INTER_AREA)


def pixels_of(tiles: Bools) -> Bools:
    return tiles.repeat(TILE_PX, axis=0).repeat(TILE_PX, axis=1)


@kernel
def tiles_reaching(image: Mask, level: int) -> Bools:
    """The tiles in which some pixel is at least `level`."""
    tiles = np.zeros((len(image) // TILE_PX, image.shape[1] // TILE_PX), np.bool_)
    peaks = np.empty(image.shape[1], np.uint8)
    for row in range(len(tiles)):
        peaks[:] = 0
        for y in range(np.uint64(row * TILE_PX), np.uint64((row + 1) * TILE_PX)):
            for x in range(len(peaks)):
                peaks[x] = max(peaks[x], image[y, x])
        for x in range(len(peaks)):
            tiles[row, x // TILE_PX] |= peaks[x] >= level
    return tiles


@kernel
def _remove_bands(down: Array, level: Mask, least: Mask) -> None:
    """Mains flicker gives each row a gain of its own, and so a slope that the whole row shares."""
    ratios = np.empty(down.shape[1], np.float32)
    for y in range(len(down)):
        count = 0
        for x in range(0, down.shape[1], 4):
            if least[y, x]:  # not beside a blanked tile
                ratios[count], count = down[y, x] / level[y, x], count + 1
        shared = np.median(ratios[:count]) if count >= TILE_PX else 0.0
        for x in range(down.shape[1]):
            down[y, x] -= round(shared * level[y, x])


@kernel
def _similarity(now: Array, before: Array, within: Mask) -> Floats:
    rows, columns = now.shape[1] // TILE_PX, now.shape[2] // TILE_PX
    result = np.zeros((2, rows, columns), np.float32)
    sums = np.empty((5, now.shape[2]), np.int32)  # down a row of tiles, for each column of pixels
    for row in range(rows):
        sums[:] = 0
        for y in range(np.uint64(row * TILE_PX), np.uint64(min((row + 1) * TILE_PX, now.shape[1] - 1))):
            _add_products(now[0, y], before[0, y], now[0, y, 1:], before[0, y, 1:], within[y], sums)
            below = y + np.uint64(1)
            _add_products(now[1, y], before[1, y], now[1, below, :-1], before[1, below, :-1], within[y], sums)
        for column in range(columns):
            both, coarse, old_coarse, fine, old_fine = 0, 1, 1, 1, 1
            for x in range(column * TILE_PX, (column + 1) * TILE_PX):
                both, coarse, old_coarse = both + sums[0, x], coarse + sums[1, x], old_coarse + sums[2, x]
                fine, old_fine = fine + sums[3, x], old_fine + sums[4, x]
            result[0, row, column] = both / np.sqrt(np.float64(coarse) * old_coarse)
            result[1, row, column] = np.sqrt((fine / coarse) / (old_fine / old_coarse))
    return result


@kernel
def _add_products(new: Array, old: Array, new_next: Array, old_next: Array, within: Mask, sums: Array) -> None:
    """Of one row of slopes, and of their steps to the next pixel."""
    for x in range(len(new_next)):
        a, b, counts = new[x], old[x], within[x] != 0
        sums[0, x] += a * b * counts
        sums[1, x] += a * a * counts
        sums[2, x] += b * b * counts
        sums[3, x] += (new_next[x] - a) * (new_next[x] - a) * counts
        sums[4, x] += (old_next[x] - b) * (old_next[x] - b) * counts
