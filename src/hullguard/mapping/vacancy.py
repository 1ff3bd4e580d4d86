"""Space that is shown to be empty by more than the network's silence: it looks as it did when nobody was there."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.compute import in_parallel
from hullguard.geometry.voxels import Shape, Voxels, at_least, union
from hullguard.mapping.cone import FAINT
from hullguard.mapping.evidence import Evidence
from hullguard.room.grid import Grid

CROUCH_M = (0.35, 0.35, 0.55)  # the least space in which a whole person hides
TRUNK_M = (0.25, 0.25, 0.25)  # the least that shows of someone who is covered up


def half_sides(size_m: tuple[float, float, float], grid: Grid) -> Shape:
    """The radius in voxels of the largest box that is no larger."""
    x, y, z = (max(int(side / grid.voxel_m + 1e-6) - 1, 0) // 2 for side in size_m)
    return x, y, z


class Vacancy:
    """Works nothing out until it is asked: mostly nobody is missing."""

    def __init__(
        self, evidence: Sequence[Evidence], changed: Sequence[Mask | None], passable: Voxels, grid: Grid
    ) -> None:
        self._views, self._passable, self._grid = list(zip(evidence, changed, strict=True)), passable, grid

    @cached_property
    def _loud(self) -> list[Voxels]:
        return in_parallel(lambda pair: _loud(*pair), self._views)

    @cached_property
    def doubtful(self) -> Voxels:
        """Not shown to be empty, by two cameras or by the only one that sees it."""
        quiet = [view.seen - loud for (view, _), loud in zip(self._views, self._loud, strict=True)]
        _, one, two = at_least(quiet, 2, self._grid.shape)
        return ~(two | (one - union(self._loud, self._grid.shape)))

    @cached_property
    def suspicious(self) -> Voxels:
        """The middles of trunk-sized doubtful places in which some camera sees a change."""
        trunks = self.doubtful.erode(half_sides(TRUNK_M, self._grid))
        return trunks & union(self._loud, self._grid.shape) & self._passable

    @cached_property
    def possibly_occupied(self) -> Voxels:
        """Those, and the middles of doubtful places in which a whole person could hide."""
        return self.suspicious | (self.doubtful & self._passable).erode(half_sides(CROUCH_M, self._grid))


def _loud(view: Evidence, changed: Mask | None) -> Voxels:
    """The voxels that this camera sees, but not as they were when empty."""
    if changed is None:
        return view.seen
    changed = cv2.resize(changed, view.visibility.size_wh, interpolation=cv2.INTER_NEAREST)
    loud = ((changed > 0) | (view.mask >= FAINT)).view(np.uint8)
    # Grown by two pixels, since parts of a cover may match the floor behind it.
    return view.visibility.projection.cone(cv2.dilate(loud, np.ones((5, 5), np.uint8))) & view.seen
