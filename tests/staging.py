"""A guard in a simulated room, whose network sees exactly whom it is told to."""

from pathlib import Path

import numpy as np
from rigs import corner_rig

from hullguard import Guard, Observation, Room
from hullguard.geometry.mesh import Mesh
from hullguard.tools.evaluate.dataset import Truth
from hullguard.tools.evaluate.tally import Tally
from hullguard.tools.simulation.body import Body
from hullguard.tools.simulation.camera import SyntheticCamera

PERIOD_S = 0.2
BOUNDS = [[-2.5, -2.5, 0.0], [2.5, 2.5, 2.2]]
TABLE = {"box_m": [[-1.0, -0.4, 0.0], [1.0, 0.4, 0.8]]}
CUBE = """<robot name="r"><link name="rail"/>
<link name="head"><collision><geometry><box size="0.2 0.2 0.2"/></geometry></collision></link>
<joint name="x" type="prismatic"><parent link="rail"/><child link="mid"/>
<axis xyz="1 0 0"/><limit lower="-4" upper="4"/></joint>
<link name="mid"/>
<joint name="z" type="prismatic"><parent link="mid"/><child link="head"/>
<axis xyz="0 0 1"/><limit lower="0" upper="3"/></joint>
</robot>"""
SLOW = {"speed_m_per_s": 0.5, "braking_s": 0.2, "reaction_s": 0.05}


def at(x, z=1.2, **more):
    return {"r": {"x": x, "z": z, **more}}


def person(x, y, posture="standing", z=0.0, seed=3, height_m=1.75):
    return Body.random(np.random.default_rng(seed), posture, height_m).placed((x, y, z))


def blanket_over(body):
    return Body(body.spheres + np.array([0, 0, 0, 0.02]))


def worst_miss_m(occupancy, *bodies):
    """From the voxel of a body that lies farthest outside keep_out."""
    true = np.flatnonzero(np.any([body.voxels(occupancy.grid) for body in bodies], axis=0))
    levels = np.zeros(occupancy.grid.shape, np.uint8)
    return round(Tally.of(levels, occupancy.keep_out, Truth(true, np.empty((0, 3))), occupancy.grid).worst_miss_m, 6)


class Staging:
    def __init__(self, cameras=None, /, undeclared=(), **keys):
        cameras = cameras or corner_rig(size=(256, 144))
        self.room = Room.of(Path(), cameras, **{"bounds_m": BOUNDS, **keys})
        solids = Mesh.joined([*(obstacle.mesh for obstacle in self.room.obstacles if obstacle.hides), *undeclared])
        self.films = {camera.name: SyntheticCamera(camera, camera.size_wh, solids) for camera in cameras}
        self.guard, self.time_s, self.light = Guard(self.room, self), 0.0, 1.0

    def segment(self, frames):
        return [self.masks[frame.camera] for frame in frames]

    def without_pictures(self):
        """From now on the guard is given the masks alone, as by a caller of `Guard.step`."""
        self.guard.observe = lambda frames, _: [
            Observation(f.camera, f.capture_time_s, self.masks[f.camera]) for f in frames
        ]
        return self

    def show(self, found=(), missed=(), joints=None, period_s=PERIOD_S, masks=None):
        """`missed` are in the pictures, but in no mask."""
        self.time_s += period_s
        self.masks = {name: film.mask(found) for name, film in self.films.items()} | (masks or {})
        pictures = {
            name: (film.picture([*found, *missed]) * self.light).astype(np.uint8) for name, film in self.films.items()
        }
        return self.guard.update(pictures, self.time_s, joints)

    def cover(self, occupancy, *bodies):
        true = np.any([body.voxels(self.room.grid) for body in bodies], axis=0)
        return occupancy.keep_out[true].mean()
