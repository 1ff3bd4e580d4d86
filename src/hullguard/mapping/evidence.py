"""What each camera says of each voxel: person, clear or blind."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hullguard.arrays import Array, Floats, Ints, Mask
from hullguard.compute import kernel
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.resize import resized
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping.sight import Sight
from hullguard.room.grid import Grid

FAINT, SURE = 40, 128  # mask values: "not clear" begins well before "person"
STEPS_PER_PX = 8  # of the distances in `Evidence.cues`
LIMB_M = 0.6  # how far from an agreed body a disputed limb is looked for
UNSEEN_PART_M = 0.3  # and an unseen one
_FAR_PX = 16
_FAR_CUES = np.array([0, 0, 0, 0, 255, 255, 0, 0], np.uint8).view("<u8")[0]
_SQUARE = np.ones((3, 3), np.uint8)


def cone_margin_m(grid: Grid) -> float:
    """A body may touch a voxel whose centre lies this far outside its silhouette."""
    return grid.voxel_radius_m + 0.01


@dataclass(frozen=True, eq=False)
class Evidence:
    sight: Sight
    mask: Mask  # at the sight's size
    seen: Voxels
    marked: Voxels  # seen, and not clear
    # A word for each pixel, whose bytes are: the mask, its maximum over 3 x 3, its means over 5 x 5 and 15 x 15,
    # the distances to SURE and to FAINT, and its minimum and its mean over 3 x 3.
    cues: Array

    @classmethod
    def of(cls, sight: Sight, mask: Mask, robots: Mesh) -> "Evidence":
        mask, seen = cv2.subtract(resized(mask, sight.size_wh), sight.ignored), sight.past(robots)
        faint = (mask >= FAINT).view(np.uint8)
        to_faint, cues = np.full(mask.shape, _FAR_PX * STEPS_PER_PX, np.uint8), np.full(mask.shape, _FAR_CUES)
        left, top, width, height = cv2.boundingRect(faint)
        if width:  # most of a picture is far from any silhouette
            part = np.s_[
                max(top - _FAR_PX, 0) : top + height + _FAR_PX, max(left - _FAR_PX, 0) : left + width + _FAR_PX
            ]
            to_faint[part], cues[part] = _cues(mask[part])
        # The distance between pixel centres overstates that from a voxel to the silhouette by up to a pixel.
        table = sight.projection
        limits = (table.px_per_m * np.float32(cone_margin_m(table.grid)) + np.float32(0.5)) * STEPS_PER_PX
        return cls(sight, mask, seen, table.within(to_faint, faint, limits) & seen, cues)

    def stamp(self, slots: Ints, bits: Ints) -> Ints:
        """An image in which each pixel has the `bits` of all the voxels that cover it."""
        table, image = self.sight.projection, np.zeros(self.mask.shape, bits.dtype)
        _stamp(table.pixels, table.valid, table.px_per_m, table.grid.voxel_m, slots, bits, image)
        return image

    def unexplained(self, body_slots: Ints) -> Voxels:
        """The marked voxels behind silhouette pixels for which those of the bodies do not account."""
        explained = self.stamp(body_slots, np.ones(len(body_slots), np.uint8))
        rest = ((self.mask >= 2 * FAINT) > explained).view(np.uint8)
        return self.sight.projection.cone(cv2.dilate(rest, _SQUARE)) & self.marked


@dataclass(frozen=True, eq=False)
class Poll:
    """The cameras' evidence, counted."""

    seen: Voxels
    unproven: Voxels  # no camera says clear
    agreed: Voxels  # and two or more say person
    disputed: Voxels  # some say clear, and at least as many say person
    outvoted: Voxels  # one says clear, against three or more

    @classmethod
    def of(cls, evidence: Sequence[Evidence], grid: Grid) -> "Poll":
        half = max(len(evidence) // 2, 1)
        clear = at_least([view.seen - view.marked for view in evidence], half + 1, grid.shape)
        marked = at_least([view.marked for view in evidence], max(half, 3), grid.shape)
        disputed = union((marked[count] - clear[count + 1] for count in range(1, half + 1)), grid.shape) & clear[1]
        return cls(clear[1] | marked[1], ~clear[1], marked[2] - clear[1], disputed, marked[3] - clear[2])

    def candidates(self, once: Voxels, twice: Voxels, expected: Voxels, enclosed: Voxels, grid: Grid) -> Voxels:
        """The voxels that deserve a closer look. `expected` is where people were a moment ago.

        The cones of several people cross all over a room, so a disputed voxel counts only where silhouettes are left
        unexplained without it: `once` in some camera, `twice` in two.
        """
        nearby = (self.agreed | expected).grown(grid.steps(LIMB_M))
        disputed = self.disputed & (twice | (once & nearby)) | (self.outvoted & self.agreed.grown(1))
        found = self.agreed | disputed | (self.unproven & once)
        return (found - enclosed) | (self.agreed | expected & self.unproven).grown(
            grid.steps(UNSEEN_PART_M), self.unproven - enclosed
        )


def _cues(mask: Mask) -> tuple[Mask, Array]:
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


@kernel
def _stamp(pixels: Array, valid: Array, px_per_m: Floats, voxel_m: float, slots: Ints, bits: Ints, image: Ints) -> None:
    flat, (height, width) = image.ravel(), image.shape
    for n in range(len(slots)):
        block, place, bit = np.uint64(slots[n] >> 6), np.uint64(slots[n] & 63), bits[n]
        if not valid[block] >> place & np.uint64(1):
            continue
        pixel, radius = np.int64(pixels[block, place]), int(0.5 * voxel_m * px_per_m[block] + 0.7)
        y = np.int64(np.uint32(pixel) // np.uint32(width))
        x = pixel - y * width
        if radius == 1 and 0 < x < width - 1 and 0 < y < height - 1:  # the usual case, which is worth unrolling
            for tap in range(9):
                flat[np.uint64(pixel + (tap // 3 - 1) * width + tap % 3 - 1)] |= bit
        else:
            for row in range(max(y - radius, 0), min(y + radius + 1, height)):
                for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                    flat[np.uint64(row * width + column)] |= bit
