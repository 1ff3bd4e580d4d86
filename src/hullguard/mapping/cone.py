"""One camera's mask, carried into the room: the voxels behind it, and what the pixels near it look like."""

from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.core.arrays import Array, Mask
from hullguard.core.compute import kernel
from hullguard.core.observation import NO_EMPTY_VIEW, UNKNOWN
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.projection import Projection
from hullguard.perception.parameters import FAINT_LEVEL, SURE_LEVEL
from hullguard.room.grid import Grid

STEPS_PER_PX = 8  # of the distances in `Cone.pixel_features`
_FAR_PX = 16
_FAR_FEATURES = np.array([0, 0, 0, 0, 255, 255, 0, 0], np.uint8).view("<u8")[0]
_OUTLINE = np.ones((2 * parameters.OUTLINE_PX + 1,) * 2, np.uint8)
_CHANGE_LEVELS = np.interp(
    range(256), (0, parameters.FAINT_CHANGE_LEVEL, SURE_LEVEL, 255), (0, FAINT_LEVEL, SURE_LEVEL, 255)
).astype(np.uint8)
_SQUARE = np.ones((3, 3), np.uint8)


def cone_margin_m(grid: Grid) -> float:
    """A body may touch a voxel whose centre lies this far outside its silhouette."""
    return grid.voxel_radius_m + parameters.SILHOUETTE_MARGIN_M


@dataclass(frozen=True, eq=False)
class Cone:
    mask: Mask  # of either witness, at the projection's size
    voxels: Voxels  # that the mask does not clear, whether or not something hides them
    # A word for each pixel. Its bytes are: the best silhouette, its maximum over 3 x 3, its means over 5 x 5 and
    # 15 x 15, the distances to its sure pixels and to any faint mark, its minimum over 3 x 3, and the person's mask.
    pixel_features: Array

    @classmethod
    def of(cls, person: Mask, changed: Mask, projection: Projection) -> "Cone":
        # The change network is surer of its silence, so its faint marks are raised to the common level.
        mask = cv2.max(person, cv2.LUT(changed, _CHANGE_LEVELS))
        faint = (mask >= FAINT_LEVEL).view(np.uint8)
        to_faint = np.full(mask.shape, _FAR_PX * STEPS_PER_PX, np.uint8)
        pixel_features = np.full(mask.shape, _FAR_FEATURES)
        left, top, width, height = cv2.boundingRect(faint)
        if width:  # most of a picture is far from any silhouette
            part = np.s_[
                max(top - _FAR_PX, 0) : top + height + _FAR_PX, max(left - _FAR_PX, 0) : left + width + _FAR_PX
            ]
            to_faint[part], pixel_features[part] = _pixel_features(person[part], changed[part], mask[part])
        # The distance between pixel centres overstates that from a voxel to the silhouette by up to a pixel.
        limits = (projection.px_per_m * np.float32(cone_margin_m(projection.grid)) + np.float32(0.5)) * STEPS_PER_PX
        return cls(mask, projection.within(to_faint, faint, limits), pixel_features)


def _pixel_features(person: Mask, changed: Mask, either: Mask) -> tuple[Mask, Array]:
    # The change witness draws the finer outline, so it decides near its own marks. The other's still clear nothing.
    unjudged = (changed == UNKNOWN) | (changed == NO_EMPTY_VIEW)
    outlined = cv2.dilate((changed >= SURE_LEVEL).view(np.uint8), _OUTLINE) > unjudged
    best = cv2.copyTo(changed, outlined.view(np.uint8), cv2.max(person, changed))
    to_sure, to_faint = (
        cv2.convertScaleAbs(
            cv2.min(cv2.distanceTransform((mask < at).view(np.uint8), cv2.DIST_L2, 3), 255.0), alpha=STEPS_PER_PX
        )
        for mask, at in ((best, SURE_LEVEL), (either, FAINT_LEVEL))
    )
    mean_5, mean_15 = (cv2.blur(best, (side, side)) for side in (5, 15))
    peak, low = cv2.dilate(best, _SQUARE), cv2.erode(best, _SQUARE)
    return to_faint, _words(np.array([best, peak, mean_5, mean_15, to_sure, to_faint, low, person]))


@kernel
def _words(planes: Mask) -> Array:
    words, octets = np.empty(planes[0].size, np.uint64), planes.reshape(8, -1)
    for n in range(len(words)):
        word = np.uint64(0)
        for plane in range(8):
            word |= np.uint64(octets[plane, n]) << np.uint64(8 * plane)
        words[n] = word
    return words.reshape(planes.shape[1:])
