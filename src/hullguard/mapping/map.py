"""What a mapping method takes and gives."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.observation import Observation
from hullguard.core.person import Person
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.grid import Grid


@dataclass(frozen=True, eq=False)
class MapInput:
    time_s: float
    observations: Sequence[Observation | None]  # one for each camera of the room; None where it is blind
    robots: Mesh


@dataclass(frozen=True, eq=False)
class Map:
    probability: Floats
    people: Voxels
    keep_out: Voxels
    blind: Voxels
    persons: tuple[Person, ...]
    regions: RegionsOfInterest
    occluded: Voxels  # the part of `keep_out` that may hold someone unknown
    lost: Mapping[int, Voxels] = field(default_factory=dict)  # by id, the part that is kept for someone who is not seen
    missing: Collection[int] = ()  # those of them who have been gone for longer than a moment

    @classmethod
    def of_nothing_known(cls, grid: Grid, time_s: float) -> "Map":
        nothing = Voxels.none(grid.shape)
        return cls(
            np.zeros(grid.shape, np.float32), nothing, ~nothing, ~nothing, (), RegionsOfInterest(time_s), ~nothing
        )
