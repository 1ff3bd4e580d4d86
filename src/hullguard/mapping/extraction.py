"""From one instant's masks to the features of its candidate voxels. Training and mapping share this path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hullguard.core.compute import in_parallel
from hullguard.core.observation import Observation
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping.evidence import Evidence, VoteCounts
from hullguard.mapping.features import Features
from hullguard.mapping.layout import Layout
from hullguard.mapping.projection import slots_of
from hullguard.mapping.view import CameraView
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Extraction:
    evidence: list[Evidence]  # of the cameras that have a mask
    votes: VoteCounts
    unexplained: Voxels  # behind pixels that some camera marks, and that no agreed body accounts for
    unexplained_twice: Voxels  # in two cameras
    features: Features


class FeatureExtractor:
    def __init__(self, room: Room) -> None:
        self._grid = room.grid
        views = in_parallel(lambda camera: CameraView(camera, room), room.cameras)
        self.views = dict(zip(room.camera_names, views, strict=True))
        self.layout = self._layout_of(room)

    def furnish(self, room: Room) -> None:
        """Takes the same room with other obstacles."""
        in_parallel(lambda view: view.furnish(room), self.views.values())
        self.layout = self._layout_of(room)

    def _layout_of(self, room: Room) -> Layout:
        return Layout.of(room, union((view.visibility.unobstructed for view in self.views.values()), room.grid.shape))

    def extract(self, observations: Sequence[Observation], robots: Mapping[str, Mesh], expected: Voxels) -> Extraction:
        grid, layout = self._grid, self.layout
        evidence = in_parallel(lambda seen: self.views[seen.camera].evidence(seen, robots[seen.camera]), observations)
        votes = VoteCounts.of(evidence, grid)
        outline = slots_of((votes.agreed - votes.agreed.erode(1)).indices(), grid.shape)
        recognised = (
            sum((view.on(view.near_person, outline) for view in evidence), np.zeros(len(outline), np.uint8)) >= 2
        )
        unexplained = in_parallel(lambda view: view.unexplained(outline, recognised), evidence)
        _, once, twice = at_least(unexplained, 2, grid.shape)
        candidates = votes.candidates(once, twice, expected, layout.enclosed, grid)
        return Extraction(evidence, votes, once, twice, Features.of(candidates, evidence, layout, grid))
