"""From one instant's masks to the features of its candidate voxels. Training and mapping share this path."""

from collections.abc import Sequence
from dataclasses import dataclass

from hullguard.arrays import Mask
from hullguard.compute import in_parallel
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping.cone import Cones, cone_margin_m
from hullguard.mapping.evidence import Evidence, Poll
from hullguard.mapping.features import Features
from hullguard.mapping.layout import Layout
from hullguard.mapping.projection import slots_of
from hullguard.mapping.sight import Sight
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Survey:
    evidence: list[Evidence]  # of the cameras that have a mask
    poll: Poll
    unexplained: Voxels  # behind pixels that some camera marks, and that no agreed body accounts for
    features: Features


class Surveyor:
    def __init__(self, room: Room) -> None:
        self._grid = room.grid
        # The margin covers half a pixel too, where a pixel is as coarse as a voxel.
        margin_m = cone_margin_m(room.grid) + 0.03
        self.sights = in_parallel(lambda camera: Sight(camera, room, margin_m), room.cameras)
        self.cones = {sight.camera.name: Cones(sight) for sight in self.sights}
        self.layout = Layout.of(room, union((sight.unobstructed for sight in self.sights), room.grid.shape))

    def survey(self, masks: Sequence[Mask | None], robots: Mesh, expected: Voxels) -> Survey:
        grid, layout = self._grid, self.layout
        given = [(cones, mask) for cones, mask in zip(self.cones.values(), masks, strict=True) if mask is not None]
        evidence = in_parallel(lambda pair: Evidence.of(pair[0].sight, pair[0].of(pair[1]), robots), given)
        poll = Poll.of(evidence, grid)
        outline = slots_of((poll.agreed - poll.agreed.shrunk(1)).indices(), grid.shape)
        unexplained = in_parallel(lambda view: view.unexplained(outline), evidence)
        _, once, twice = at_least(unexplained, 2, grid.shape)
        candidates = poll.candidates(once, twice, expected, layout.enclosed, grid)
        return Survey(evidence, poll, once, Features.of(candidates, evidence, layout, grid))
