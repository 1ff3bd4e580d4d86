"""One camera's mask, carried into the room: the voxels behind it, and what the pixels near it look like."""

from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Array, Mask
from hullguard.core.compute import kernel
from hullguard.core.memo import LastResult
from hullguard.geometry.resize import resized
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.visibility import Visibility
from hullguard.room.grid import Grid

FAINT, SURE = 40, 128  # mask values: "not clear" begins well before "person"
STEPS_PER_PX = 8  # of the distances in `Cone.cues`
_FAR_PX = 16
_FAR_FEATURES = np.array([0, 0, 0, 0, 255, 255, 0, 0], np.uint8).view("<u8")[0]
_SQUARE = np.ones((3, 3), np.uint8)


def cone_margin_m(grid: Grid) -> float:
    """A body may touch a voxel whose centre lies this far outside its silhouette."""
    return grid.voxel_radius_m + 0.01


@dataclass(frozen=True, eq=False)
class Cone:
    mask: Mask  # at the sight's size
    voxels: Voxels  # that the mask does not clear, whether or not something hides them
    # A word for each pixel, whose bytes are: the mask, its maximum over 3 x 3, its means over 5 x 5 and 15 x 15,
    # the distances to SURE and to FAINT, and its minimum and its mean over 3 x 3.
    pixel_features: Array


class Cones:
    """Makes one camera's cones."""

    def __init__(self, visibility: Visibility) -> None:
        self.visibility, table = visibility, visibility.projection
        # The distance between pixel centres overstates that from a voxel to the silhouette by up to a pixel.
        self._limits = (table.px_per_m * np.float32(cone_margin_m(table.grid)) + np.float32(0.5)) * STEPS_PER_PX
        self._cone = LastResult(self._made, np.array_equal)

    def of(self, mask: Mask) -> Cone:
        return self._cone(cv2.subtract(resized(mask, self.visibility.size_wh), self.visibility.ignored))

    def _made(self, mask: Mask) -> Cone:
        faint = (mask >= FAINT).view(np.uint8)
        to_faint, pixel_features = (
            np.full(mask.shape, _FAR_PX * STEPS_PER_PX, np.uint8),
            np.full(mask.shape, _FAR_FEATURES),
        )
        left, top, width, height = cv2.boundingRect(faint)
        if width:  # most of a picture is far from any silhouette
            part = np.s_[
                max(top - _FAR_PX, 0) : top + height + _FAR_PX, max(left - _FAR_PX, 0) : left + width + _FAR_PX
            ]
            to_faint[part], pixel_features[part] = _pixel_features(mask[part])
        return Cone(mask, self.visibility.projection.within(to_faint, faint, self._limits), pixel_features)


def _pixel_features(mask: Mask) -> tuple[Mask, Array]:
    to_sure, to_faint = (
        cv2.convertScaleAbs(
            cv2.min(cv2.distanceTransform((mask < at).view(np.uint8), cv2.DIST_L2, 3), 255.0), alpha=STEPS_PER_PX
        )
        for at in (SURE, FAINT)
    )
    mean_5, mean_15, mean_3 = (cv2.blur(mask, (side, side)) for side in (5, 15, 3))
    peak, low = cv2.dilate(mask, _SQUARE), cv2.erode(mask, _SQUARE)
    return to_faint, _words(np.array([mask, peak, mean_5, mean_15, to_sure, to_faint, low, mean_3]))


@kernel
def _words(planes: Mask) -> Array:
    words, octets = np.empty(planes[0].size, np.uint64), planes.reshape(8, -1)
    for n in range(len(words)):
        word = np.uint64(0)
        for plane in range(8):
            word |= np.uint64(octets[plane, n]) << np.uint64(8 * plane)
        words[n] = word
    return words.reshape(planes.shape[1:])
