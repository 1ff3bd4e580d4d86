"""One map as coloured triangles, which every panel draws in its own way."""

from dataclasses import dataclass

import numpy as np

from hullguard.core.arrays import Bools, Ints
from hullguard.geometry.mesh import Mesh, voxel_surface
from hullguard.geometry.voxels import Voxels
from hullguard.occupancy import Occupancy
from hullguard.room.grid import Grid


@dataclass(frozen=True, eq=False)
class Scene:
    occupancy: Occupancy
    people: Mesh
    person_ids: Ints  # for each face of `people`; 0 for a speck that is nobody's
    keep_out: Mesh
    robots: Mesh

    @classmethod
    def of(cls, occupancy: Occupancy, robots: Mesh) -> "Scene":
        people, owners = _surface(occupancy.people, occupancy.grid)
        ids = np.zeros(occupancy.grid.shape, np.int32)
        for person in sorted(occupancy.persons, key=lambda person: person.seen):
            ids[tuple(person.voxels.T)] = person.id
        return cls(occupancy, people, ids[tuple(owners.T)], _surface(occupancy.keep_out, occupancy.grid)[0], robots)


def _surface(voxels: Bools, grid: Grid) -> tuple[Mesh, Ints]:
    mesh, owners = voxel_surface(Voxels.of(voxels))
    return Mesh(grid.centres_m(mesh.vertices - 0.5), mesh.faces), owners
