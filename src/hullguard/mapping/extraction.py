"""From one instant's masks to the features of its candidate voxels. Training and mapping share this path."""

from collections.abc import Sequence
from dataclasses import dataclass

from hullguard.core.arrays import Mask
from hullguard.core.compute import in_parallel
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping.cone import Cones, cone_margin_m
from hullguard.mapping.evidence import Evidence, VoteCounts
from hullguard.mapping.features import Features
from hullguard.mapping.layout import Layout
from hullguard.mapping.projection import slots_of
from hullguard.mapping.visibility import Visibility
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Extraction:
    evidence: list[Evidence]  # of the cameras that have a mask
    votes: VoteCounts
    unexplained: Voxels  # behind pixels that some camera marks, and that no agreed body accounts for
    features: Features


class FeatureExtractor:
    def __init__(self, room: Room) -> None:
        self._grid = room.grid
        # The margin covers half a pixel too, where a pixel is as coarse as a voxel.
        margin_m = cone_margin_m(room.grid) + 0.03
        self.visibilities = in_parallel(lambda camera: Visibility(camera, room, margin_m), room.cameras)
        self.cones = {visibility.camera.name: Cones(visibility) for visibility in self.visibilities}
        self.layout = Layout.of(
            room, union((visibility.unobstructed for visibility in self.visibilities), room.grid.shape)
        )

    def extraction(self, masks: Sequence[Mask | None], robots: Mesh, expected: Voxels) -> Extraction:
        grid, layout = self._grid, self.layout
        given = [(cones, mask) for cones, mask in zip(self.cones.values(), masks, strict=True) if mask is not None]
        evidence = in_parallel(lambda pair: Evidence.of(pair[0].visibility, pair[0].of(pair[1]), robots), given)
        votes = VoteCounts.of(evidence, grid)
        outline = slots_of((votes.agreed - votes.agreed.erode(1)).indices(), grid.shape)
        unexplained = in_parallel(lambda view: view.unexplained(outline), evidence)
        _, once, twice = at_least(unexplained, 2, grid.shape)
        candidates = votes.candidates(once, twice, expected, layout.enclosed, grid)
        return Extraction(evidence, votes, once, Features.of(candidates, evidence, layout, grid))
