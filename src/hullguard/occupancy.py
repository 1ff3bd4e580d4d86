"""The result of one frame set."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Bools, Floats, read_only
from hullguard.core.occupants import Person, SceneObject
from hullguard.errors import HullguardError
from hullguard.faults import HALTS, Fault, FaultKind
from hullguard.geometry.distance import column_boxes
from hullguard.geometry.voxels import Voxels
from hullguard.room.grid import Grid
from hullguard.room.surface import SurfaceSamples
from hullguard.safety import queries
from hullguard.safety.verdict import Verdict

_UNTRUSTWORTHY = {
    FaultKind.LOW_COVERAGE,
    FaultKind.MOVED,
    FaultKind.SWAPPED,
    FaultKind.MISCALIBRATED,
    FaultKind.NOT_LIVE,
    *HALTS,
}


def is_trustworthy(faults: Sequence[Fault]) -> bool:
    return not any(fault.kind in _UNTRUSTWORTHY for fault in faults)


def may_be_used(faults: Sequence[Fault]) -> bool:
    """The cameras may learn from an unverified map, but no robot may move by it."""
    return is_trustworthy(faults) and Fault(FaultKind.UNVERIFIED) not in faults


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Arrays are read-only, have the grid's shape, and are indexed [x, y, z]."""

    time_s: float
    valid_until_s: float
    grid: Grid
    probability: Floats = field(repr=False)  # that a body touches the voxel
    people: Bools = field(repr=False)  # the best estimate of the persons' bodies
    keep_out: Bools = field(repr=False)  # people, a margin, and unseen space that could hold someone
    blind: Bools = field(repr=False)  # no healthy camera sees it
    persons: tuple[Person, ...]
    faults: tuple[Fault, ...]
    verdicts: Mapping[str, Verdict]  # by robot
    zones: Mapping[str, bool]  # by name: whether anyone may be in it
    _surfaces: Mapping[str, SurfaceSamples] = field(default_factory=dict, repr=False)
    _clock: Callable[[], float] | None = field(default=None, repr=False)  # a live room's
    objects: tuple[SceneObject, ...] = ()  # what is there and is no known person; inside `keep_out`

    def __post_init__(self) -> None:
        for array in (self.probability, self.people, self.keep_out, self.blind):
            read_only(array)

    def is_fresh(self, now_s: float | None = None) -> bool:
        """Whether queries may rely on this map. A live room's map knows the time; for others, give it."""
        if now_s is None:
            now_s = self._clock() if self._clock else self.time_s
        return now_s <= self.valid_until_s and may_be_used(self.faults)

    def distance(self, points_m: ArrayLike, now_s: float | None = None) -> tuple[Floats, Floats]:
        """From (..., 3) points to `keep_out`: metres, and unit vectors that lead away from it.

        Both are 0 inside it, outside the grid, and on a map that is not fresh.
        """
        return queries.distances(points_m, self._column_boxes, self.grid, self.is_fresh(now_s))

    def distance_field(self, now_s: float | None = None) -> Floats:
        """For each voxel, the least distance from any point of it to `keep_out`; all 0 on a map that is not fresh."""
        return (
            queries.distance_field(self._kept, self.grid)
            if self.is_fresh(now_s)
            else np.zeros(self.grid.shape, np.float32)
        )

    def trajectory_is_clear(
        self, robot: str, waypoints: Sequence[Mapping[str, float]], margin_m: float = 0.0, now_s: float | None = None
    ) -> bool:
        """Whether a robot that moves straight between joint values keeps `margin_m` from `keep_out`, as it is now."""
        if robot not in self._surfaces:
            raise HullguardError(f"The room has no robot {robot!r}. It has: {', '.join(self._surfaces) or 'none'}.")
        clear = queries.stays_clear(self._surfaces[robot], waypoints, margin_m, self._column_boxes, self.grid)
        return clear and self.is_fresh(now_s) and Fault(FaultKind.ROBOT_MISMATCH, robot=robot) not in self.faults

    @cached_property
    def _kept(self) -> Voxels:
        return Voxels.of(self.keep_out)

    @cached_property
    def _column_boxes(self) -> Floats:
        return column_boxes(self._kept, self.grid.origin_m, self.grid.voxel_m)
