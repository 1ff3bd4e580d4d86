"""What each camera says of each voxel: occupied, clear or blind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Array, Bools, Floats, Ints, Mask
from hullguard.core.compute import kernel
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping import parameters
from hullguard.mapping.cone import Cone
from hullguard.mapping.projection import slots_of
from hullguard.mapping.visibility import Visibility
from hullguard.perception.parameters import FAINT_LEVEL, SURE_LEVEL
from hullguard.room.grid import Grid

_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Evidence:
    visibility: Visibility
    mask: Mask  # of either witness, at the visibility's size
    person: Mask  # of the person witness alone
    changed: Mask
    pixel_features: Array  # as in `Cone`
    visible: Voxels  # nothing hides them
    seen: Voxels  # of those, the ones that the camera has a say on; to the others it is blind
    at_edge: Voxels  # of something that hides
    marked: Voxels  # seen, and not clear
    as_empty: Voxels  # clear, and not just for the person witness's silence

    @property
    def camera(self) -> str:
        return self.visibility.camera.name

    @cached_property
    def clear(self) -> Voxels:
        return self.seen - self.marked

    @cached_property
    def near_person(self) -> Mask:
        return cv2.dilate(self.person, _SQUARE, iterations=parameters.OUTLINE_PX)

    def marks_at(self, slots: Ints) -> list[int]:
        """How many of these voxels lie on a mark of the person witness, of the change witness, and of either."""
        return [int(np.count_nonzero(self.on(mask, slots))) for mask in (self.person, self.changed, self.mask)]

    def on(self, mask: Mask, slots: Ints) -> Bools:
        """Which of these voxels lie on a mark of the mask."""
        return mask.take(self.visibility.projection.pixels.take(slots)) >= FAINT_LEVEL

    def stamp(self, slots: Ints, bits: Ints) -> Ints:
        """An image in which each pixel has the `bits` of all the voxels that cover it."""
        table, image = self.visibility.projection, np.zeros(self.mask.shape, bits.dtype)
        _stamp(table.pixels, table.valid, table.px_per_m, table.grid.voxel_m, slots, bits, image)
        return image

    def behind(self, pixels: Bools) -> Voxels:
        """The voxels that are marked on account of these pixels."""
        mask = pixels * np.uint8(255)
        return Cone.of(mask, np.zeros_like(mask), self.visibility.projection).voxels & self.marked

    def beyond(self, pixels: Bools, bodies: Voxels) -> Voxels:
        """The same for those of them that neither show these bodies nor outline them."""
        return self.behind(pixels > cv2.dilate(self.covered_by(bodies & self.marked), _SQUARE))

    def without(self, voxels: Voxels) -> "Evidence":
        """With the masks blank where these voxels show."""
        rest = 1 - self.covered_by(voxels)
        return replace(self, person=self.person * rest, changed=self.changed * rest, mask=self.mask * rest)

    def covered_by(self, voxels: Voxels) -> Mask:
        """1 at the pixels whose rays meet these voxels, whether or not something hides them."""
        slots = slots_of((voxels - voxels.erode(1)).indices(), voxels.shape)
        return cv2.morphologyEx(self.stamp(slots, np.ones(len(slots), np.uint8)), cv2.MORPH_CLOSE, _SQUARE)

    def unexplained(self, body_slots: Ints, recognised: Bools) -> Voxels:
        """The marked voxels behind silhouette pixels for which those of the bodies do not account. Only the
        `recognised` ones account for the person witness's marks, or a machine would explain someone away."""
        explained = self.stamp(body_slots, recognised.view(np.uint8) << 1 | 1)
        wanted = (self.mask >= parameters.UNEXPLAINED_LEVEL).view(np.uint8) | (self.person >= SURE_LEVEL).view(
            np.uint8
        ) << 1
        rest = (wanted > explained).view(np.uint8)
        return self.visibility.projection.cone(cv2.dilate(rest, _SQUARE)) & self.marked


@dataclass(frozen=True, eq=False)
class VoteCounts:
    """The cameras' evidence, counted."""

    seen: Voxels
    not_cleared: Voxels  # no camera says clear
    agreed: Voxels  # and two or more say occupied
    disputed: Voxels  # some say clear, and at least as many say occupied
    outvoted: Voxels  # one says clear, against three or more

    @classmethod
    def of(cls, evidence: Sequence[Evidence], grid: Grid) -> "VoteCounts":
        half = max(len(evidence) // 2, 1)
        clear = at_least([view.clear for view in evidence], half + 1, grid.shape)
        marked = at_least([view.marked for view in evidence], max(half, 3), grid.shape)
        disputed = union((marked[count] - clear[count + 1] for count in range(1, half + 1)), grid.shape) & clear[1]
        return cls(clear[1] | marked[1], ~clear[1], marked[2] - clear[1], disputed, marked[3] - clear[2])

    def candidates(self, once: Voxels, twice: Voxels, expected: Voxels, enclosed: Voxels, grid: Grid) -> Voxels:
        """The voxels that deserve a closer look. `expected` is where people were a moment ago.

        The cones of several people cross all over a room, so a disputed voxel counts only where silhouettes are left
        unexplained without it: `once` in some camera, `twice` in two.
        """
        nearby = (self.agreed | expected).dilate(grid.steps(parameters.DISPUTED_REACH_M))
        disputed = self.disputed & (twice | (once & nearby)) | (self.outvoted & self.agreed.dilate(1))
        # Furniture that nobody declared cuts the legs off a body, whose rest then explains the other silhouettes.
        aside = grid.steps(parameters.CUT_OFF_ASIDE_M)
        below = self.agreed.erode(1).extrude(-grid.steps(parameters.CUT_OFF_M)).dilate(aside)
        disputed |= (self.disputed | self.outvoted) & below - self.agreed.dilate((aside, aside, 0))
        found = self.agreed | disputed | (self.not_cleared & once)
        return (found - enclosed) | (self.agreed | expected & self.not_cleared).dilate(
            grid.steps(parameters.UNSEEN_REACH_M), self.not_cleared - enclosed
        )


@kernel
def _stamp(pixels: Array, valid: Array, px_per_m: Floats, voxel_m: float, slots: Ints, bits: Ints, image: Ints) -> None:
    flat, (height, width) = image.ravel(), image.shape
    for n in range(len(slots)):
        block, place, bit = np.uint64(slots[n] >> 6), np.uint64(slots[n] & 63), bits[n]
        if not valid[block] >> place & np.uint64(1):
            continue
        pixel, radius = int(np.int64(pixels[block, place])), int(0.5 * voxel_m * px_per_m[block] + 0.7)
        y = int(np.int64(np.uint32(pixel) // np.uint32(width)))
        x = pixel - y * width
        if radius == 1 and 0 < x < width - 1 and 0 < y < height - 1:  # the usual case, which is worth unrolling
            for tap in range(9):
                flat[np.uint64(pixel + (tap // 3 - 1) * width + tap % 3 - 1)] |= bit
        else:
            for row in range(max(y - radius, 0), min(y + radius + 1, height)):
                for column in range(max(x - radius, 0), min(x + radius + 1, width)):
                    flat[np.uint64(row * width + column)] |= bit
