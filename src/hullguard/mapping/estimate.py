"""Who and what one instant shows, before anything is remembered."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hullguard.core.arrays import Bools, Floats, Ints
from hullguard.core.observation import Observation
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.extraction import Extraction, FeatureExtractor
from hullguard.mapping.features import Features
from hullguard.mapping.ghosts import are_real
from hullguard.mapping.map import MapInput
from hullguard.mapping.network import FusionNetwork
from hullguard.mapping.persons import split_bodies
from hullguard.room.room import Room

PERSON, SUSPECT = 0.4, 0.12  # probabilities from which a voxel is in `people`, and is looked at again
SURE_PERSON, SURE_PERSON_L = 0.55, 12.0  # a new person needs this much of their body at this probability
HUDDLE_L, HUDDLE_APART_M = 140.0, 0.3  # the voxels of a small adult, this far from anyone else
GHOST_SHARE = 0.3  # of its probability that a ghost keeps


@dataclass(frozen=True, eq=False)
class Estimate:
    extraction: Extraction
    probability: Floats  # of each candidate
    bodies: list[Ints]
    people: Voxels

    @cached_property
    def suspected(self) -> Voxels:
        return self.where(self.probability >= SUSPECT)

    def where(self, chosen: Bools) -> Voxels:
        return Voxels.at(self.people.shape, self.extraction.features.indices, chosen)


class Estimator:
    def __init__(self, room: Room) -> None:
        self._grid, self._settings = room.grid, room.settings.fusion
        self.extractor, self._network = FeatureExtractor(room), FusionNetwork()
        self.layout = self.extractor.layout
        # Whatever the source's own threshold, from here on 128 divides person from not.
        knots = [0, room.settings.silhouettes.confidence * 255, 255], [0, 127.6, 255]
        self._levels = np.interp(np.arange(256), *knots).round().astype(np.uint8)

    def evidence(self, observation: Observation, robots: Mesh) -> Evidence:
        """What one camera says of each voxel."""
        cones = self.extractor.cones[observation.camera]
        return Evidence.of(cones.visibility, cones.of(cv2.LUT(observation.mask, self._levels)), robots)

    def estimate(self, instant: MapInput, expected: Voxels) -> Estimate:
        """`expected` is where people were last seen."""
        grid = self._grid
        masks = [cv2.LUT(view.mask, self._levels) if view else None for view in instant.observations]
        extraction = self.extractor.extraction(masks, instant.robots, expected)
        features = extraction.features
        probability = self._network.probability(features, grid) if self._settings.learned else features.hull**2
        groups = self._groups(features, probability >= PERSON)
        groups = [rows for rows in groups if self._is_somebody(features, probability, rows, expected)]
        groups += self._huddles(features, probability, groups)
        bodies = [features.indices.take(rows, axis=0) for rows in groups]
        real = are_real(bodies, extraction.evidence, grid) if self._settings.ghost_removal else [True] * len(bodies)
        for rows, is_real in zip(groups, real, strict=True):
            probability[rows] *= 1 if is_real else GHOST_SHARE
        bodies = [body for body, is_real in zip(bodies, real, strict=True) if is_real]
        return Estimate(extraction, probability, bodies, self._voxels(bodies))

    def _groups(self, features: Features, chosen: Bools) -> list[Ints]:
        """The rows of the chosen candidates, body by body."""
        rows = np.flatnonzero(chosen)
        return [rows[part] for part in split_bodies(features.indices.take(rows, axis=0), self._grid)]

    def _is_somebody(self, features: Features, probability: Floats, rows: Ints, expected: Voxels) -> bool:
        """A poster, or someone beyond the bounds, is marked by one camera alone; a heap of sheets only faintly.
        Whatever fails here is still in `keep_out`."""
        sure = (probability[rows] >= SURE_PERSON) & (features.supporting_views[rows] >= 2)
        known = expected.contains(features.indices.take(rows, axis=0)).mean() >= 0.3
        return bool(known or np.count_nonzero(sure) * self._grid.voxel_l >= SURE_PERSON_L)

    def _huddles(self, features: Features, probability: Floats, found: list[Ints]) -> list[Ints]:
        """In a huddle that few cameras see, no one voxel is likely. A large hull is somebody all the same."""
        taken = self._voxels([features.indices.take(rows, axis=0) for rows in found]).dilate(
            self._grid.steps(HUDDLE_APART_M)
        )
        groups = self._groups(
            features, features.unanimous & (probability >= SUSPECT) & ~taken.contains(features.indices)
        )
        return [rows for rows in groups if len(rows) * self._grid.voxel_l >= HUDDLE_L]

    def _voxels(self, bodies: list[Ints]) -> Voxels:
        return Voxels.at(self._grid.shape, np.concatenate([np.empty((0, 3), np.int32), *bodies]))
