"""What a mapping method takes and gives."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.observation import Observation
from hullguard.core.occupants import Person, SceneObject
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.grid import Grid


@dataclass(frozen=True, eq=False)
class MapInput:
    time_s: float
    observations: Sequence[Observation | None]  # one for each camera of the room; None where it is blind
    robots: Mesh  # where they were last known to be
    occluders: Mapping[str, Mesh]  # by camera: the robots, as its picture may show them
    unposed_m: Sequence[Floats] = ()  # for each robot whose pose is not known now, the (2, 3) box that it can reach
    robot_insides_m: Floats = field(default_factory=lambda: np.empty((0, 3)))  # points at which nobody can be
    confirmed_s: float | None = None  # when an operator said that the room is empty, if this map is the first since
    accepted: Sequence[int] = ()  # the objects that an operator has accepted since the last map


@dataclass(frozen=True, eq=False, kw_only=True)
class Map:
    probability: Floats
    people: Voxels
    separated: Voxels  # the part of `keep_out` that gets a person's terms
    still: Voxels  # the part that holds still objects
    harmless: Voxels  # the part that holds small and accepted ones
    blind: Voxels
    persons: tuple[Person, ...]
    objects: tuple[SceneObject, ...] = ()
    regions: RegionsOfInterest
    occluded: Voxels  # the part of `keep_out` that may hold someone unknown
    lost: Mapping[int, Voxels] = field(default_factory=dict)  # by id, the part that is kept for someone who is not seen
    missing: Collection[int] = ()  # those of them who have been gone for longer than a moment
    findings: Sequence[str] = ()  # where the room file seems to be out of date

    @cached_property
    def keep_out(self) -> Voxels:
        return self.separated | self.still | self.harmless

    @classmethod
    def of_nothing_known(cls, grid: Grid, time_s: float) -> "Map":
        nothing = Voxels.none(grid.shape)
        return cls(
            probability=np.zeros(grid.shape, np.float32),
            people=nothing,
            separated=~nothing,
            still=nothing,
            harmless=nothing,
            blind=~nothing,
            persons=(),
            regions=RegionsOfInterest(time_s),
            occluded=~nothing,
        )
